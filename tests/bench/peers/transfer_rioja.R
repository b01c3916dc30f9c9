# Prints the seconds that rioja takes, without reading the files.
# Arguments: the task, how many refits to time, the training set and the fossil core.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(rioja))
refits <- as.integer(arguments[2])
modern <- read.csv(arguments[3])
taxa <- as.matrix(modern[, match("Abies", names(modern)):ncol(modern)])
rownames(taxa) <- modern$id
winter <- modern$MTCO
seconds <- function(work) system.time(work)[["elapsed"]]

if (arguments[1] == "leave-out") {
  # What crossval() does for each sample, for some of them.
  cat(seconds(for (i in round(seq(1, nrow(taxa), length.out = refits))) {
    fit <- WAPLS.fit(taxa[-i, ], winter[-i], npls = 5, lean = TRUE)
    rioja:::predict.internal.WAPLS(fit, taxa[i, , drop = FALSE], lean = TRUE)
  }))
} else if (arguments[1] == "bootstrap") {
  counts <- as.matrix(read.csv(arguments[4])[, -(1:3)])
  model <- WAPLS(taxa, winter, npls = 5)
  cat(seconds(predict(model, counts / rowSums(counts), sse = TRUE, nboot = refits, verbose = FALSE)))
} else {
  cat(seconds(MAT(taxa, winter, k = 10)))
}
