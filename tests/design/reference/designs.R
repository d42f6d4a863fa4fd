# Writes synthetic samples under other designs, and what R's survey package makes of them.
# Run it from this folder, after make.R: Rscript designs.R
suppressPackageStartupMessages(library(survey))
set.seed(21)

frame <- read.csv("frame.csv")
N <- nrow(frame)
# The tests form the same clusters: runs of units in each industry, of 3 and 7 by turns.
place <- ave(1:N, frame$industry, FUN = seq_along) - 1
frame$enterprise <- paste(frame$industry, place %/% 10, place %% 10 < 3)
frame$y <- round(100 + 20 * log(frame$x) + 15 * rnorm(N)[factor(frame$enterprise)] + rnorm(N, 0, 10), 2)
frame$z <- round(frame$y * runif(N, 0.2, 0.5), 2)
frame$clusters <- ave(as.integer(factor(frame$enterprise)), frame$industry, FUN = function(x) length(unique(x)))
frame$units <- ave(1:N, frame$enterprise, FUN = length)
frame$count <- ave(1:N, frame$industry, FUN = length)

some <- function(x, n) x[sample.int(length(x), n)]
drawn <- unlist(tapply(frame$enterprise, frame$industry, function(x) some(unique(x), 7)))
whole <- frame[frame$enterprise %in% drawn, ]
part <- whole[sort(unlist(tapply(1:nrow(whole), whole$enterprise, some, 2))), ]
frame$p <- round(pmin(0.03 * sqrt(frame$x), 1), 4)
poisson <- frame[runif(N) < frame$p, ]
simple <- frame[sort(unlist(tapply(1:N, frame$industry, some, 45))), ]

one_stage <- svydesign(~enterprise, strata = ~industry, fpc = ~clusters, data = whole)
stratified <- svydesign(~1, strata = ~industry, fpc = ~count, data = simple)
model <- ~ region + staff
raked <- calibrate(stratified, model, colSums(model.matrix(model, frame)), calfun = "raking", epsilon = 1e-13)
jackknife <- as.svrepdesign(svydesign(~enterprise, weights = weights(one_stage), data = whole), type = "JK1")
designs <- list(
  one_stage = one_stage,
  two_stages = svydesign(~ enterprise + id, strata = ~industry, fpc = ~ clusters + units, data = part),
  poisson = svydesign(~1, probs = ~p, pps = poisson_sampling(poisson$p), data = poisson),
  raked = raked,
  jackknife = jackknife
)

samples <- expected <- NULL
for (name in names(designs)) {
  design <- designs[[name]]
  units <- design$variables
  samples <- rbind(samples, cbind(design = name, units[c("id", "y", "z")], w = weights(design, "sampling")))
  for (code in c("", unique(frame$region))) {
    domain <- update(design, inside = as.numeric(region == code | code == ""))
    results <- list(
      total = svytotal(~ I(y * inside), domain),
      mean_active = svyratio(~ I(y * inside), ~inside, domain),
      ratio_z = svyratio(~ I(y * inside), ~ I(z * inside), domain),
      share_above_200 = svyratio(~ I((y > 200) * inside), ~inside, domain)
    )
    expected <- rbind(expected, data.frame(
      design = name, region = code, indicator = names(results), estimate = sapply(results, coef), se = sapply(results, SE)
    ))
  }
}
write.csv(samples, "design_samples.csv", row.names = FALSE, quote = FALSE)
write.csv(expected, "design_expected.csv", row.names = FALSE, quote = FALSE)
