# The demo's synthetic retailers, which have true industry effects, with full response.
study: retail
population: {synthetic: retail}
sampling:
  n: 5000
  strata: [industry, size_class]
  allocation: neyman
  size: revenue_2018
targets:
  revenue_2020:
    covariates: [revenue_2018, working_persons, size_class, vat_turnover_2019, wages_2019]
    indicators: [total]
breakdowns:
  by_industry: [industry]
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
