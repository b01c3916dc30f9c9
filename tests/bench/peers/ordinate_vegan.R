# Usage: ordinate_vegan.R FILE FIRST_TAXON METHOD CONSTRAINT...
# Prints the seconds that the analysis alone takes, at best, and its first eigenvalue.
suppressMessages(library(vegan))
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1], check.names = FALSE)
taxa <- as.matrix(table[, match(arguments[2], names(table)):ncol(table)])
taxa <- taxa[, colSums(taxa) > 0]
variables <- table[, arguments[-(1:3)], drop = FALSE]

analyse <- function(method) {
  if (method == "dca") return(decorana(taxa)$evals[1])
  fit <- if (method == "pca") rda(taxa) else cca(taxa ~ ., variables)
  if (method == "test") anova(fit, permutations = 199)
  eigenvals(fit)[1]
}

best <- Inf
spent <- 0
for (run in 1:5) {
  start <- Sys.time()
  eigenvalue <- analyse(arguments[3])
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  best <- min(best, seconds)
  spent <- spent + seconds
  if (spent > 3) break
}
cat(best, format(eigenvalue, digits = 10), "\n")
