# Fits maxnet with its defaults, and prints the seconds of fitting alone and then its predictions of test.csv.
# Argument: the folder of train.csv and test.csv.

library(maxnet)
invisible(loadNamespace("glmnet"))
folder <- commandArgs(trailingOnly = TRUE)[1]
train <- read.csv(file.path(folder, "train.csv"), row.names = "id")
test <- read.csv(file.path(folder, "test.csv"), row.names = "id")

took <- system.time(model <- maxnet(train$presence, train[-1]))
cat(took[["elapsed"]], predict(model, test[-1], type = "cloglog"), "\n")
