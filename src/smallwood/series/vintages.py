"""Every release of every figure, and how much first releases were revised."""

import pandas as pd


def revision_summary(vintages: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """For each series and indicator, the mean and the mean absolute revision from first to last release.

    A change is revised by a difference, and any other figure by a fraction of its first release. Periods
    with one release are left out.
    """
    figure = [*key, "indicator"]
    ordered = vintages.sort_values("revision", kind="stable")
    releases = ordered.groupby([*figure, "period"], sort=False, dropna=False)["estimate"]
    ends = releases.agg(["first", "last", "count"]).query("count > 1").reset_index()
    scale = ends["first"].abs().where(~ends["indicator"].str.startswith("change"), 1)
    revision = (ends["last"] - ends["first"]) / scale.where(scale > 0)
    return (
        ends.assign(revision=revision, absolute=revision.abs())
        .groupby(figure, sort=False, dropna=False)
        .agg(
            periods=("revision", "count"),
            mean_revision=("revision", "mean"),
            mean_absolute_revision=("absolute", "mean"),
        )
        .reset_index()
    )
