# Fits ranger's forest, and prints the seconds of fitting alone and the held-out score.
# Arguments: the folder of train.csv and test.csv, trees, features for each split, repeats.

library(ranger)
arguments <- commandArgs(trailingOnly = TRUE)
numbers <- as.integer(arguments[-1])
train <- read.csv(file.path(arguments[1], "train.csv"), row.names = "id", stringsAsFactors = TRUE)
test <- read.csv(file.path(arguments[1], "test.csv"), row.names = "id")
x <- as.matrix(train[-1])

seconds <- Inf
for (attempt in seq_len(numbers[3])) {
  took <- system.time(
    forest <- ranger(x = x, y = train$target, num.trees = numbers[1], mtry = numbers[2], min.node.size = 1,
                     num.threads = 1, oob.error = FALSE, verbose = FALSE, seed = 1)
  )
  seconds <- min(seconds, took[["elapsed"]])
}

predicted <- predict(forest, test[-1], num.threads = 1, verbose = FALSE)$predictions
score <- if (is.factor(predicted)) mean(as.character(predicted) == test$target) else sqrt(mean((predicted - test$target)^2))
cat(seconds, score, "\n")
