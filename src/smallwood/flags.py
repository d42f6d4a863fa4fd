"""The codes of the `flags` column, each with the meaning that the report and the docs show."""

FLAGS = {
    "census": "Every unit of the domain was observed, so the figure is exact.",
    "no_sample": "The domain has no respondent: model estimates are synthetic and the direct one is null.",
    "one_respondent": "The domain has one respondent or one cluster, too few for a design-based error.",
    "no_replicates": "The round ran without bootstrap replicates, so this estimator has no error measure.",
    "imputed": "The domain holds a unit whose value was imputed.",
    "collapsed": "The domain holds a stratum with too few respondents, which borrows from its neighbours.",
    "take_none": "The domain holds units that were deliberately left unsampled and are estimated by a model.",
    "winsorised": "The domain holds a unit whose value was winsorised.",
    "negative_variance": "The unbiased variance estimate was negative, so a conservative one stands instead.",
    "no_variation": "The respondents show no variation, so the error would be a false zero.",
    "not_converged": "The fit stopped at its iteration limit.",
    "zero_estimate": "The estimate is zero, so it has no coefficient of variation.",
    "out_of_range": "The estimate is negative although no respondent's value is, or is a share above one.",
    "no_limit": "The sample is too small to put a limit on one side of this quantile, or on both.",
    "extrapolated": "The domain holds a unit that is predicted at over three times the largest respondent.",
    "undefined": "The indicator is not defined here, as for a ratio whose denominator is zero.",
    "unsupported": "This estimator does not estimate this indicator.",
    "disagrees_with_direct": "This estimator's totals differ from the direct ones beyond sampling error.",
    "significant": "The 95% interval of this change does not hold zero.",
    "queried": "The domain holds a unit with an open query, so the figure may be far off.",
}
