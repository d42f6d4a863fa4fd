# Estonian firms of every size, from the third quarter to the fourth, in which industries move apart.
study: season
population:
  path: ../../../shared/populations/estonia-panel.parquet
  positive: turnover_2017q3
  zero_floor: true
sampling:
  n: 5000
  strata: [division, size_class]
  allocation: neyman
  size: turnover_2017q3
targets:
  turnover_2017q4:
    covariates: [turnover_2017q3, employees_2017q3, size_class]
    indicators: [total]
breakdowns:
  by_division: [division]
estimators:
  - direct
  - greg
  - fay_herriot
  - final
  - {name: one_ratio, method: robust_ratio, domain_slopes: false, power: 0.75, clip: 3}
  - {name: yardstick, method: robust_ratio, power: 0.75, clip: 3}
samples: 200
bootstrap: {replicates: 60, estimators: [final], samples: 50}
seed: 2028
output: ../../results/studies
