"""Turn a study's shards into its tables of bias, RRMSE and coverage."""

from smallwood.study.folder import SUMMARISED, StudyFolder, result_settings
from smallwood.study.job import run_job
from smallwood.study.scenarios import Scenario


def main(folder: StudyFolder) -> None:
    import pandas as pd
    import pyarrow.parquet as pq

    from smallwood.storage.artefact import load
    from smallwood.storage.atomic import remove, replacing
    from smallwood.storage.documents import write_document
    from smallwood.storage.parquet import write_table
    from smallwood.study.summary import summarise

    shards = [(shard.scenario, folder.path / folder.shard_file(shard)) for shard in folder.shards.values()]

    def samples(scenario: Scenario, estimator: str, cells: range) -> pd.DataFrame:
        files = [file for owner, file in shards if owner == scenario]
        wanted = [("estimator", "==", estimator), ("cell", ">=", cells.start), ("cell", "<", cells.stop)]
        return pq.read_table(files, filters=wanted, partitioning=None, use_threads=False).to_pandas()

    truth, designs = (load(folder.population, part) for part in ["truth", "designs"])
    tables = {"designs": designs, **summarise(folder.study, truth, designs, samples)}
    # An earlier config may have asked for a burden that this one does not.
    for stale in folder.path.glob("burden*.parquet"):
        remove(stale)
    for name, file in folder.tables.items():
        with replacing(folder.path / file) as partial:
            write_table(tables[name], partial)
    write_document(folder.path / SUMMARISED, result_settings(folder.study))


if __name__ == "__main__":
    run_job(main, __doc__)
