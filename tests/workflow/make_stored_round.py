"""Store a small released round of the present format, which each later version must open and verify.

    make stored-round

Run it once for each new format. The rounds of earlier formats stay as they are.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from smallwood.storage import FORMAT
from tests.workflow.project import Project

STORED = Path(__file__).with_name("stored")
# The trail names the user and the host, which have no place in the repository.
ANONYMOUS = "import platform; platform.node = lambda: 'localhost'"


def make() -> Path:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "sitecustomize.py").write_text(ANONYMOUS)
        path = os.pathsep.join([name, *sys.path])
        environment = {**os.environ, "PYTHONPATH": path, "LOGNAME": "smallwood"}
        project = Project.create(scratch / "project", estimators=["direct", "merf", "final"])
        for command in ("run", "release"):
            subprocess.run(project.command(command), env=environment, check=True)
        for unrecorded in [*project.folder.rglob("*.log"), *project.folder.rglob("*.timing.tsv")]:
            unrecorded.unlink()
        return Path(shutil.make_archive(str(STORED / f"format_{FORMAT}"), "gztar", project.folder))


if __name__ == "__main__":
    print(make())
