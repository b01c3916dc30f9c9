# Prints the seconds that fread takes. Arguments: the file, and the number of threads.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(data.table))
cat(system.time(fread(arguments[1], nThread = as.integer(arguments[2]), showProgress = FALSE))[["elapsed"]])
