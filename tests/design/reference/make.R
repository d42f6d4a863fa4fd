# Writes a synthetic frame and survey, and what R's survey package makes of them.
# Run it from this folder: Rscript make.R
suppressPackageStartupMessages(library(survey))
set.seed(20)

N <- 700
frame <- data.frame(
  id = sprintf("u%04d", 1:N),
  industry = sample(c("a", "b", "c", "d"), N, TRUE, c(4, 3, 2, 1)),
  region = sample(c("north", "south", "east"), N, TRUE),
  form = sample(c("ltd", "plc", "sole"), N, TRUE),
  x = round(rlnorm(N, 5, 1), 2)
)
frame$staff <- rpois(N, sqrt(frame$x) / 3)
frame$band <- as.character(cut(frame$x, c(0, 120, 700, Inf), c("small", "medium", "large")))
y <- round(frame$x * rlnorm(N, 0.1 * (frame$form == "plc"), 0.3) + 10 * frame$staff, 2)
wages <- round(y * runif(N, 0.2, 0.5), 2)

stratum <- paste(frame$industry, frame$band)
take <- function(rows) {
  if (frame$band[rows[1]] == "large") rows else sample(rows, max(4, round(length(rows) / 6)))
}
rows <- sort(unlist(lapply(split(1:N, stratum), take)))
s <- cbind(frame[rows, ], y = y[rows], wages = wages[rows], stratum = stratum[rows])
s$N <- as.vector(table(stratum)[s$stratum])
s$status <- ifelse(runif(nrow(s)) < 0.08, "inactive", "respondent")
s[s$status == "inactive", c("y", "wages")] <- 0
write.csv(frame, "frame.csv", row.names = FALSE, quote = FALSE)
write.csv(s[c("id", "status", "y", "wages")], "survey.csv", row.names = FALSE, quote = FALSE)

design <- svydesign(~1, strata = ~stratum, fpc = ~N, data = s)
domains <- c(
  list(list("overall", "", TRUE)),
  lapply(unique(frame$industry), function(code) list("industry", code, frame$industry == code)),
  lapply(unique(frame$region), function(code) list("region", code, frame$region == code))
)
expected <- NULL
record <- function(estimator, indicator, domain, estimate, se) {
  expected <<- rbind(expected, data.frame(
    estimator, indicator, breakdown = domain[[1]], domain = domain[[2]],
    estimate = sprintf("%.15g", estimate), se = sprintf("%.15g", se)
  ))
}
keep <- function(estimator, indicator, domain, result) record(estimator, indicator, domain, coef(result), SE(result))

model <- ~ x + staff + form
regression <- predict(lm(update(model, y ~ .), s, weights = weights(design)), frame)
ratio <- svyratio(~y, ~x, design)
predictions <- list(greg = regression, ratio = coef(ratio) * frame$x)
columns <- list(greg = model.matrix(model, frame), ratio = cbind(frame$x))
instruments <- list(greg = columns$greg, ratio = cbind(rep(1, N)))

for (domain in domains) {
  inside <- rep_len(domain[[3]], N)
  part <- design[inside[rows], ]
  active <- subset(part, status == "respondent")
  keep("direct", "total", domain, svytotal(~y, part))
  keep("direct", "mean_active", domain, svymean(~y, active))
  keep("direct", "ratio_wages", domain, svyratio(~y, ~wages, part))
  keep("direct", "share_above_200", domain, svymean(~ as.numeric(y > 200), active))
  record("direct", "quantile_0.5", domain, coef(svyquantile(~y, active, 0.5, qrule = "math")), NA)
  if (domain[[1]] == "overall") next
  for (estimator in names(predictions)) {
    m <- predictions[[estimator]]
    residuals <- svytotal(~e, update(design, e = (y - m[rows]) * inside[rows]))
    # The domain's estimate is a weighted sum of y, with these calibration factors.
    x <- columns[[estimator]]
    z <- instruments[[estimator]][rows, , drop = FALSE]
    w <- weights(design)
    gap <- colSums(x * inside) - colSums(x[rows, , drop = FALSE] * w * inside[rows])
    g <- inside[rows] + drop(z %*% solve(crossprod(x[rows, , drop = FALSE], z * w), gap))
    stopifnot(abs(sum(w * g * s$y) / (sum(m[inside]) + coef(residuals)) - 1) < 1e-10)
    se <- SE(svytotal(~e, update(design, e = (y - m[rows]) * g)))
    record(estimator, "total", domain, sum(m[inside]) + coef(residuals), se)
  }
}

overall <- domains[[1]]
totals <- colSums(model.matrix(model, frame))
keep("greg", "total", overall, svytotal(~y, calibrate(design, model, totals)))
predicted <- predict(ratio, sum(frame$x))
record("ratio", "total", overall, predicted$total, predicted$se)
bounded <- calibrate(design, model, totals, bounds = c(0.85, 1.15), epsilon = 1e-13)
stopifnot(max(abs(weights(calibrate(design, model, totals)) / weights(design) - 1)) > 0.16)
record("bounded", "total", overall, coef(svytotal(~y, bounded)), NA)

write.csv(expected, "expected.csv", row.names = FALSE, quote = FALSE)
