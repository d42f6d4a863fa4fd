import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from smallwood.errors import InputError
from smallwood.models.linear.design_matrix import design_matrix
from smallwood.models.linear.formula import formula_text, parse_formula
from smallwood.numerics.least_squares import weighted_least_squares
from tests.linear.samples import firms, population_of


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("x + wp + wp:x", "1 + x + wp + wp:x"),
        ("a*b + b:a", "1 + a + b + a:b"),
        ("(a + b):log(c) - 1", "0 + a:log(c) + b:log(c)"),
        ("0 + a*b - b", "0 + a + a:b"),
        ("`sales (EUR)` + 'a+b' + käive.2017", "1 + `sales (EUR)` + `a+b` + `käive.2017`"),
    ],
)
def test_formulas_expand(text, expanded):
    assert formula_text(parse_formula(text)) == expanded
    assert parse_formula(expanded) == parse_formula(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "y ~ x",
        "x +",
        "x^2",
        "exp(x)",
        "(x",
        "log(x + 1)",
        "`x",
        "print('x')",
        "(" * 99 + "x",
        "*".join("abcdefghijkl"),
    ],
)
def test_unreadable_formulas_are_refused(text):
    with pytest.raises(InputError, match="can't be read"):
        parse_formula(text)


@pytest.mark.parametrize(
    ("text", "message"), [("staf", "Did you mean staff"), ("log(form)", "holds categories")]
)
def test_misused_covariates_are_named(text, message):
    with pytest.raises(InputError, match=message):
        design_matrix(firms()[0], parse_formula(text))


def test_population_sums_and_predictions_equal_the_dense_ones():
    population = firms()[0]
    design = design_matrix(population, parse_formula("log(staff) * form + sqrt(x):staff"))
    x, rng = design.rows(np.arange(len(population))), np.random.default_rng(0)
    assert np.isfinite(x).all() and "not_positive(staff)" in design.names
    by_domain, weight = rng.normal(size=(12, x.shape[1])), rng.random(len(x))
    assert_allclose(design.predict(by_domain[0]), x @ by_domain[0])
    assert_allclose(
        design.predict_by_group(by_domain, population.domain), (x * by_domain[population.domain]).sum(1)
    )
    assert_allclose(
        design.sums(weight, population.domain, 12), np.eye(12)[population.domain].T @ (x.T * weight).T
    )


@pytest.mark.parametrize("labels", ["naabbb", "aabbbn"])
def test_a_category_only_in_the_frame_gets_the_average_level(labels):
    form = np.array(list(labels))
    design = design_matrix(population_of({"form": form}, np.zeros(6)))
    rows, y = np.flatnonzero(form != "n"), np.where(form == "a", 10.0, 20.0)
    prediction = design.predict(weighted_least_squares(design.rows(rows), y[rows], np.ones(5)), rows)
    assert_allclose(prediction, np.where(form == "n", 16, y))


def test_gaps_and_empty_columns():
    covariates = {
        "x": [1, 2, np.nan, 4, np.nan, 6],
        "empty": np.nan,
        "same": 3,
        "form": pd.Series(list("ab")).reindex(range(6)),
    }
    design = design_matrix(population_of(covariates, np.zeros(6)))
    rows, y = np.arange(6), np.array([2.0, 4, 50, 8, 50, 12])
    assert {"missing(x)", "form[missing]"} <= set(design.names)
    assert_allclose(design.predict(weighted_least_squares(design.rows(rows), y, np.ones(6))), y)


def test_a_covariate_that_names_each_unit_is_refused():
    with pytest.raises(InputError, match="over the limit"):
        design_matrix(population_of({"name": np.arange(3000).astype(str)}, np.zeros(3000)))
