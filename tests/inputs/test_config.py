import json
import subprocess
import sys

import pytest

from smallwood import InputError
from smallwood.config import load_config, parse_config, parse_overrides
from smallwood.stages.validate import check_estimators
from tests.inputs.rounds import refusal

BASE = "frame: {path: frame.csv}\nsurvey: {path: survey.csv}\ntargets: {y: {covariates: [x]}}\n"


def load(tmp_path, text, *assignments):
    (tmp_path / "round.yaml").write_text(text)
    return load_config(tmp_path / "round.yaml", parse_overrides(assignments))


@pytest.mark.parametrize(
    "code",
    ["01", "47.10", "NO", "on", "2018", "2018_1", "1e3", "0x1F", "12:30", "2018-03-31", "NULL", "1.50"],
)
def test_yaml_keeps_codes_as_typed(tmp_path, code):
    config = load(
        tmp_path, BASE.replace("frame.csv", f"frame.csv, missing: [{code}]") + f"breakdowns:\n  {code}: [a]"
    )
    assert config.frame.missing == [code]
    assert list(config.breakdowns) == [code]


def test_numbers_are_numbers_where_a_key_needs_one(tmp_path):
    config = load(tmp_path, BASE + "round: 2018\nseed: 010\ndesign: {weight_tolerance: 0.50}")
    assert (config.round, config.seed, config.design.weight_tolerance) == ("2018", 10, 0.5)


def test_paths_are_relative_to_the_config_and_survive_a_round_trip(tmp_path):
    config = load(tmp_path, BASE + "codes: {s: {column: a, mapping: {path: ../map.csv}}}")
    assert config.output == str(tmp_path / "results")
    assert config.input_files() == {
        "frame": str(tmp_path / "frame.csv"),
        "survey": str(tmp_path / "survey.csv"),
        "codes.s.mapping": str(tmp_path.parent / "map.csv"),
    }
    assert parse_config(json.loads(config.model_dump_json())) == config


def test_all_faults_come_at_once_with_suggestions(tmp_path):
    text = (
        BASE.replace("covariates", "covariats") + "estimators: [mref]\nbootstrap: {replicates: many}\nsede: 2"
    )
    lines = refusal(load, tmp_path, text).splitlines()
    assert all(line.startswith(f"{tmp_path / 'round.yaml'}: ") for line in lines)
    assert sorted(line.split(": ", 1)[1] for line in lines) == [
        "bootstrap.replicates: expected a whole number, but got 'many'.",
        "estimators: `mref` is not a method. Did you mean `merf`?",
        "sede: unknown key. Did you mean `seed`?",
        "targets.y.covariats: unknown key. Did you mean `covariates`?",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BASE + "seed: 1\nseed: 2", "line 5: the key `seed` is given twice"),
        (BASE + "round: {year}q1", "in quotes"),
        (BASE + 'round: "{year}q1"', "{year} has no value"),
        (BASE + "round: ../up", "cannot name a folder"),
        (BASE + "round: .", "cannot name a folder"),
        (BASE + "breakdowns: {overall: [a]}", "reserved"),
        (BASE + "breakdowns: {a: [estimate]}", "reserved for a column"),
        (BASE + "breakdowns: {a: [id]}", "unit id"),
        (BASE + "estimators: [merf, {name: merf, method: merf}]", "given twice"),
        (BASE + "estimators: [{name: direct, method: merf}]", "names another method"),
        (BASE + "identities: [{total: y, parts: {yy: 1}}]", "`yy` is not a target. Did you mean `y`?"),
        (BASE + "bootstrap: {replicates: 10001}", "10000"),
        (BASE + "codes: {a: {column: b}, b: {column: a}}", "defined above"),
        (BASE + "registers: {vat: {id: id}}", "registers.vat.path: this key is required"),
        (BASE + "registers: {vat: {path: a.csv, id: [a, b]}}", "as many columns"),
        (BASE.replace("[x]", "[y]"), "its own covariates"),
        (BASE.replace("[x]", "[x], indicators: [{kind: ratio, denominator: z}]"), "`z` is not a target"),
        (BASE + "seed: !!python/object/apply:os.getcwd []", "could not determine a constructor"),
        ("", "holds no keys"),
    ],
)
def test_faults_are_named(tmp_path, text, expected):
    assert expected in refusal(load, tmp_path, text)


def test_a_series_is_templated_and_set_from_the_command_line(tmp_path):
    text = (
        BASE.replace("survey.csv", '"{year}/{round}.csv"')
        + 'round: "{year}m{month}"\nvariables: {year: 2018}'
    )
    config = load(tmp_path, text, "month=03", "bootstrap.replicates=0", "estimators=[direct]")
    assert (config.round, config.survey.path) == ("2018m03", str(tmp_path / "2018/2018m03.csv"))
    assert (config.bootstrap.replicates, len(config.estimators)) == (0, 1)
    assert load(tmp_path, text, "round=2019_1").survey.path == str(tmp_path / "2018/2019_1.csv")
    assert "yaer: unknown key" in refusal(load, tmp_path, text, "month=1", "yaer=2019")


def test_estimator_options_are_checked_with_a_suggestion():
    config = parse_config({"targets": {"y": {}}, "estimators": [{"name": "direct", "winsorize": True}]})
    assert "winsorize: unknown key. Did you mean `winsorise`?" in refusal(check_estimators, config)


def test_loading_a_config_imports_nothing_heavy():
    code = "import sys, smallwood.config as c; c.parse_config({'targets': {'y': {}}}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "pydantic" in modules.split()
    assert not {"numpy", "pandas", "pyarrow"} & set(modules.split())


@pytest.mark.parametrize(
    "option", [{"method": "greg", "formula": "x + log(staf)"}, {"method": "eblup", "variance_of": "staf"}]
)
def test_a_misspelt_covariate_in_an_option_stops_the_round_before_any_fit(option):
    config = parse_config({"targets": {"y": {"covariates": ["x", "staff"]}}, "estimators": [option]})
    with pytest.raises(InputError, match=r"`staf` is not a covariate of y\. Did you mean `staff`"):
        check_estimators(config)
