"""Adjusted means, subgroups, validation and Table 1 against emmeans, pROC, rms and base R. See paper.R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import linearlab as ll
from linearlab.description.table_one import TableOne

FOLDER = Path(__file__).parent
R = json.loads((FOLDER / "paper.json").read_text())
DATA = pd.read_csv(FOLDER / "synthetic.csv")
FIGURES = ["estimate", "std_error", "conf_low", "conf_high", "p_value"]
MEANS = {
    "linear": ("g", "y ~ g*x + wide + spline(z, 3) + rare", {"weights": "w"}),
    "robust": ("g", "y ~ class*g + log(z)", {"cov": "HC3"}),
    "clustered": ("wide", "event ~ wide + x + g", {"model": "logistic", "cluster": "site"}),
    "rate": ("g", "count ~ g + x + x^2", {"model": "poisson", "exposure": "years"}),
}


@pytest.mark.parametrize("case", MEANS)
def test_adjusted_means_and_their_contrasts(case):
    column, formula, options = MEANS[case]
    fit = ll.fit(DATA, formula, **options)
    # With clusters we use t, where emmeans uses the normal.
    count = 2 if case == "clustered" else 5
    found = {"means": fit.marginal_means(column)} | {how: fit.pairwise(column, how) for how in ("tukey", "holm")}
    for name, table in found.items():
        expected = np.array(R[case][name])[:, :count]
        np.testing.assert_allclose(table[FIGURES[: expected.shape[1]]], expected, rtol=1e-5, atol=1e-7)


def test_subgroup_effects_and_their_interaction():
    found = ll.subgroups(ll.fit(DATA, "event ~ x + z", model="logistic", interest="x"), "g").loc["g"]
    for name in ("estimate", "std_error"):
        assert list(found[name]) == pytest.approx(R["subgroups"][name], rel=1e-5)
    assert list(found.p_interaction) == pytest.approx([R["subgroups"]["p"]] * 3, rel=1e-5)
    assert (
        found[["events", "n"]].to_numpy().tolist() == DATA.groupby("g").event.agg(["sum", "size"]).to_numpy().tolist()
    )


def test_delongs_interval_with_ties_and_counts():
    counted = DATA.value_counts(["event", "g", "class", "w"]).reset_index(name="times")
    trials = DATA.groupby(["g", "class", "w"]).event.agg(event="sum", times="size").reset_index()
    for rows, options in ((DATA, {}), (counted, {"frequency": "times"}), (trials, {"trials": "times"})):
        found = ll.fit(rows, "event ~ g + class + w", model="logistic", **options).validate(0).loc["roc_auc"]
        assert list(found[["conf_low", "apparent", "conf_high"]]) == pytest.approx(R["tied_area"], abs=1e-9)


def test_optimism_is_that_of_rms():
    found, expected = ll.fit(DATA, "event ~ x + z + g + wide", model="logistic").validate().corrected, R["validated"]
    assert found["roc_auc"] == pytest.approx(0.5 + expected["Dxy"] / 2, abs=0.006)
    assert found["brier"] == pytest.approx(expected["B"], abs=0.003)
    assert list(found[1:3]) == pytest.approx([expected["Slope"], expected["Intercept"]], abs=0.035)
    found = ll.fit(DATA, "y ~ x + z + g + wide").validate().corrected
    assert list(found[["r_squared", "calibration_slope"]]) == pytest.approx(
        [*R["validated_linear"].values()], abs=0.025
    )


@pytest.mark.parametrize(
    ("name", "column", "by"),
    [
        ("welch_t", "x", "event"),
        ("welch_anova", "x", "g"),
        ("kruskal", "count", "g"),
        ("chi_squared", "class", "g"),
        ("fisher", "rare", "event"),
        ("fisher_wide", "rare", "g"),
    ],
)
def test_the_tests_of_table_one(name, column, by):
    counted = DATA.value_counts([column, by]).reset_index(name="times")
    for rows, frequency in ((DATA, None), (counted, "times")):
        found = TableOne.of(ll.read_table(rows), by, [column], True, frequency).comparisons[column]["p"]
        assert found == pytest.approx(R["table_one"][name], **{"abs": 0.01} if "wide" in name else {"rel": 1e-7})
