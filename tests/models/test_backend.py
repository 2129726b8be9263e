"""`fit.results` behaves as the results of statsmodels' own fit. The data is synthetic."""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import linearlab as ll

DATA = pd.read_csv(Path(__file__).parents[1] / "reference" / "synthetic.csv")
LOG = sm.families.links.Log()
PLAIN = {
    "OLS": ("y", {}, lambda y, x: sm.OLS(y, x)),
    "WLS": ("y", {"weights": "w"}, lambda y, x: sm.WLS(y, x, DATA.w)),
    "Logit": ("event", {"model": "logistic"}, lambda y, x: sm.Logit(y, x)),
    "MNLogit": ("class", {"model": "multinomial"}, lambda y, x: sm.MNLogit(y, x)),
    "GLM": (
        "count",
        {"model": "poisson", "exposure": "years", "frequency": "w"},
        lambda y, x: sm.GLM(y, x, sm.families.Poisson(), exposure=DATA.years, freq_weights=DATA.w),
    ),
    "GLM Gamma": ("amount", {"model": "gamma"}, lambda y, x: sm.GLM(y, x, sm.families.Gamma(LOG))),
}


@pytest.mark.parametrize("name", PLAIN)
def test_each_class_matches_a_plain_fit(name):
    response, options, model = PLAIN[name]
    ours = ll.fit(DATA, f"{response} ~ x + z", **options).results
    plain = model(DATA[response], sm.add_constant(DATA[["x", "z"]]))
    theirs = plain.fit(**({"disp": False} if "Logit" in name else {"tol": 1e-13} if "GLM" in name else {}))
    assert isinstance(ours.model, type(plain)) and "exog" not in vars(ours.model)
    assert list(ours.params.index) == ["Intercept", "x", "z"]
    shared = [
        "params",
        "bse",
        "df_resid",
        "df_model",
        "rsquared",
        "fvalue",
        "deviance",
        "pearson_chi2",
        "prsquared",
        "llr",
    ]
    for attribute in filter(lambda attribute: hasattr(theirs, attribute), shared):
        assert np.asarray(getattr(ours, attribute)) == pytest.approx(np.asarray(getattr(theirs, attribute)), rel=1e-5)
    assert name.split()[0] in str(ours.summary())
    assert np.asarray(ours.predict([[1, 0.5, 30]])) == pytest.approx(np.asarray(theirs.predict([[1, 0.5, 30]])))
    if "Logit" in name:
        assert ours.get_margeff().margeff == pytest.approx(theirs.get_margeff().margeff, rel=1e-5)
    if name in ("OLS", "Logit"):
        assert ours.t_test("x = 2 * z").pvalue == pytest.approx(theirs.t_test("x = 2 * z").pvalue, rel=1e-5)
        assert ours.get_influence().cooks_distance[0] == pytest.approx(
            theirs.get_influence().cooks_distance[0], rel=1e-5
        )


def test_a_redundant_column_is_left_out_and_named():
    results = ll.fit(DATA.assign(twice=2 * DATA.x), "y ~ x + twice + z").results
    assert list(results.params.index) == ["Intercept", "x", "z"] and "left out: 'twice'" in str(results.summary())


@pytest.mark.parametrize("options", [{"model": "poisson"}, {"cov": "HC3"}, {"cluster": "g"}], ids=str)
def test_the_results_have_no_error_where_the_table_has_none(options):
    frame = DATA.assign(g=DATA.g.mask(DATA.index == DATA["count"].idxmin(), "lone"))
    fit = ll.fit(frame, "count ~ x + g", **options)
    with warnings.catch_warnings(action="error"):
        assert "nan" in str(fit.results.summary())
    assert list(fit.results.bse.isna()) == list(fit.coefficients["std_error"].isna())
    assert np.isnan(fit.results.t_test(np.eye(5)[4]).pvalue) and np.isfinite(fit.results.t_test("x").pvalue)


def test_a_fit_can_be_sent_to_another_process():
    fit = ll.fit(DATA, "event ~ x + g", "logistic")
    fit.joint_tests()
    assert len(pickle.dumps(fit)) > 1000


def test_statsmodels_can_derive_robust_results_from_ours():
    theirs = sm.OLS(DATA.y, sm.add_constant(DATA[["x", "z"]])).fit(cov_type="HC3")
    assert ll.fit(DATA, "y ~ x + z").results.get_robustcov_results("HC3").bse == pytest.approx(theirs.bse.to_numpy())


def test_cooks_distance_does_not_depend_on_the_kind_of_errors():
    theirs = sm.Logit(DATA.event, sm.add_constant(DATA[["x", "z"]])).fit(disp=False).get_influence()
    ours = ll.fit(DATA, "event ~ x + z", model="logistic", cov="HC3").results
    assert ours.get_influence().cooks_distance[0] == pytest.approx(theirs.cooks_distance[0], rel=1e-5)
    assert np.isnan(ours.llr_pvalue)
    firth = ll.fit(DATA, "event ~ x + z", model="logistic", method="firth")
    assert np.asarray(firth.results.get_influence().cooks_distance[0]) == pytest.approx(firth.rows["cooks_distance"])


def test_the_null_deviance_without_an_intercept_is_measured_from_zero_as_in_r():
    theirs = sm.families.Poisson().deviance(DATA["count"].to_numpy(), np.ones(len(DATA)))
    assert ll.fit(DATA, "count ~ x - 1", model="poisson").results.null_deviance == pytest.approx(theirs)


def test_a_link_that_could_leave_the_range_raises_no_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        fit = ll.fit(DATA, "amount ~ x", model="gamma", link="inverse")
        assert fit.results.bse.to_numpy() == pytest.approx(fit.coefficients["std_error"].to_numpy())
