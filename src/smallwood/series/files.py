"""Write a series' folder."""

from pathlib import Path

import pandas as pd

from smallwood.config.series import Series
from smallwood.errors import InputError
from smallwood.publish.contributors import FINAL
from smallwood.publish.files import data_files
from smallwood.series.advice import rerun_advice
from smallwood.series.annual import Benchmarks
from smallwood.series.public import public_series
from smallwood.series.releases import Releases, in_order, revision_summary
from smallwood.series.report import series_report
from smallwood.series.seasonal import seasonal_files
from smallwood.series.table import TimeSeries
from smallwood.storage import layout
from smallwood.storage.atomic import replacing
from smallwood.storage.documents import read_document, write_document
from smallwood.storage.parquet import write_table

SOURCES = "series.json"
"""It names the config and the releases that the folder was made from."""


def write_series(config_file: Path, releases: Releases, settings: Series, folder: Path) -> list[str]:
    """Replace the folder with the series of these releases. Returns what must be rerun, as sentences."""
    series_name = f"{config_file.name}: {releases.rounds[-1].kind}"
    _check_folder(folder, series_name)
    targets = {target for one in releases.rounds for target in one.config.targets}
    for stock in set(settings.stocks) - targets:
        raise InputError(f"series.stocks: `{stock}` is not a target.")
    vintages = releases.vintages()
    is_last = vintages["revision"] == vintages.groupby("period")["revision"].transform("max")
    rounds = TimeSeries(releases.current(vintages[is_last]), releases.variables)
    benchmarks = Benchmarks.read(settings, releases)
    benchmarked = benchmarks.totals(rounds) if benchmarks else None
    rows = pd.concat([rounds.rows, rounds.derived_rows(settings, benchmarked)], ignore_index=True)
    rows = in_order(rows, releases.variables).astype(
        dict.fromkeys(["revision", "n_sample", "n_population"], "Int64")
    )
    rows["flags"] = [each if isinstance(each, list) else [] for each in rows["flags"]]
    revisions = revision_summary(vintages, rounds.key)
    advice = rerun_advice(releases)

    contents = {
        layout.REPORT: series_report(releases, TimeSeries(rows, releases.variables), revisions, advice)
        .html()
        .encode()
    }
    if publication := public_series(releases, settings, benchmarks):
        contents |= {
            f"{layout.PUBLISH}/{name}": data for name, data in data_files(publication, "series").items()
        }
    totals = rounds.matrix("total")
    if benchmarked is not None:
        totals = pd.DataFrame(benchmarked).fillna(pd.DataFrame(totals)).to_numpy()
    estimators = rounds.names["estimator"]
    chosen = (estimators == (FINAL if (estimators == FINAL).any() else estimators.iloc[0])).to_numpy()
    seasonal = seasonal_files(rounds.names[chosen].drop(columns="estimator"), rounds.periods, totals[chosen])
    contents |= {f"seasonal/{name}": data for name, data in seasonal.items()}

    with replacing(folder) as partial:
        for name, data in contents.items():
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            (partial / name).write_bytes(data)
        for name, table in {"series": rows, "vintages": vintages, "revisions": revisions}.items():
            write_table(table, partial / f"{name}.parquet")
        used = {str(one.period): one.folder.name for one in releases.rounds}
        write_document(partial / SOURCES, {"series": series_name, "releases": used, "rerun": advice})
    return advice


def _check_folder(folder: Path, name: str) -> None:
    """The folder is replaced whole, so it must hold nothing but this series."""
    is_ours = (folder / SOURCES).is_file() and read_document(folder / SOURCES)["series"] == name
    ours = {
        SOURCES,
        layout.REPORT,
        layout.PUBLISH,
        "seasonal",
        "series.parquet",
        "vintages.parquet",
        "revisions.parquet",
    }
    others = {path.name for path in folder.glob("[!.]*")} - (ours if is_ours else set())
    if folder.is_file() or others:
        raise InputError(
            f"{folder} holds other files than this series'. Move them, or name another --folder."
        )
