# The municipalities with built area as the size measure. Left to the data, the choice is the inhabitants.
study: municipalities-built
population: {path: ../../../shared/populations/swiss-municipalities.parquet}
sampling:
  n: 400
  strata: [canton, size_class]
  allocation: neyman
  size: built_area
targets:
  industrial_area:
    covariates: [built_area, inhabitants, size_class]
    size: built_area
    indicators: [total]
breakdowns:
  by_canton: [canton]
estimators:
  - direct
  - fay_herriot
  - final
  - {name: one_ratio, method: robust_ratio, domain_slopes: false, power: 0.75, clip: 3}
  - {name: yardstick, method: robust_ratio, power: 0.75, clip: 3}
samples: 200
bootstrap: {replicates: 0}
seed: 2028
output: ../../results/studies
