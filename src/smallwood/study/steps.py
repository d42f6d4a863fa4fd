"""The steps of a study's workflow, on its folder. Each imports only what it needs, so shards start fast."""

import pandas as pd
import pyarrow.parquet as pq

from smallwood.storage.artefact import load, save
from smallwood.storage.atomic import remove, replacing, write_text
from smallwood.storage.documents import write_document
from smallwood.storage.parquet import read_table, write_table
from smallwood.study.folder import POPULATION, REPORT, SUMMARISED, StudyFolder, result_settings
from smallwood.study.scenarios import Scenario


def population(folder: StudyFolder) -> None:
    """Check and link the population, and work out its true values and its designs."""
    from smallwood.study.reading import read_population

    stamp = folder.make_way(folder.stamp)
    save(read_population(folder.study), folder.path / POPULATION)
    stamp.touch()


def samples(folder: StudyFolder, name: str) -> None:
    """Draw one shard of the samples, and run a round on each."""
    from smallwood.study.repeat import estimate_samples

    shard = folder.shards[name]
    rows = estimate_samples(load(folder.path / POPULATION), folder.study, shard.scenario, shard.samples)
    with replacing(folder.make_way(folder.shard_file(shard))) as partial:
        write_table(rows, partial)


def summary(folder: StudyFolder) -> None:
    """Turn the shards into the tables of bias, RRMSE and coverage."""
    from smallwood.study.summary import summarise

    shards = [(shard.scenario, folder.path / folder.shard_file(shard)) for shard in folder.shards.values()]

    def estimates(scenario: Scenario, estimator: str, cells: range) -> pd.DataFrame:
        files = [file for owner, file in shards if owner == scenario]
        wanted = [("estimator", "==", estimator), ("cell", ">=", cells.start), ("cell", "<", cells.stop)]
        return pq.read_table(files, filters=wanted, partitioning=None, use_threads=False).to_pandas()

    truth = load(folder.path / POPULATION, "truth")
    designs = load(folder.path / POPULATION, "designs")
    tables = {"designs": designs, **summarise(folder.study, truth, designs, estimates)}
    # An earlier config may have asked for a burden that this one does not.
    for stale in folder.path.glob("burden*.parquet"):
        remove(stale)
    for name, file in folder.tables.items():
        with replacing(folder.path / file) as partial:
            write_table(tables[name], partial)
    write_document(folder.path / SUMMARISED, result_settings(folder.study))


def report(folder: StudyFolder) -> None:
    """Write the HTML report from the tables."""
    from smallwood.study.report import render

    tables = {name: read_table(folder.path / file) for name, file in folder.tables.items()}
    write_text(folder.path / REPORT, render(folder.study, tables))
