import numpy as np
import pytest

from tests.design.rounds import results, settings, without_answers

TIED = {
    "targets": {name: {"covariates": ["x"]} for name in ["y", "wages", "other"]},
    "identities": [{"total": "y", "parts": {"wages": 1, "other": 1}}],
}


@pytest.mark.parametrize("blank", ["y", "other"])
def test_an_answer_that_an_identity_fixes_counts_as_reported(population, sample, blank):
    options = settings() | TIED
    full = results(population, sample, options, target=blank)
    gappy = results(population, without_answers(sample, sample.index[::2], [blank]), options, target=blank)
    np.testing.assert_allclose(gappy[["estimate", "rmse"]], full[["estimate", "rmse"]], rtol=1e-10)


def test_new_firms_are_imputed_from_new_firms(population, sample):
    """A tenth of the frame has no size. As donors in the smallest band, they would swamp its error."""
    born = population.assign(x=population["x"].where(population.index % 10 > 0, 0))
    options = settings(target={"size": "x"}, survey={"status": "status"})
    asked = sample.assign(status="respondent")
    full = results(born, asked, options).loc["overall"]
    gappy = results(born, without_answers(asked, asked.index[::4]), options).loc["overall"]
    assert full["rmse"] < gappy["rmse"] < 2 * full["rmse"]
