"""Linear mixed models and M-quantile regression, with their formulas and transformations."""
