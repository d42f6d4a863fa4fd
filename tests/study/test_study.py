import numpy as np
import pandas as pd
import pytest

from smallwood.errors import InputError
from smallwood.estimators import build
from smallwood.rounds.launch import ROOT
from smallwood.storage.artefact import load, save
from smallwood.study.folder import StudyFolder
from smallwood.study.loading import load_study
from smallwood.study.reading import read_population
from smallwood.study.repeat import estimate_samples
from smallwood.study.report import render
from smallwood.study.scenarios import scenarios
from smallwood.study.summary import summarise
from tests.study.helpers import firms, study_in

MODELS = ["direct", "robust_ratio", {"name": "other", "method": "robust_ratio"}]


def tables_of(study):
    known = read_population(study)
    rows = {each.name: estimate_samples(known, study, each, range(each.samples)) for each in scenarios(study)}

    def samples(scenario, estimator, cells):
        own = rows[scenario.name]
        return own[(own["estimator"] == estimator) & own["cell"].isin(cells)]

    return {"designs": known.designs, **summarise(study, known.truth, known.designs, samples)}


def test_direct_has_its_textbook_variance_and_needs_its_textbook_sample(tmp_path):
    y, cv = firms()["sales"], 0.1
    settings = {
        "sampling": {"n": 80},
        "breakdowns": {},
        "curve": {"sizes": [160]},
        "burden": {"cv": cv, "indicator": "mean"},
    }
    targets = {"sales": {"indicators": ["mean"]}}
    tables = tables_of(study_in(tmp_path, estimators=["direct"], targets=targets, samples=100, **settings))
    row = tables["domains"].iloc[0]
    assert row["truth"] == pytest.approx(y.mean())
    assert abs(row["bias"]) < 3 * row["bias_mce"]
    for name in ["variance", "estimated_mse"]:
        assert abs(row[name] - (1 / 80 - 1 / 400) * y.var()) < 3 * row[f"{name}_mce"]
    textbook = 1 / ((cv * y.mean()) ** 2 / y.var() + 1 / 400)
    assert tables["burden"]["n_needed"].item() == pytest.approx(textbook, rel=0.3)


def test_a_census_reproduces_every_true_indicator(tmp_path):
    kinds = [
        "total",
        "mean",
        "gini",
        {"kind": "quantile", "p": 0.5},
        {"kind": "ratio", "denominator": "staff"},
    ]
    targets = {"sales": {"covariates": ["size"], "indicators": kinds}, "staff": {}}
    domains = tables_of(
        study_in(tmp_path, sampling={"n": 400}, targets=targets, estimators=["direct"], samples=2)
    )["domains"]
    assert (domains["rrmse"] == 0).all() and (domains["enumerated_samples"] == 2).all()
    sums = firms().groupby("industry")[["sales", "staff"]].sum()
    ratios = (
        domains.query("indicator == 'ratio_staff'").dropna(subset="industry").set_index("industry")["truth"]
    )
    assert ratios.to_dict() == pytest.approx((sums["sales"] / sums["staff"]).to_dict())


def test_rows_depend_on_neither_shards_nor_row_order_nor_who_else_is_bootstrapped(tmp_path):
    study = study_in(tmp_path, estimators=MODELS, bootstrap={"replicates": 5}, samples=3)
    whole = estimate_samples(read_population(study), study, scenarios(study)[0], range(3))
    limited = {"replicates": 5, "estimators": ["other"], "samples": 2}
    study = study_in(
        tmp_path, firms().sample(frac=1, random_state=1), estimators=MODELS, bootstrap=limited, samples=3
    )
    save(read_population(study), tmp_path / "stored")
    known = load(tmp_path / "stored")
    shards = [estimate_samples(known, study, scenarios(study)[0], part) for part in [range(1), range(1, 3)]]
    parts = pd.concat(shards, ignore_index=True)
    with_error = (whole["estimator"] == "direct") | ((whole["estimator"] == "other") & (whole["sample"] < 2))
    pd.testing.assert_frame_equal(parts[with_error], whole[with_error], check_exact=True)
    assert np.array_equal(parts["estimate"], whole["estimate"]) and parts["rmse"][~with_error].isna().all()


def test_null_estimates_are_counted_and_reported(tmp_path):
    breakdowns = {"by_industry": ["industry"], "fine": ["industry", "region"]}
    extras = {"curve": {"sizes": [300]}, "burden": {"cv": 0.2}, "other_designs": {"<b>simple</b>": {"n": 80}}}
    study = study_in(tmp_path, breakdowns=breakdowns, estimators=MODELS[:2], **extras)
    tables = tables_of(study)
    fine = tables["summary"].query(
        "design == 'main' and n == 80 and breakdown == 'fine' and indicator == 'total'"
    )
    nulls = fine.set_index("estimator")["null_estimate_share"]
    assert nulls["direct"] > 0 and nulls["robust_ratio"] == 0
    page = render(study, tables)
    assert "direct gave no estimate in" in page and "Response burden" in page and "<b>simple" not in page


def test_take_none_strata_are_never_sampled(tmp_path):
    study = study_in(tmp_path, design={"take_none": [{"industry": ["NA"]}]}, estimators=["robust_ratio"])
    domains = tables_of(study)["domains"].query("industry == 'NA'")
    assert (domains["n_sample"] == 0).all() and (domains["null_estimates"] == 0).all()


def test_only_the_shards_that_a_change_affects_get_new_names(tmp_path):
    def files(sources="code", **settings):
        folder = StudyFolder(tmp_path, study_in(tmp_path, shard_size=2, **settings), sources)
        return {folder.shard_file(shard) for shard in folder.shards.values()}

    first = files()
    assert first < files(samples=6) and first < files(curve={"sizes": [50]}, burden={"cv": 0.1})
    models = {"estimators": ["merf"]}
    assert len(files(**models) & files(bootstrap={"replicates": 5, "samples": 2}, **models)) == 1
    for changed in [
        files(seed=2),
        files("other code"),
        files(estimators=["direct"]),
        files(sampling={"n": 81}),
    ]:
        assert not first & changed


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"sampels": 3}, "Did you mean `samples`"),
        ({"population": {"synthetic": "retial"}}, "Did you mean `retail`"),
        ({"sampling": {"n": 50, "allocation": "neyman"}}, "`size` go together"),
        ({"targets": {"sales": {"covariates": ["sales"]}}}, "sales"),
        ({"bootstrap": {"estimators": ["merf"]}}, "`merf` is not among"),
        ({"burden": {"cv": 0.1}}, "needs `curve.sizes`"),
        ({"design": {"strata": ["region"]}}, "from `sampling.strata`"),
        ({"study": "../up"}, "cannot name a folder"),
        ({"breakdowns": {"by_design": ["design"]}}, "`design` names a column"),
    ],
)
def test_a_faulty_config_is_refused_with_its_file_and_cause(tmp_path, settings, cause):
    with pytest.raises(InputError, match=f"study.yaml: .*{cause}"):
        study_in(tmp_path, **settings)


def test_a_population_with_unknown_targets_is_refused(tmp_path):
    units = firms()
    units.loc[:2, "sales"] = np.nan
    with pytest.raises(InputError, match="sales is missing for 3 units"):
        read_population(study_in(tmp_path, units))


@pytest.mark.parametrize(
    "path", sorted((ROOT / "config" / "studies").glob("*.yaml")), ids=lambda path: path.stem
)
def test_shipped_studies_name_real_options(path):
    study = load_study(path)
    assert study.study == path.stem and all(build(entry) for entry in study.estimators)


def test_a_study_comes_back_from_its_folder_unchanged(tmp_path):
    study = study_in(tmp_path, estimators=MODELS, curve={"sizes": [50]}, burden={"cv": 0.1})
    StudyFolder(tmp_path, study, "code").save()
    assert StudyFolder.open(tmp_path).study == study
