# The standard trial with the other quarters of 2017 and labour taxes as further covariates.
study: standard-rich
population: {path: ../../../shared/populations/estonia-small-firms.parquet}
sampling:
  n: 5000
  strata: [division, size_class]
  allocation: neyman
  size: turnover_2017q1
targets:
  turnover_2018q1:
    covariates: [turnover_2017q1, employees_2017q1, size_class, turnover_2017q2, turnover_2017q3,
      turnover_2017q4, labour_tax_2017q1, labour_tax_2018q1]
    indicators: [total]
breakdowns:
  by_division: [division]
  by_division_county: [division, county]
estimators:
  - direct
  - greg
  - rfre
  - fay_herriot
  - final
  - {name: one_ratio, method: robust_ratio, domain_slopes: false, power: 0.75, clip: 3}
  - {name: yardstick, method: robust_ratio, power: 0.75, clip: 3}
samples: 200
bootstrap: {replicates: 60, estimators: [final], samples: 50}
seed: 2028
output: ../../results/studies
