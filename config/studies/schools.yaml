# Scores of Californian schools, by county: a target that is not skewed.
study: schools
population: {path: ../../../shared/populations/california-schools.parquet}
sampling:
  n: 800
  strata: [county, size_class]
  allocation: neyman
  size: api99
targets:
  api00:
    covariates: [api99, meals, ell, school_type, size_class]
    indicators: [total]
breakdowns:
  by_county: [county]
estimators:
  - direct
  - greg
  - rfre
  - eblup
  - ebp
  - merf
  - fay_herriot
  - final
  - {name: one_ratio, method: robust_ratio, domain_slopes: false, power: 0.75, clip: 3}
  - {name: yardstick, method: robust_ratio, power: 0.75, clip: 3}
samples: 200
bootstrap: {replicates: 60, estimators: [final], samples: 100}
seed: 2028
output: ../../results/studies
