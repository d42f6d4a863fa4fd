# The regression estimator talk's tables for business data, on a fifth of the synthetic retailers: simple
# random sampling against stratified sampling with minimum variance allocation. See docs/talks.md.
study: talk-rfre-business
population: {synthetic: retail, scale: 0.2}
sampling: {n: 1000}
other_designs:
  stratified: {n: 1000, strata: [size_class], allocation: neyman, size: revenue_2020}
targets:
  revenue_2020:
    covariates: [revenue_2018, working_persons, industry]
    indicators: [mean]
estimators:
  - {name: rfre, baseline: none, learner: {leaf_size: 5}}
  - {name: rfre_unbiased, baseline: none, learner: {leaf_size: 5}}
  - {name: linear_regression, method: greg}
  - {name: sample_mean, method: direct}
samples: 2000
shard_size: 100
output: ../../results/studies
