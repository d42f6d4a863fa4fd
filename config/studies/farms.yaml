# Farm acres of US counties, by state.
study: farms
population: {path: ../../../shared/populations/us-farm-counties.parquet}
sampling:
  n: 600
  strata: [state, size_class]
  allocation: neyman
  size: acres87
targets:
  acres92:
    covariates: [acres87, farms87, size_class]
    indicators: [total]
breakdowns:
  by_state: [state]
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
