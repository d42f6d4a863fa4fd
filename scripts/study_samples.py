"""Draw one shard of a study's samples, and run a round on each."""

from smallwood.config.messages import suggestion
from smallwood.errors import InputError
from smallwood.study.folder import StudyFolder
from smallwood.study.job import run_job


def main(folder: StudyFolder, shard: str) -> None:
    from smallwood.storage.artefact import load
    from smallwood.storage.atomic import replacing
    from smallwood.storage.parquet import write_table
    from smallwood.study.repeat import estimate_samples

    if shard not in folder.shards:
        raise InputError(f"The study has no shard {shard}.{suggestion(shard, folder.shards)}")
    own = folder.shards[shard]
    rows = estimate_samples(load(folder.population), folder.study, own.scenario, own.samples)
    with replacing(folder.make_way(folder.shard_file(own))) as partial:
        write_table(rows, partial)


if __name__ == "__main__":
    run_job(main, __doc__, shard="its name, such as designs/main/000010")
