# Estonian firms of every size through four quarters, on one sample from the frame of the quarter before.
study: panel
population:
  path: ../../../shared/populations/estonia-panel.parquet
  positive: turnover_2017q1
  zero_floor: true
sampling:
  n: 5000
  strata: [division, size_class]
  allocation: neyman
  size: turnover_2017q1
targets:
  turnover:
    covariates: [turnover_2017q1, employees_2017q1, size_class]
    indicators: [total]
periods:
  2017-Q2: {turnover: turnover_2017q2}
  2017-Q3: {turnover: turnover_2017q3}
  2017-Q4: {turnover: turnover_2017q4}
  2018-Q1: {turnover: turnover_2018q1}
breakdowns:
  by_division: [division]
estimators: [direct, final]
samples: 200
bootstrap: {replicates: 60, estimators: [final], samples: 10}
seed: 2028
output: ../../results/studies
