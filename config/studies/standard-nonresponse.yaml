# The standard trial with response that rises from 60% to 90% with earlier turnover.
study: standard-nonresponse
population: {path: ../../../shared/populations/estonia-small-firms.parquet}
sampling:
  n: 5000
  strata: [division, size_class]
  allocation: neyman
  size: turnover_2017q1
  nonresponse: {size: turnover_2017q1, smallest: 0.6, largest: 0.9}
targets:
  turnover_2018q1:
    covariates: [turnover_2017q1, employees_2017q1, size_class]
    indicators: [total]
breakdowns:
  by_division: [division]
estimators:
  - direct
  - fay_herriot
  - final
  - {name: one_ratio, method: robust_ratio, domain_slopes: false, power: 0.75, clip: 3}
  - {name: yardstick, method: robust_ratio, power: 0.75, clip: 3}
samples: 200
bootstrap: {replicates: 60, estimators: [final], samples: 50}
seed: 2028
output: ../../results/studies
