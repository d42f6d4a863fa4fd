"""A fitted MERF as tables and findings for the report."""

import numpy as np
import pandas as pd

from smallwood.findings import Finding
from smallwood.models.learners.explain import importance, partial_dependence
from smallwood.models.learners.interface import DOMAIN
from smallwood.models.linear import tables
from smallwood.models.merf.fitting import MixedForest, variance_factor
from smallwood.models.merf.options import MerfOptions
from smallwood.survey.data import TargetData


def diagnostic_tables(
    model: MixedForest, data: TargetData, options: MerfOptions, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """Convergence, variance components, domain effects, importance and partial dependence."""
    components = tables.variance_components(model.components)
    if options.variant == "modified":
        naive = model.components.residual_variance / variance_factor(model.correction)
        components.loc[len(components)] = ["residual_naive", naive]
        components.loc[len(components)] = ["bias_correction", naive - model.components.residual_variance]
    effects = tables.domain_effects(model.components, data)
    dependence = partial_dependence(model.forest, rng)
    by_domain = dependence["covariate"] == DOMAIN
    codes = dependence.loc[by_domain, "category"].astype(int)
    dependence.loc[by_domain, "category"] = effects["domain"].to_numpy()[codes]
    return {
        "convergence": pd.DataFrame(model.trace),
        "variance_components": components,
        "domain_effects": effects if options.domains == "random" else effects.iloc[:0],
        "importance": importance(model.forest, rng),
        "partial_dependence": dependence,
    }


def diagnostic_findings(model: MixedForest, target: str) -> list[Finding]:
    """Warnings of a fit that did not converge, or whose variance correction failed."""
    findings = []
    if not model.converged:
        last = model.trace[-1]
        message = (
            f"MERF stopped after {last.iteration} iterations, the last of which still moved the fit by "
            f"{last.largest_change:.3g} residual standard deviations."
        )
        findings.append(
            Finding("warning", "not_converged", message, target, remedy="Raise `max_iterations`.")
        )
    if model.correction >= 1:
        message = "MERF's bias correction exceeds the naive variance, so the naive variance stands."
        remedy = "The forest is too coarse for so little noise: try smaller leaves or a baseline."
        findings.append(Finding("warning", "correction_too_large", message, target, remedy=remedy))
    return findings
