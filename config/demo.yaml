# The demo round: 71,568 synthetic retailers, of which 5,000 were selected by Neyman allocation.
# The workflow generates its three files in data/. The country and its regions are invented.
round: demo
period: 2020
frame: {path: ../data/frame.csv, id: id}
survey: {path: ../data/survey.csv, id: id}
registers:
  tax: {path: ../data/tax.parquet, id: id}
classifications:
  industry: {path: demo/industries.csv}
maps:
  region: {path: demo/regions.geojson}
design:
  strata: [industry, size_class]
targets:
  revenue_2020:
    covariates: [revenue_2018, working_persons, size_class, region, vat_turnover_2019, wages_2019]
breakdowns:
  by_industry: [industry]
  by_region: [region]
  by_industry_region: [industry, region]
publish:
  title: Retail trade in 2020
  titles:
    revenue_2020: Revenue
    industry: Industry
    region: Region
    by_industry: Industries
    by_region: Regions
    by_industry_region: Industries by region
  units: {revenue_2020: EUR}
  disclosure:
    dominance: [{n: 1, k: 40}]   # stricter than usual, so that a few cells are hidden
output: ../results
