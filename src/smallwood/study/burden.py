"""The sample size that each estimator needs for a target CV, from its curve of RRMSE against n."""

import numpy as np
import pandas as pd

from smallwood.config.messages import suggestion
from smallwood.errors import InputError
from smallwood.numerics.arrays import Floats
from smallwood.storage.documents import read_document
from smallwood.storage.parquet import read_table
from smallwood.study.config import MAIN, Study
from smallwood.study.folder import SUMMARISED, folder_of, result_settings

REACHED = "interpolated"
AT_MOST = "at_most"
BEYOND = "beyond_curve"


def needed_sizes(sizes: Floats, rrmse: Floats, target: Floats) -> Floats:
    """For each domain (a row of `rrmse`), the n from which on its RRMSE stays at or under its target.

    Between two simulated sizes the curve is straight on log scales. It is never extrapolated: a domain that
    misses at the largest size gets infinity, and one that never misses gets the smallest size.
    """
    misses = ~(rrmse <= target[:, None])
    after = np.where(misses.any(axis=1), len(sizes) - misses[:, ::-1].argmax(axis=1), 0)
    before = np.maximum(after - 1, 0)
    capped = np.minimum(after, len(sizes) - 1)
    domain = np.arange(len(rrmse))
    high = rrmse[domain, before]
    low = rrmse[domain, capped]
    with np.errstate(divide="ignore", invalid="ignore"):
        way = np.log(high / target) / np.log(high / low)
    # No line can be drawn from a null or to an exact zero, so the size that was seen to suffice stands.
    way = np.where((after == capped) & np.isfinite(way) & (low > 0), way, 1)
    needed = np.ceil((sizes[before] * (sizes[capped] / sizes[before]) ** way).round(6))
    return np.where(after == len(sizes), np.inf, needed)


def domain_targets(labels: pd.DataFrame, study: Study) -> Floats:
    """The target CV of each row of `labels`, which has the variables of the burden's breakdown."""
    assert study.burden
    domains = list(map(tuple, labels[study.variables_of(study.burden_breakdown)].to_numpy()))
    own = {tuple(entry.domain): entry.cv for entry in study.burden.exceptions}
    for domain in own.keys() - set(domains):
        raise InputError(f"burden.exceptions: {list(domain)} is no domain of {study.burden_breakdown}.")
    return np.array([own.get(domain, study.burden.cv) for domain in domains])


def burden(domains: pd.DataFrame, study: Study) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The size needed by each estimator for each target, and the same for each domain."""
    assert study.burden
    asked = domains[
        (domains["design"] == MAIN)
        & (domains["breakdown"] == study.burden_breakdown)
        & (domains["indicator"] == study.burden.indicator)
    ]
    asked = asked.assign(cv=domain_targets(asked, study))
    # A CV needs a true value, and an estimate that is sometimes null meets no target.
    asked = asked[asked["truth"].abs() > 0].assign(rrmse=asked["rrmse"].where(asked["null_estimates"] == 0))
    columns = ["target", "estimator", *study.variables_of(study.burden_breakdown), "cv"]
    totals = []
    parts = []
    for (target, estimator), own in asked.groupby(["target", "estimator"], sort=False):
        curves = own.pivot(index="cell", columns="n", values="rrmse")
        sizes = curves.columns.to_numpy(float)
        labels = own.drop_duplicates("cell").sort_values("cell")[columns]
        needed = needed_sizes(sizes, curves.to_numpy(), labels["cv"].to_numpy())
        parts.append(labels.assign(**_with_status(needed, sizes)))
        must_meet = max(int(np.ceil(round(study.burden.share * len(needed), 9))), 1)
        enough = np.sort(needed)[[must_meet - 1]]
        facts = {
            "domains": len(needed),
            "domains_beyond_curve": np.isinf(needed).sum(),
            "largest_n": int(sizes[-1]),
        }
        totals.append(
            pd.DataFrame({"target": target, "estimator": estimator, **_with_status(enough, sizes), **facts})
        )
    if not totals:
        raise InputError(f"burden: every true {study.burden.indicator} is zero, so no CV is defined.")
    return pd.concat(totals, ignore_index=True), pd.concat(parts, ignore_index=True)


def _with_status(needed: Floats, sizes: Floats) -> dict[str, object]:
    return {
        "n_needed": pd.array(np.where(np.isinf(needed), np.nan, needed), dtype="Int64"),
        "n_needed_is": np.select([np.isinf(needed), needed == sizes[0]], [BEYOND, AT_MOST], REACHED),
    }


def size_needed(study: Study, estimator: str) -> int:
    """The sample size at which `estimator` meets the target CV for all targets, from the finished study."""
    folder = folder_of(study)
    stored = read_document(folder / SUMMARISED) if (folder / SUMMARISED).exists() else {}
    if _for_simulation(stored) != _for_simulation(result_settings(study)):
        raise InputError(
            f"{folder} holds no results for this config. Run `smallwood simulate` first, or give --n."
        )
    needs = read_table(folder / "burden.parquet")
    own = needs[needs["estimator"] == estimator]
    if own.empty:
        raise InputError(
            f"The study has no estimator `{estimator}`.{suggestion(estimator, needs['estimator'])}"
        )
    for row in own[own["n_needed_is"] == BEYOND].itertuples():
        raise InputError(
            f"{estimator} misses the target CV for {row.target} even at n = {row.largest_n:,.0f}. "
            "Add larger `curve.sizes`, relax `burden`, or give --n."
        )
    return int(own["n_needed"].max())


def _for_simulation(settings: dict) -> dict:
    """Without the settings that only `sample` reads, which may change from one survey to the next."""
    sampling = {
        **settings.get("sampling", {}),
        "random_number": None,
        "start": 0,
        "rotation": 0,
        "rest": None,
    }
    return {**settings, "sampling": sampling}
