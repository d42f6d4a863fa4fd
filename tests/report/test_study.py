"""The report of a study, in a browser."""

import pandas as pd
import pytest

from smallwood.study.report import render
from tests.report.browser import cells, downloaded, figure, settle
from tests.study.helpers import firms, study_in
from tests.study.test_study import tables_of


def test_tables_sort_and_download_and_weak_intervals_are_named(show, tmp_path):
    study = study_in(tmp_path, estimators=["direct", "ratio", "robust_ratio"], bootstrap={"replicates": 0})
    tables = tables_of(study)
    summary = tables["summary"]
    summary["coverage"] = summary["estimator"].map({"direct": 0.8, "ratio": 0.9})
    page = show(render(study, tables))
    own = summary[(summary["indicator"] == "total") & (summary["breakdown"] == next(iter(study.breakdowns)))]

    accuracy = figure(page, "Accuracy over the domains")
    accuracy.get_by_role("button", name="Mean RRMSE").click()
    worst_first = own.sort_values("mean_rrmse", ascending=False)
    assert [row[0] for row in cells(accuracy)] == list(worst_first["estimator"])
    read = downloaded(accuracy)
    assert list(read["Rank"]) == list(worst_first["rank"])
    assert list(read["± Mean RRMSE"]) == pytest.approx(list(worst_first["mean_rrmse_mce"]))

    assert figure(page, "95% intervals").locator("td:nth-child(3) mark").all_inner_texts() == ["80.0%"]
    notices = page.locator("#error-measures .notices")
    assert "less than 90% for direct (80.0%)." in notices.inner_text()
    assert "no intervals for robust_ratio." in notices.inner_text()
    notices.get_by_role("link").click()
    settle(page)
    assert figure(page, "Each domain").get_by_label("Filter Coverage").input_value() == "<90"


def test_each_level_of_a_classification_can_be_chosen(tmp_path):
    codes = sorted(firms()["industry"].unique())
    tree = pd.DataFrame({"code": ["A", *codes], "parent": ["", *"A" * len(codes)]})
    tree.assign(level=["top", *["low"] * len(codes)]).to_csv(tmp_path / "tree.csv", index=False)
    study = study_in(tmp_path, classifications={"industry": {"path": "tree.csv"}}, estimators=["direct"])
    html = render(study, tables_of(study))
    assert all(f'data-option="by_industry:{level}"' in html for level in ["top", "low"])
