# The MERF talk's research questions: random effects and transformations switched on and off, and linear
# models that are right and wrong. See docs/talks.md.
study: talk-merf-questions
population: {synthetic: retail}
sampling: {n: 5000, strata: [industry, size_class], allocation: neyman, size: revenue_2018}
targets:
  revenue_2020:
    covariates: [revenue_2018, working_persons, size_class]
    indicators: [mean]
breakdowns:
  by_industry: [industry]
estimators:
  - &merf
    name: merf_log
    method: merf
    baseline: none
    transformation: log
    back_transformation: plain
    learner: {leaf_size: 5}
  - {<<: *merf, name: merf_log_no_effects, domains: none}
  - {<<: *merf, name: merf_log_industry_as_covariate, domains: covariate}
  - {<<: *merf, name: merf_log_calibrated, back_transformation: calibrated}
  - {<<: *merf, name: merf_raw, transformation: none}
  - &ebp
    name: ebp_log
    method: ebp
    formula: log(revenue_2018) + working_persons + size_class + working_persons:log(revenue_2018)
    transformation: log
    back_transformation: lognormal
  - {<<: *ebp, name: ebp_log_calibrated, back_transformation: calibrated}
  # Misspecified: it gets the forest's covariates as they are, with revenue not on logs.
  - {<<: *ebp, name: ebp_log_misspecified, formula: revenue_2018 + working_persons + size_class}
  - {<<: *ebp, name: ebp_raw, formula: revenue_2018 + working_persons + size_class, transformation: none}
  - {name: merf_default, method: merf}
samples: 100
bootstrap: {replicates: 0}
output: ../../results/studies
