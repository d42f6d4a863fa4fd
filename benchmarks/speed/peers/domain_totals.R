# CPU seconds of the survey package's direct and regression estimates, with standard errors, in each cell.
suppressPackageStartupMessages(library(survey))
files <- commandArgs(TRUE)
frame <- read.csv(files[1])
sample <- read.csv(files[2])
weigh <- function() svydesign(~1, strata = ~stratum, fpc = ~N, data = sample)
direct <- system.time(by_cell <- svyby(~revenue_2020, ~cell, weigh(), svytotal))
greg <- system.time({
  design <- weigh()
  model <- lm(revenue_2020 ~ revenue_2018 + working_persons, sample, weights = weights(design))
  synthetic <- rowsum(predict(model, frame), frame$cell)
  corrections <- svyby(~e, ~cell, update(design, e = residuals(model)), svytotal)
})
cat(sum(direct[1:2]), sum(greg[1:2]))
