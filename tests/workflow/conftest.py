import os
import shutil

import pytest

from tests.workflow.project import Project, with_hooks

ODD_NAME = "år 2018 'o\"dd' {x} $(touch pwned) [1]"


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A round that has run once, in a folder with an awkward name. Tests must leave it as it is."""
    project = Project.create(tmp_path_factory.mktemp("finished") / ODD_NAME)
    hooks = with_hooks(NETWORK_LOG=str(project.root / "network.log"))
    project.output = project.smallwood(env=hooks, umask=0o022)
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A copy of the finished round, with new time stamps."""
    return Project(shutil.copytree(finished.root, tmp_path / ODD_NAME, copy_function=shutil.copy))


@pytest.fixture(autouse=True)
def restore_umask():
    """Commands that are called in this process make it private."""
    mask = os.umask(0o022)
    yield
    os.umask(mask)
