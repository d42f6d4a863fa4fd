"""Write a study's HTML report from its tables."""

from smallwood.study.folder import REPORT, StudyFolder
from smallwood.study.job import run_job


def main(folder: StudyFolder) -> None:
    from smallwood.storage.atomic import write_text
    from smallwood.storage.parquet import read_table
    from smallwood.study.report import render

    tables = {name: read_table(folder.path / file) for name, file in folder.tables.items()}
    write_text(folder.path / REPORT, render(folder.study, tables))


if __name__ == "__main__":
    run_job(main, __doc__)
