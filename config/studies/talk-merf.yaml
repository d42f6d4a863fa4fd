# The MERF talk's application on synthetic retailers: its three models as written, and the empirical MSE
# against the bootstrap's, with 100 samples of 100 replicates. See docs/talks.md.
study: talk-merf
population: {synthetic: retail}
sampling: {n: 5000, strata: [industry, size_class], allocation: neyman, size: revenue_2018}
targets:
  revenue_2020:
    covariates: [revenue_2018, working_persons, size_class]
    indicators: [mean]
breakdowns:
  by_industry: [industry]
estimators:
  - direct
  - name: eblup
    formula: revenue_2018 + working_persons + working_persons:revenue_2018
    variance_of: working_persons
    variance_power: 1
    effect: intercept
    calibrate: false
    nonnegative: false
  - name: ebp
    formula: log(revenue_2018) + working_persons + size_class + working_persons:log(revenue_2018)
    transformation: log
    back_transformation: lognormal
    bootstrap: parametric
  - name: merf
    baseline: none
    transformation: log
    back_transformation: plain
    bootstrap: two_level
    learner: {leaf_size: 5}
samples: 100
bootstrap: {replicates: 100, estimators: [ebp, merf]}
output: ../../results/studies
