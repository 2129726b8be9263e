import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import linearlab as ll
from linearlab.inference import profile_likelihood as profile
from linearlab.solvers import firth


def is_flagged(fit):
    return any(finding.code == "separation" for finding in fit.findings)


def is_separable(matrix, y):
    """Konis's linear programme, on all the rows."""
    signed = matrix * np.where(y, 1, -1)[:, None]
    return -optimize.linprog(-signed.sum(axis=0), A_ub=-signed, b_ub=np.zeros(len(y)), bounds=(-1, 1)).fun > 1e-6


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_separation_is_found_exactly_when_it_exists(link):
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(60):
        rows = rng.integers(12, 40)
        frame = pd.DataFrame(
            {"a": rng.normal(size=rows).round(1), "b": 1.0 * (rng.random(rows) < 0.3), "c": rng.integers(0, 3, rows)}
        )
        y = rng.logistic(size=rows) < rng.choice([1, 5]) * frame.a + frame.b
        verdicts.append(is_separable(np.column_stack([np.ones(rows), frame]), y))
        assert is_flagged(ll.fit(frame.assign(y=y), "y ~ .", model="logistic", link=link)) == verdicts[-1]
    assert 10 < sum(verdicts) < 50


def penalised_log_likelihood(matrix, y, beta):
    p = special.expit(matrix @ beta)
    return stats.bernoulli.logpmf(y, p).sum() + np.linalg.slogdet(matrix.T @ (matrix * (p * (1 - p))[:, None]))[1] / 2


def test_firths_intervals_and_tests_follow_the_profile():
    frame = pd.DataFrame({"x": [0] * 12 + [1] * 5, "y": [0, 1, 0] * 4 + [1] * 5})
    table, matrix = ll.fit(frame, "y ~ x", model="logistic").coefficients, np.column_stack([np.ones(17), frame.x])

    def fall(slope):
        best = optimize.minimize_scalar(
            lambda a: -penalised_log_likelihood(matrix, frame.y, [a, slope]), bounds=(-12, 5)
        )
        return 2 * (penalised_log_likelihood(matrix, frame.y, table["estimate"]) + best.fun)

    row = table.loc["x"]
    assert row["estimate"] == pytest.approx(np.log(5.5 / 0.5 * 8.5 / 4.5))  # Half is added to each cell.
    assert [fall(row["conf_low"]), fall(row["conf_high"])] == pytest.approx([stats.chi2.ppf(0.95, 1)] * 2, rel=1e-4)
    assert row["p_value"] == pytest.approx(stats.chi2.sf(fall(0), 1), rel=1e-4)


def test_robust_errors_do_not_make_a_separated_term_look_certain():
    frame = pd.DataFrame({"x": [0] * 8 + [1] * 4, "y": [0, 1] * 4 + [1] * 4})
    plain, robust = (ll.fit(frame, "y ~ x", model="logistic", cov=cov).coefficients for cov in (None, "HC0"))
    assert list(robust.loc["x"]) == pytest.approx(list(plain.loc["x"]))
    assert robust.loc["x", "p_value"] > 0.05


def test_firth_on_many_rows_agrees_with_the_exact_computation(monkeypatch):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {"x": rng.normal(size=20_000), "g": rng.choice(["a", "b", "c", "rare"], 20_000, p=[0.6, 0.39, 0.008, 0.002])}
    )
    frame["y"] = (rng.logistic(size=20_000) < frame.x - 2) & (frame.g != "rare")
    condensed = ll.fit(frame, "y ~ x + g", model="logistic")
    table = condensed.coefficients
    for module in (firth, profile):
        monkeypatch.setattr(module, "FEW_ROWS", np.inf)
    exact = ll.fit(frame, "y ~ x + g", model="logistic").coefficients
    assert "'g[rare]'" in next(finding.message for finding in condensed.findings if finding.code == "separation")
    np.testing.assert_allclose(table[["estimate", "std_error"]], exact[["estimate", "std_error"]], rtol=2e-6)
    ends = ["conf_low", "conf_high"]
    assert ((table[ends] - exact[ends]).abs().max(axis=1) < 0.003 * exact["std_error"]).all()


@pytest.mark.parametrize(
    "options",
    [
        {"model": "poisson"},
        {"model": "negative_binomial"},
        {"model": "poisson", "cov": "HC0"},
        {"model": "logistic", "link": "probit"},
    ],
    ids=str,
)
def test_an_infinite_estimate_leaves_the_others_right(options):
    rng = np.random.default_rng(4)
    frame = pd.DataFrame({"x": rng.normal(size=300), "g": rng.choice(list("abc"), 300)})
    counts = rng.poisson(np.exp(0.5 * frame.x) * rng.gamma(2, 0.5, 300)) * (frame.g != "c")
    frame["y"] = counts > 0 if options["model"] == "logistic" else counts
    fit, rest = ll.fit(frame, "y ~ x + g", **options), ll.fit(frame[frame.g != "c"], "y ~ x + g", **options)
    assert fit.coefficients.loc["g[c]", "estimate"] == -np.inf
    assert fit.coefficients.loc["g[c]"].drop("estimate").isna().all()
    np.testing.assert_allclose(fit.coefficients.drop("g[c]"), rest.coefficients, rtol=1e-4)
    assert fit.predict(frame[frame.g == "c"]).iloc[:, -2].max() < 1e-12
    test = fit.joint_tests().loc["g"]
    if "cov" in options:  # A likelihood ratio is not robust, and g[b] alone cannot clear the term.
        assert test["df"] == 2 and np.isnan(test["p_value"])
    else:
        assert test["df"] == 2 and test["p_value"] < 1e-6


def test_an_empty_reference_level_makes_every_level_infinite():
    frame = pd.DataFrame({"g": list("aaabbbccc"), "y": [0, 0, 0, 1, 2, 3, 4, 4, 7]})
    fit = ll.fit(frame, "y ~ g", model="poisson")
    assert list(fit.coefficients["estimate"]) == [-np.inf, np.inf, np.inf]
    assert list(fit.predict(frame)["prediction"][::3]) == pytest.approx([0, 2, 5])


def test_one_separated_class_leaves_the_other_two_as_a_logistic_fit():
    rng = np.random.default_rng(5)
    x = rng.normal(size=200)
    frame = pd.DataFrame({"x": x, "y": np.where(x > 1, "c", np.where(rng.logistic(size=200) < x, "b", "a"))})
    table = ll.fit(frame, "y ~ x", model="multinomial").coefficients
    pair = ll.fit(frame[frame.y != "c"], "y ~ x", model="logistic", positive="b").coefficients
    np.testing.assert_allclose(table.iloc[:2], pair, rtol=1e-5)
    assert list(table["estimate"].iloc[2:]) == [-np.inf, np.inf]
