import os

import pytest

from smallwood.config.estimators import METHODS
from smallwood.rounds.jobs import jobs_of
from smallwood.rounds.resolve import Configured
from smallwood.rounds.resources import LARGE_MB, priority_of, resources_of
from smallwood.rounds.trail import Trail
from tests.workflow.project import Project

DEFAULTS = ["direct", "greg", "rfre", "eblup", "ebp", "merf", "final"]


def planned(folder, megabytes=0, **changes):
    project = Project.create(folder, **{"estimators": DEFAULTS, "bootstrap": {}, **changes})
    if megabytes:
        os.truncate(folder / "frame.csv", megabytes * 10**6)
    return jobs_of(Configured.load(project.config, []).working())


@pytest.mark.parametrize(
    ("megabytes", "given", "sizes"),
    [(0, None, [200]), (10, None, [50] * 4), (100, None, [20] * 10), (100, 90, [90, 90, 20])],
)
def test_shards_suit_the_inputs_unless_their_size_is_given(tmp_path, megabytes, given, sizes):
    plan = planned(tmp_path, megabytes, bootstrap={"shard_size": given})
    shards = [job.replicates for name, job in plan.items() if name.startswith("bootstrap/turnover/final")]
    assert list(map(len, shards)) == sizes
    assert [replicate for shard in shards for replicate in shard] == list(range(200))


@pytest.mark.parametrize("cores", [1, 7, 14, 20, 32, 200])
def test_threads_never_keep_a_fit_waiting(tmp_path, cores):
    plan = planned(tmp_path, targets={"turnover": {}, "wages": {}})
    threads = {name: resources_of(job, plan, LARGE_MB, cores).threads for name, job in plan.items()}
    fits = [count for name, count in threads.items() if name.startswith("fit/")]
    assert sum(fits) <= max(cores, len(fits))
    assert (threads["fit/wages/final"] > 1) == (cores >= 20)
    assert threads["fit/wages/eblup"] == threads["bootstrap/wages/final/1-200"] == 1


def test_fits_start_first_and_short_shards_last(tmp_path):
    plan = planned(tmp_path)
    names = ["transform/turnover", *(f"fit/turnover/{name}" for name in ["final", "eblup", "rfre"])]
    names += ["bootstrap/turnover/final/1-200", "bootstrap/turnover/eblup/1-200"]
    priorities = [priority_of(plan[name]) for name in names]
    assert priorities == sorted(set(priorities), reverse=True)


def test_snakemake_follows_the_priorities(tmp_path):
    project = Project.create(
        tmp_path, estimators=["direct", {"name": "final", "method": "robust_ratio"}, "eblup"]
    )
    project.smallwood("run", "--resources", "mem_mb=1500")  # room for one job at a time
    jobs = [record["job"] for record in Trail(project.folder).events("job")]
    stages = [name.split("/")[0] for name in jobs if name.startswith(("fit", "bootstrap"))]
    assert stages == ["fit"] * 3 + ["bootstrap"] * 4
    assert jobs.index("fit/turnover/direct") > jobs.index("fit/turnover/eblup")


@pytest.mark.slow
def test_no_job_but_the_first_compiles_a_kernel(tmp_path):
    indicators = ["total", "gini", {"kind": "quantile", "p": 0.5}]
    targets = {"turnover": {"covariates": ["previous"], "indicators": indicators}}
    project = Project.create(tmp_path / "round", estimators=list(METHODS), targets=targets)
    cache = tmp_path / "cache"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    project.smallwood("run", "--until", "compile", env=environment)
    compiled = set(cache.rglob("*.nbc"))
    project.smallwood(env=environment)
    assert compiled and set(cache.rglob("*.nbc")) == compiled
