# Writes sample.csv and nlme.csv. Run it in this folder: Rscript nlme.R
library(nlme)
set.seed(20)

sizes <- c(1, 2, 3, 5, 8, 8, 10, 12, 15, 16, 20, 30)
domain <- rep(seq_along(sizes), sizes)
n <- length(domain)
wp <- sample(1:12, n, replace = TRUE)
x <- round(wp * exp(rnorm(n, 2, 0.4)), 2)
form <- c("a", sample(c("a", "b", "c"), n - 1, replace = TRUE))
effect <- rnorm(length(sizes), 0, 9)[domain]
y <- round(60 + 1.1 * x + 2 * wp + 0.05 * wp * x + 5 * (form == "b") + effect + rnorm(n, 0, 4 * sqrt(wp)), 2)
units <- data.frame(domain, wp, x, form, y)
write.csv(units, "sample.csv", row.names = FALSE, quote = FALSE)

control <- lmeControl(niterEM = 2000, tolerance = 1e-12, msTol = 1e-14, msMaxIter = 500, returnObject = TRUE)
cases <- list(
  equal = list(y ~ x + wp + wp:x + form, ~ 1 | domain, NULL),
  unequal = list(y ~ x + wp + wp:x, ~ 1 | domain, varFixed(~wp)),
  slope = list(y ~ x, ~ 0 + x | domain, varFixed(~x)),
  log = list(log(y) ~ log(x) + wp, ~ 1 | domain, NULL)
)

rows <- list()
for (case in names(cases)) {
  for (method in c("REML", "ML")) {
    model <- cases[[case]]
    fit <- lme(model[[1]], units, model[[2]], weights = model[[3]], method = method, control = control)
    values <- list(
      coefficient = fixef(fit),
      standard_error = sqrt(diag(vcov(fit))),
      variance = c(domain = getVarCov(fit)[1, 1], residual = fit$sigma^2),
      effect = setNames(ranef(fit)[, 1], rownames(ranef(fit))),
      log_likelihood = c(all = as.numeric(logLik(fit)))
    )
    for (quantity in names(values)) {
      value <- values[[quantity]]
      rows[[length(rows) + 1]] <- data.frame(
        case, method = tolower(method), quantity, name = names(value), value = signif(value, 10)
      )
    }
  }
}
write.csv(do.call(rbind, rows), "nlme.csv", row.names = FALSE, quote = FALSE)
