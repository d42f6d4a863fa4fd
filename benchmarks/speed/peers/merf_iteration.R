# CPU seconds of one iteration of MERF: ranger's forest, then lme4 on its out-of-bag residuals.
arguments <- commandArgs(TRUE)
sample <- read.csv(arguments[1])
x <- sample[setdiff(names(sample), c("y", "domain"))]
suppressPackageStartupMessages({library(ranger); library(lme4)})
iteration <- system.time({
  forest <- ranger(
    x = x, y = sample$y, num.trees = as.integer(arguments[2]), mtry = ncol(x),
    min.bucket = 5, min.node.size = 9, num.threads = 1, verbose = FALSE, seed = 1
  )
  sample$residual <- sample$y - forest$predictions
  effects <- ranef(lmer(residual ~ (1 | domain), sample))
})
cat(sum(iteration[1:2]))
