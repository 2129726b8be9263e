"""Fits to synthetic data agree with R 4.2. make.R holds the R calls."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import linearlab as ll
from linearlab.comparison.fits import compare
from linearlab.fitting.checks import Diagnosis

FOLDER = Path(__file__).parent
R = json.loads((FOLDER / "answers.json").read_text())
DATA = pd.read_csv(FOLDER / "synthetic.csv")
SHOWN = [0, 49, 119, 239]


def close(expected, rel=2e-6):
    return pytest.approx(np.array(expected), rel=rel, abs=1e-8)


@pytest.mark.parametrize("name", R["fits"])
def test_tables_match(name):
    answer = R["fits"][name]
    fit = ll.fit(DATA, answer["formula"], **answer["options"])
    for column in {"estimate", "std_error", "p_value"} & answer.keys():
        assert fit.coefficients[column].to_numpy() == close(answer[column], rel=1e-5), column
    for figure, value in answer["statistics"].items():
        assert fit.statistics[figure] == close(value), figure
    for column in ("fitted", "leverage", "standardised", "cooks_distance"):
        assert fit.rows[column].to_numpy()[SHOWN] == close(answer[column], rel=1e-5), column
    predicted = fit.predict(DATA.iloc[SHOWN])
    assert predicted.get("probability", predicted["prediction"]).to_numpy() == close(answer["fitted"])


def test_separation_gets_firths_estimates():
    table = ll.fit(DATA, "event ~ x + rare", model="logistic").coefficients
    for column, values in R["firth"].items():
        assert table[column].to_numpy() == close(values)


def test_least_absolute_deviations():
    assert ll.fit(DATA, "y ~ x + z + g", method="lad", weights="w").coefficients["estimate"].to_numpy() == close(
        R["lad"]
    )


def test_multinomial():
    fit = ll.fit(DATA, "class ~ x + g", model="multinomial")
    assert list(fit.coefficients.index[[0, 5]]) == ["q: Intercept", "r: x"]
    for column in ("estimate", "std_error"):
        assert fit.coefficients[column].to_numpy() == close(R["multinomial"][column], rel=1e-4)
    assert fit.statistics["aic"] == close(R["multinomial"]["aic"])


@pytest.mark.parametrize("priors", [None, "equal"])
def test_lda(priors):
    fit, answer = ll.fit(DATA, "class ~ x + z + g", model="lda", priors=priors), R["lda"][priors or "data"]
    assert fit.predict(DATA.iloc[SHOWN]).filter(like="probability").to_numpy() == close(answer["posterior"])
    assert fit.estimate.discriminant.shares == close(answer["shares"])


@pytest.mark.parametrize("case", R["penalised"])
def test_penalties_match_glmnet(case):
    response, method = case.split()
    model = {"y": "linear", "event": "logistic", "count": "poisson"}[response]
    fit = ll.fit(DATA, f"{response} ~ x + z + years + g", model=model, method=method, penalty=0.03)
    assert fit.coefficients["estimate"].to_numpy() == close(R["penalised"][case], rel=1e-5)
    assert fit.coefficients["p_value"].isna().all()


@pytest.mark.parametrize("response, model", [("y", "linear"), ("event", "logistic")])
def test_joint_tests_match_cars_anova(response, model):
    tests = ll.fit(DATA, f"{response} ~ x*g + z", model=model).joint_tests()
    assert tests["p_value"].to_numpy() == close(R["joint"][model], rel=1e-5)


def test_nested_fits():
    table = compare([ll.fit(DATA, "y ~ x"), ll.fit(DATA, "y ~ x*g + z")])
    assert table.loc[1, "p_value"] == close(R["nested"])


def test_variance_inflation():
    inflation = Diagnosis(ll.fit(DATA, "count ~ x + y + wide + g", model="poisson")).inflation
    assert inflation["gvif"].to_numpy() == close(R["gvif"])


def test_intervals_of_a_weighted_fit():
    predicted = ll.fit(DATA, "y ~ x + wide", weights="w").predict(DATA.iloc[SHOWN], intervals=True)
    for kind, ends in R["intervals"].items():
        assert predicted[[f"{kind}_low", f"{kind}_high"]].to_numpy() == close(ends)


def test_gaussian_ridge_is_glmnets_with_its_lambda_over_the_responses_spread():
    fit = ll.fit(DATA, "y ~ x + z + years + g", method="ridge", penalty=0.03 / DATA.y.std(ddof=0))
    assert fit.coefficients["estimate"].to_numpy() == close(R["gaussian_ridge"])


@pytest.mark.parametrize("method", ["ridge", "lasso"])
def test_penalised_classes_match_glmnet(method):
    fit = ll.fit(DATA, "class ~ x + z + years + g", "multinomial", method=method, penalty=0.03)
    assert fit.predict(DATA.iloc[SHOWN]).filter(like="probability").to_numpy() == close(
        R["penalised_classes"][method], 1e-5
    )
