# ranger's forest: CPU seconds of the fit and of predicting the frame, and the out-of-bag error.
arguments <- commandArgs(TRUE)
sample <- read.csv(arguments[1])
frame <- read.csv(arguments[2])
library(ranger)
fit <- system.time(forest <- ranger(
  x = sample[names(frame)], y = sample$y, num.trees = as.integer(arguments[3]), mtry = ncol(frame),
  min.bucket = 5, min.node.size = 9, num.threads = 1, verbose = FALSE, seed = 1
))
predicted <- system.time(predict(forest, frame, num.threads = 1, verbose = FALSE))
cat(sum(fit[1:2]), sum(predicted[1:2]), forest$prediction.error)
