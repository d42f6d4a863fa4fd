# The MERF talk's last question, on a population in which no linear model is right. See docs/talks.md.
study: talk-merf-misspecified
population: {synthetic: nonlinear}
sampling: {n: 5000, strata: [industry, size_class], allocation: neyman, size: previous_turnover}
targets:
  turnover:
    covariates: [previous_turnover, employees, age, export_share, online_share, debt_ratio]
    indicators: [mean]
breakdowns:
  by_industry: [industry]
estimators:
  - name: ebp_log
    method: ebp
    formula: log(previous_turnover) + employees + age + export_share + online_share + debt_ratio
    transformation: log
    back_transformation: lognormal
  - name: merf_log
    method: merf
    baseline: none
    transformation: log
    back_transformation: plain
    learner: {leaf_size: 5}
  - {name: merf_default, method: merf}
samples: 100
bootstrap: {replicates: 0}
output: ../../results/studies
