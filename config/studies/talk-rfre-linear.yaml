# The regression estimator talk on its linear population: its table, and variance against n.
# See docs/talks.md.
study: talk-rfre-linear
population: {synthetic: linear}
sampling: {n: 500}
targets:
  y: {covariates: [x1, x2, x3, x4, x5], indicators: [mean]}
estimators:
  - {name: rfre, baseline: none, learner: {leaf_size: 5}}
  - {name: rfre_unbiased, baseline: none, learner: {leaf_size: 5}}
  - {name: linear_regression, method: greg}
  - {name: sample_mean, method: direct}
samples: 2000
shard_size: 100
curve: {sizes: [50, 150, 1500, 5000], samples: 1000}
output: ../../results/studies
