# Greenhouse gas emissions of US facilities in 2020, by industry, from those of two years before.
study: emissions
population:
  path: ../../../shared/populations/us-ghg-facilities.parquet
  positive: emissions_2018
  smallest_domain: 20
  size_classes:
    size_class: {column: emissions_2018, cuts: [30000, 100000, 500000, 2000000]}
  zero_floor: true
sampling:
  n: 700
  strata: [naics3, size_class]
  allocation: neyman
  size: emissions_2018
targets:
  emissions_2020:
    covariates: [emissions_2018, emissions_2017, size_class]
    indicators: [total]
breakdowns:
  by_industry: [naics3]
estimators:
  - direct
  - greg
  - fay_herriot
  - final
  - {name: one_ratio, method: robust_ratio, domain_slopes: false, power: 0.75, clip: 3}
  - {name: yardstick, method: robust_ratio, power: 0.75, clip: 3}
samples: 200
bootstrap: {replicates: 60, estimators: [final], samples: 100}
seed: 2028
output: ../../results/studies
