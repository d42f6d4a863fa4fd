# The demo round: 71,568 synthetic retailers, of which 5,000 were selected by Neyman allocation.
# The workflow generates its three files in data/.
round: demo
frame: {path: ../data/frame.csv, id: id}
survey: {path: ../data/survey.csv, id: id}
registers:
  tax: {path: ../data/tax.parquet, id: id}
design:
  strata: [industry, size_class]
targets:
  revenue_2020:
    covariates: [revenue_2018, working_persons, size_class, region, vat_turnover_2019, wages_2019]
breakdowns:
  by_industry: [industry]
  by_region: [region]
  by_industry_region: [industry, region]
output: ../results
