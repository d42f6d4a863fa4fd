# The standard trial: Estonian firms under 50 employees, with basic covariates.
study: standard
population: {path: ../../../shared/populations/estonia-small-firms.parquet}
sampling:
  n: 5000
  strata: [division, size_class]
  allocation: neyman
  size: turnover_2017q1
targets:
  turnover_2018q1:
    covariates: [turnover_2017q1, employees_2017q1, size_class]
    indicators: [total]
breakdowns:
  by_division: [division]
  by_division_county: [division, county]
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
  - {name: merf_smearing, method: merf, baseline: none, back_transformation: smearing, learner: {leaf_size: 5}}
samples: 200
bootstrap: {replicates: 60, estimators: [final], samples: 50}
seed: 2028
output: ../../results/studies
