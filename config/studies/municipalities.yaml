# Industrial area of Swiss municipalities, by canton: over a third of the values are zero.
study: municipalities
population: {path: ../../../shared/populations/swiss-municipalities.parquet}
sampling:
  n: 400
  strata: [canton, size_class]
  allocation: neyman
  size: built_area
targets:
  industrial_area:
    covariates: [built_area, inhabitants, size_class]
    indicators: [total]
breakdowns:
  by_canton: [canton]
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
