# Cross-validates unweighted earth, and prints the seconds of fitting and predicting alone and the folds' mean AUC.
# Arguments: a table with `presence`, `fold` and then the predictors; the degree; repeats.

suppressMessages(library(earth))
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1], row.names = "id")
x <- as.matrix(table[-(1:2)])
y <- table$presence
folds <- split(seq_along(y), table$fold)
predicted <- numeric(length(y))

seconds <- Inf
for (attempt in seq_len(as.integer(arguments[3]))) {
  took <- system.time(
    for (test in folds) {
      model <- earth(x[-test, ], y[-test], degree = as.integer(arguments[2]))
      predicted[test] <- predict(model, x[test, ])
    }
  )
  seconds <- min(seconds, took[["elapsed"]])
}

auc <- function(test) {
  present <- y[test] == 1
  ranks <- rank(pmin(pmax(predicted[test], 0), 1))
  (mean(ranks[present]) - (sum(present) + 1) / 2) / sum(!present)
}
cat(seconds, mean(sapply(folds, auc)), "\n")
