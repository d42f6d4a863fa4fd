# Response burden: how many retailers must be asked for a CV of 10% in nine of ten industries?
study: burden
population: {synthetic: retail}
sampling: {n: 5000, strata: [industry, size_class], allocation: neyman, size: revenue_2018}
targets:
  revenue_2020:
    covariates: [revenue_2018, working_persons, size_class]
    indicators: [total]
breakdowns:
  by_industry: [industry]
estimators: [direct, greg, robust_ratio, final]
samples: 100
bootstrap: {replicates: 0}
curve: {sizes: [500, 1000, 2000, 10000, 20000]}
burden: {cv: 0.1, share: 0.9}
output: ../../results/studies
