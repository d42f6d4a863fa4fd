# Estonian firms of every size, a tenth of which have no turnover left a year later.
study: all-firms
population: {path: ../../../shared/populations/estonia-all-firms.parquet}
sampling:
  n: 5000
  strata: [section, size_class]
  allocation: neyman
  size: turnover_2017q1
targets:
  turnover_2018q1:
    covariates: [turnover_2017q1, employees_2017q1, size_class]
    indicators: [total]
breakdowns:
  by_section: [section]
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
