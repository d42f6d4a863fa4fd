import os
import subprocess
import sys

import pytest

from smallwood.numerics.threads import default_threads

IMPORT = "from smallwood.numerics.kernels import kernel\n"
CALLER = IMPORT + "from inner import inner\n@kernel\ndef outer(): return inner()"
INNER = IMPORT + "@kernel\ndef inner(): return {}"
CALL = "from outer import outer; print(outer(), len(outer.stats.cache_hits))"


def run(code, folder, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-B", "-c", code]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).split()


def test_the_cache_is_used_and_notices_a_change_in_another_file(tmp_path):
    (tmp_path / "outer.py").write_text(CALLER)
    (tmp_path / "inner.py").write_text(INNER.format(1))
    assert run(CALL, tmp_path) == ["1", "0"]
    assert run(CALL, tmp_path) == ["1", "1"]
    (tmp_path / "inner.py").write_text(INNER.format(2))
    assert run(CALL, tmp_path) == ["2", "0"]


def test_kernels_run_where_no_folder_is_writable(tmp_path):
    (tmp_path / "outer.py").write_text(CALLER)
    (tmp_path / "inner.py").write_text(INNER.format(1))
    # A file in each folder's place stops even the superuser.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    assert run(CALL, tmp_path, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["1", "0"]


def test_warming_compiles_all_that_a_fit_needs_and_the_core_needs_no_scikit_learn(pytestconfig):
    code = """
import gc, sys
from numba.core.dispatcher import Dispatcher
from smallwood.forest.warm import warm
import smallwood.estimators.merf, smallwood.models.learners.bagged
def compiled(): return sum(len(one.signatures) for one in gc.get_objects() if isinstance(one, Dispatcher))
warm()
before, imported = compiled(), "sklearn" in sys.modules
from tests.forest import test_features as cases
cases.test_affine_identities_hold_in_predictions(), cases.test_constant_targets_and_columns(1)
print(compiled() - before, imported)
"""
    kept = {name: value for name, value in os.environ.items() if name == "NUMBA_CACHE_DIR"}
    assert run(code, pytestconfig.rootpath, **kept) == ["0", "False"]


@pytest.mark.parametrize(("numba", "openmp", "threads"), [("3", "5", 3), ("", "5", 5), ("", "4,2", 4)])
def test_a_job_uses_the_cores_it_was_given(monkeypatch, numba, openmp, threads):
    monkeypatch.setenv("NUMBA_NUM_THREADS", numba)
    monkeypatch.setenv("OMP_NUM_THREADS", openmp)
    assert default_threads() == threads
