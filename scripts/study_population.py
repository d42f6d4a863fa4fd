"""Check and link a study's population, and work out its true values and its designs."""

from smallwood.study.folder import POPULATION, StudyFolder
from smallwood.study.job import run_job


def main(folder: StudyFolder) -> None:
    from smallwood.storage.artefact import save
    from smallwood.study.reading import read_population

    stamp = folder.make_way(folder.stamp)
    save(read_population(folder.study), folder.path / POPULATION)
    stamp.touch()


if __name__ == "__main__":
    run_job(main, __doc__)
