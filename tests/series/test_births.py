import numpy as np
import pandas as pd
import pytest

from smallwood import InputError, estimate, estimate_series
from smallwood.config import parse_config
from smallwood.inputs import read_inputs
from smallwood.stages.link import link
from smallwood.stages.validate import validate
from tests.series.panels import panel, selected, settings

pytestmark = pytest.mark.filterwarnings("ignore::smallwood.QueryWarning")


@pytest.fixture(scope="module")
def economy():
    """All firms with their turnover and their tax. Those from id 1301 on are not on the frame."""
    firms, truth = panel()
    firms["y"] = truth["2017-Q3"]
    firms["tax"] = firms.y * np.random.default_rng(1).lognormal(-2, 0.2, len(firms))
    firms.loc[firms.id > 1300, "y"] *= 0.7
    return firms


def tables(economy, top_up):
    frame, births = economy[:1300], economy[1300:]
    rows = [*selected(frame, np.random.default_rng(1)), *(births.groupby("d").head(top_up).index)]
    return (
        frame[["id", "d", "band", "x"]],
        economy.loc[rows, ["id", "y"]],
        {"vat": economy[["id", "d", "tax"]]},
    )


def config(births, estimators=("direct",), replicates=0):
    targets = {"y": {"covariates": ["x", "tax"], "indicators": ["total"]}}
    return settings(list(estimators), replicates, targets=targets, registers={"vat": {"births": births}})


def test_a_round_says_how_much_of_a_register_lies_off_the_frame(economy):
    frame, survey, registers = tables(economy, 0)
    parsed = parse_config(config(False))
    registers = {"vat": registers["vat"].drop(columns="d")}
    linked = link(validate(read_inputs(parsed, frame, survey, registers), parsed), parsed)
    row = linked.tables["off_frame"].iloc[0]
    assert (row.rows, row.share) == (200, pytest.approx(economy.tax[1300:].sum() / economy.tax.sum()))
    assert any(finding.code == "off_frame" and finding.level == "warning" for finding in linked.findings)


def test_births_with_a_sample_are_strata_of_their_own(economy):
    frame, survey, registers = tables(economy, 5)
    total = estimate(frame, survey, config(True), registers).iloc[0]
    strata = economy.assign(band=economy.band.where(economy.id <= 1300, -1), seen=survey.y).groupby(
        ["d", "band"]
    )
    assert total.estimate == pytest.approx((strata.size() * strata.seen.mean()).sum())
    assert total.n_population == 1500 and "births" not in total["flags"]


def test_births_outside_the_frames_domains_stay_out_and_need_a_code(economy):
    frame, survey, registers = tables(economy, 0)
    foreign = pd.concat([registers["vat"], pd.DataFrame({"id": [9001], "d": [77], "tax": [1e6]})])
    assert estimate(frame, survey, config(True), {"vat": foreign}).n_population.iloc[0] == 1500
    with pytest.raises(InputError, match="no such code"):
        estimate(frame, survey, config(True), {"vat": foreign.drop(columns="d")})


def test_a_birth_with_several_rows_is_one_unit(economy):
    frame, survey, registers = tables(economy, 5)
    months = pd.concat(registers["vat"].assign(month=month, tax=economy.tax * month / 3) for month in (1, 2))
    monthly = config(True, ["greg"]) | {
        "registers": {"vat": {"births": True, "aggregate": "sum", "row_id": "month"}}
    }
    summed = estimate(frame, survey, monthly, {"vat": months})
    assert np.allclose(summed.estimate, estimate(frame, survey, config(True, ["greg"]), registers).estimate)


def test_births_without_a_sample_are_flagged_and_their_interval_holds_the_truth(economy):
    frame, survey, registers = tables(economy, 0)
    rows = estimate(frame, survey, config(True, ["greg", "final"], 20), registers).query(
        "breakdown == 'overall'"
    )
    assert all("births" in flags for flags in rows["flags"])
    assert ((rows.lower < economy.y.sum()) & (economy.y.sum() < rows.upper)).all()
    assert (rows.rmse > (rows.estimate - economy.y.sum()).abs() / 2).all() and (rows.cv < 0.1).all()


def test_the_error_of_new_births_is_in_the_change(economy):
    frame, survey, registers = tables(economy, 0)
    frames = dict.fromkeys(["2017", "2018"], frame)
    surveys = {"2017": survey, "2018": survey.assign(y=1.02 * survey.y)}
    both = {"2017": {"vat": registers["vat"][:1300]}, "2018": registers}
    change = estimate_series(frames, surveys, config(True), both).query("indicator == 'change'").iloc[0]
    share = 1 - 1.02 / (1 + change.estimate)
    assert change.rmse == pytest.approx(share / 2 * (1 + change.estimate), rel=0.25)
