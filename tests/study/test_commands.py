import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from smallwood.api import estimate_linked
from smallwood.cli import main
from smallwood.config import load_config
from smallwood.inputs import read_inputs
from smallwood.stages.link import link
from smallwood.stages.validate import validate
from smallwood.study.loading import load_study
from smallwood.study.planning import plan_of
from smallwood.study.reading import read_population
from smallwood.study.repeat import estimate_samples
from smallwood.study.scenarios import scenarios
from tests.study.helpers import firms, study_file

SAMPLING = {"n": 120, "strata": ["industry"], "take_all": {"size": 100}}


def estimates_of(path):
    config = load_config(path)
    return estimate_linked(link(validate(read_inputs(config), config), config), config).combined.estimates


def survey_in(folder):
    return pd.read_csv(folder / "survey.csv", dtype={"id": "str"})


def smallwood(*words):
    return subprocess.run(
        [sys.executable, "-m", "smallwood", *map(str, words)], capture_output=True, text=True
    )


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_a_trial_round_gives_the_estimates_of_the_studys_sample(tmp_path, ending):
    sampling = {**SAMPLING, "nonresponse": {"size": "size"}}
    path = study_file(
        tmp_path, sampling=sampling, estimators=["greg", "robust_ratio"], bootstrap={"replicates": 3}
    )
    assert main(["trial", str(path), str(tmp_path / "round"), "--sample", "2", "--format", ending]) == 0
    study = load_study(path)
    expected = estimate_samples(read_population(study), study, scenarios(study)[0], range(2, 3))
    found = estimates_of(tmp_path / "round" / "round.yaml")
    for column in ["estimate", "rmse"]:
        np.testing.assert_array_equal(np.sort(found[column]), np.sort(expected[column]))
    assert (tmp_path / "round" / f"register.{ending}").exists()


def test_a_sample_is_ready_for_a_round_and_is_never_overwritten(tmp_path, capsys):
    units, folder = firms(), tmp_path / "survey"
    units.drop(columns="sales").to_parquet(tmp_path / "frame.parquet")
    command = [
        "sample",
        str(study_file(tmp_path, sampling=SAMPLING)),
        str(folder),
        "--frame",
        str(tmp_path / "frame.parquet"),
    ]
    assert main(command) == 0
    survey = survey_in(folder)
    assert len(survey) == 120 and survey["sales"].isna().all()
    assert set(units.query("size >= 100")["id"]) <= set(survey["id"])
    answered = survey.assign(sales=survey["id"].map(units.set_index("id")["sales"]))
    answered.to_csv(folder / "survey.csv", index=False)
    total = estimates_of(folder / "round.yaml").query(
        "estimator == 'direct' and breakdown == 'overall' and indicator == 'total'"
    )
    assert total["estimate"].item() == pytest.approx(answered["sales"] @ answered["design_weight"])
    assert main(command) == 2 and "exists already" in capsys.readouterr().err
    assert survey_in(folder)["sales"].notna().all()


@pytest.mark.parametrize("start", [0, 0.95])
def test_permanent_random_numbers_decide_the_sample(tmp_path, start):
    units, path = firms(), study_file(tmp_path, sampling={"n": 50, "start": start})
    assert main(["sample", str(path), str(tmp_path / "survey"), "--n", "40"]) == 0
    in_order = units.sort_values("prn")
    in_order = pd.concat([in_order[in_order["prn"] >= start], in_order[in_order["prn"] < start]])
    assert set(survey_in(tmp_path / "survey")["id"]) == set(in_order["id"][:40])


def test_a_unit_without_a_random_number_is_refused(tmp_path, capsys):
    units = firms()
    units.loc[0, "prn"] = np.nan
    assert main(["sample", str(study_file(tmp_path, units)), str(tmp_path / "survey")]) == 2
    assert "1 units have no permanent random number" in capsys.readouterr().err


def test_a_target_cv_needs_the_finished_study(tmp_path, capsys):
    path = study_file(tmp_path, curve={"sizes": [40]}, burden={"cv": 0.1})
    assert main(["sample", str(path), str(tmp_path / "survey")]) == 2
    assert "Run `smallwood simulate` first" in capsys.readouterr().err


def test_a_study_leaves_another_folder_of_its_name_alone(tmp_path, capsys):
    page = tmp_path / "results" / "study" / "report.html"
    page.parent.mkdir(parents=True)
    page.write_text("a round's report")
    assert main(["simulate", str(study_file(tmp_path))]) == 2
    assert "other than a study" in capsys.readouterr().err and page.read_text() == "a round's report"


@pytest.mark.slow
def test_the_workflow_resumes_and_does_not_depend_on_shards_or_cores(tmp_path):
    home = tmp_path / "it's a {földer}"
    home.mkdir()
    path = study_file(home, shard_size=2, curve={"sizes": [300], "samples": 2}, burden={"cv": 0.15})
    folder = home / "results" / "study"
    assert smallwood("simulate", path, "--cores", 1, "--set", "samples=2").returncode == 0
    finished = {file: file.stat().st_mtime_ns for file in folder.glob("samples/**/*.parquet")}
    assert smallwood("simulate", path, "--cores", 2).returncode == 0
    assert len(finished) == 2 and all(file.stat().st_mtime_ns == time for file, time in finished.items())
    assert pd.read_parquet(folder / "summary.parquet")["samples"].max() == 4
    assert "Nothing to be done" in smallwood("simulate", path, "--cores", 1).stderr

    assert (
        smallwood("simulate", path, "-c", 1, "--set", "shard_size=9", "--set", "output=whole").returncode == 0
    )
    for name in ["domains.parquet", "summary.parquet", "burden.parquet", "report.html"]:
        assert (folder / name).read_bytes() == (home / "whole" / "study" / name).read_bytes()

    assert smallwood("sample", path, home / "survey", "--estimator", "ratio").returncode == 0
    needed = pd.read_parquet(folder / "burden.parquet").query("estimator == 'ratio'")["n_needed"].item()
    assert len(survey_in(home / "survey")) == needed


@pytest.mark.slow
def test_bad_input_stops_the_workflow_with_its_cause(tmp_path):
    result = smallwood("simulate", study_file(tmp_path, breakdowns={"by": ["regoin"]}), "--cores", 1)
    assert result.returncode == 2 and "Did you mean `region`" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.slow
def test_the_workflow_passes_snakemakes_lint(tmp_path):
    result = smallwood("simulate", study_file(tmp_path), "--lint")
    assert result.returncode == 0, result.stderr


OPTIMAL = {"n": 120, "allocation": "optimal", "size": "size"}


def answer(folder, units):
    survey = survey_in(folder)
    survey = survey.assign(sales=survey["id"].map(units.set_index("id")["sales"]))
    survey.to_csv(folder / "survey.csv", index=False)
    return survey


def test_planned_samples_follow_each_other_and_their_rounds_read_them_unedited(tmp_path, capsys):
    units = firms(1000)
    units[:900].to_parquet(tmp_path / "before.parquet")
    units[50:].to_csv(tmp_path / "after.csv", index=False)
    path = study_file(tmp_path, sampling=OPTIMAL)

    def sample(name, frame, *more):
        folder = tmp_path / name
        assert (
            main(["sample", str(path), str(folder), "--frame", str(tmp_path / frame), *map(str, more)]) == 0
        )
        survey = answer(folder, units)
        total = estimates_of(folder / "round.yaml").query("estimator == 'direct' and breakdown == 'overall'")
        assert total["estimate"].iloc[0] == pytest.approx(survey["sales"] @ survey["design_weight"])
        return set(survey["id"])

    first = sample("first", "before.parquet")
    assert "assumed spread" in (tmp_path / "first" / "plan.html").read_text()
    assert pd.read_csv(tmp_path / "first" / "anticipated.csv")["sample"].sum() == pytest.approx(
        2 * 120, abs=0.01
    )
    survivors = first & set(units["id"][50:])
    topped = sample("topped", "after.csv", "--top-up", tmp_path / "first")
    assert survivors < topped and len(topped & set(units["id"][900:])) >= 8
    rotated = sample(
        "rotated", "after.csv", "--previous", tmp_path / "first", "--set", "sampling.rotation=0.5"
    )
    assert (
        f"{len(survivors)} units are still on the frame, and {len(rotated & first)} of"
        in capsys.readouterr().out
    )
    assert 0.4 < len(rotated & first) / len(survivors) < 0.8
    other = sample("other", "before.parquet", "--apart-from", tmp_path / "first")
    probability = pd.read_parquet(tmp_path / "first" / "plan.parquet").set_index("id")[
        "inclusion_probability"
    ]
    assert probability[list(other & first)].min() > 0.5


def test_a_sample_is_coordinated_only_by_the_same_random_numbers(tmp_path, capsys):
    assert main(["sample", str(study_file(tmp_path)), str(tmp_path / "first")]) == 0
    for units, cause in [(firms(seed=1), "another permanent"), (firms().drop(columns="prn"), "both need")]:
        command = ["sample", study_file(tmp_path, units), tmp_path / "next", "--previous", tmp_path / "first"]
        assert main(list(map(str, command))) == 2 and cause in capsys.readouterr().err
    assert not (tmp_path / "next").exists()


def test_a_narrowed_population_is_the_frame_of_its_study_and_of_its_sample(tmp_path):
    units = firms()
    units.loc[:49, "size"] = [0, np.nan] * 25
    units.loc[50:59, "sales"] = [-3.5, np.nan] * 5
    scope = {"positive": "size", "smallest_domain": 30, "zero_floor": True}
    scope["size_classes"] = {"band": {"column": "size", "cuts": [20]}}
    sampling = {"n": 60, "strata": ["industry", "band"]}
    path = study_file(tmp_path, units, population={"path": "firms.parquet", **scope}, sampling=sampling)
    kept = units[50:].query("industry != 'NA'")
    known = read_population(load_study(path))
    assert known.truth["truth"][0] == pytest.approx(kept["sales"].clip(lower=0).sum())
    assert known.frame.linked.codes["band"].astype(int).tolist() == (kept["size"] >= 20).tolist()
    assert main(["sample", str(path), str(tmp_path / "survey")]) == 0
    answer(tmp_path / "survey", units.assign(sales=units["sales"].clip(lower=0)))
    assert estimates_of(tmp_path / "survey" / "round.yaml")["n_population"].max() == len(kept)


@pytest.mark.slow
def test_a_plan_learns_from_a_stored_round_and_a_study_never_shows_it_the_target(tmp_path):
    units = firms(2000)
    assert main(["trial", str(study_file(tmp_path, units, sampling=OPTIMAL)), str(tmp_path / "then")]) == 0
    assert smallwood("run", tmp_path / "then" / "round.yaml", "--cores", 1).returncode in (0, 5)
    sampling = {"cv": 0.03, "allocation": "optimal", "size": "size", "earlier_round": "then/results/study"}
    plans = []
    for sales in [units["sales"].to_numpy()[::-1], units["sales"]]:
        study = load_study(
            study_file(tmp_path, units.assign(sales=sales), sampling=sampling, estimators=["final"])
        )
        known = read_population(study)
        plans.append(plan_of(known.frame, study))
    np.testing.assert_array_equal(plans[0].probabilities, plans[1].probabilities)
    rows = estimate_samples(known, study, scenarios(study)[0], range(30)).merge(known.truth, on="cell")
    rows = rows.query("indicator == 'total' and breakdown == 'by_industry'")
    rrmse = np.sqrt(((rows["estimate"] / rows["truth"] - 1) ** 2).groupby(rows["cell"]).mean())
    assert 0.03 / 1.5 < rrmse.median() < 0.03 * 1.5


def test_a_plan_serves_each_level_of_a_classification_and_its_round_knows_the_size(tmp_path):
    codes = {"code": ["A", "B", "01", "02", "47.10", "NA"], "parent": ["", "", "A", "A", "B", "B"]}
    pd.DataFrame({**codes, "label": codes["code"]}).to_csv(tmp_path / "nace.csv", index=False)
    path = study_file(
        tmp_path,
        sampling=OPTIMAL,
        targets={"sales": {}},
        classifications={"nace": {"path": "nace.csv", "column": "industry"}},
        breakdowns={"by_nace": ["nace"]},
    )
    assert main(["sample", str(path), str(tmp_path / "survey")]) == 0
    answer(tmp_path / "survey", firms())
    assert main(["trial", str(path), str(tmp_path / "trial")]) == 0
    planned = pd.read_csv(tmp_path / "survey" / "anticipated.csv")
    assert planned.groupby("breakdown").size().sort_values().tolist() == [1, 2, 4]
    for folder in ["survey", "trial"]:
        assert load_config(tmp_path / folder / "round.yaml").targets["sales"].covariates == ["size"]
        estimates = estimates_of(tmp_path / folder / "round.yaml").drop_duplicates(["breakdown", "nace"])
        assert sorted(estimates["n_sample"]) == sorted(planned["sample"])
    study = load_study(path)
    assert (
        estimate_samples(read_population(study), study, scenarios(study)[0], range(1))["cell"].nunique() == 14
    )
