# Synthetic firms whose growth is strongly non-linear in their covariates, with interactions.
study: nonlinear
population: {synthetic: nonlinear}
sampling:
  n: 5000
  strata: [industry, size_class]
  allocation: neyman
  size: previous_turnover
targets:
  turnover:
    covariates: [previous_turnover, employees, age, export_share, online_share, debt_ratio]
    indicators: [total]
breakdowns:
  by_industry: [industry]
estimators:
  - direct
  - greg
  - eblup
  - ebp
  - fay_herriot
  - final
  - {name: one_ratio, method: robust_ratio, domain_slopes: false, power: 0.75, clip: 3}
  - {name: yardstick, method: robust_ratio, power: 0.75, clip: 3}
samples: 200
bootstrap: {replicates: 60, estimators: [final], samples: 50}
seed: 2028
output: ../../results/studies
