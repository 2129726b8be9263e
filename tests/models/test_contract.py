"""What holds for every registered model under each of its options. The data is synthetic."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import linearlab as ll
from linearlab.options import PENALTIES
from linearlab.registry import every_model

ROWS = 600
FORMULA = "{y} ~ {x}*{g} + {x}:{z} + {z} + {h}"
NAMES = {name: name for name in ("y", "x", "g", "z", "h")}


def variants(kind):
    """A model's options, read from what it says of itself."""
    wanted = {
        "cov": {"cov": "HC1" if kind.response == "classes" else "HC3"},
        "cluster": {"cluster": "site"},
        "offset": {"offset": "shift"},
        "trials": {"trials": "tries"},
        "priors": {"priors": "equal"},
        "rebalance": {"rebalance": "weights"} if kind.response == "event" else None,
    }
    yield from [{}, {"weights": "w"}, {"missing": "fill"}]
    yield from (options for name, options in wanted.items() if options and name in kind.options)
    # The elastic net has both penalties, so the GLM families do without its two ends.
    ends = () if kind.page != "glm" else ("ridge", "lasso")
    yield from (
        {"method": method} | ({"penalty": 0.02} if method in PENALTIES else {})
        for method in kind.methods(None)
        if method not in ends
    )
    yield from ({"link": link} for link in kind.links[1:2] if link != "identity")
    if kind.links[0] == "log":
        yield {"exposure": "years"}


CASES = [
    {"model": kind.name} | options | ({"power": 1.4} if "power" in kind.options else {})
    for kind in every_model()
    for options in variants(kind)
]


@pytest.fixture(autouse=True)
def small_blocks_and_samples(monkeypatch):
    sizes = {
        "design.layout._BLOCK_CELLS": 2**9,
        "design.layout._FEWEST_BLOCK_ROWS": 250,
        "design.passes._LITTLE_MEMORY": 2**10,
        "kernel.rows._PREVIEW_ROWS": 32,
        "solvers.start._FEWEST_SAMPLE_ROWS": 100,
        "inference.within_levels._BLOCK_ROWS": 250,
        "inference.contrasts._MOST_AT_ONCE": 7,
    }
    for name, size in sizes.items():
        monkeypatch.setattr(f"linearlab.{name}", size)


def data_for(options):
    rng, traits = np.random.default_rng(0), ll.Spec.of("", **options).traits
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=ROWS),
            "z": rng.normal(size=ROWS),
            "g": rng.choice(["a", "b"], ROWS),
            "h": rng.choice(["p", "q", "r"], ROWS),
            "site": rng.integers(30, size=ROWS),
            "w": rng.uniform(0.5, 2, ROWS),
            "years": rng.uniform(0.3, 2, ROWS),
            "shift": rng.normal(0, 0.1, ROWS),
            "tries": rng.integers(2, 9, ROWS),
            "copies": rng.integers(1, 3, ROWS),
        }
    )
    eta = 0.3 * frame.x + 0.3 * (frame.g == "b") - 0.2 * frame.z
    if traits.response == "classes":
        y = np.array(["u", "v", "w"])[np.argmax(np.array([0 * eta, eta, -eta]) + rng.gumbel(size=(3, ROWS)), axis=0)]
    elif traits.response == "event":
        y = rng.binomial(frame.tries if "trials" in options else 1, expit(eta - 0.5))
    else:
        y = rng.gamma(3, np.exp(eta + 1) / 3)
        y = rng.poisson(y) if traits.support == "nonnegative" else y
    return frame.assign(y=y, z=frame.z.mask(frame.index < 40))


def fitted(frame, options, names=NAMES):
    return ll.fit(frame, FORMULA.format(**names), **options)


def tables(fit, frame, x="x", g="g"):
    found = {
        "coefficients": fit.coefficients,
        "tests": fit.joint_tests(),
        "effects": fit.marginal_effects(),
        "within": fit.effects_within_levels(),
        "predictions": fit.predict(frame, intervals=True).filter(regex="^(prob|conf|pred_)"),
        "statistics": pd.Series(fit.statistics).to_frame(),
    }
    if fit.problem.is_in_memory:
        found["curve"] = fit.effect_curve(x, g).drop(columns="by")
        found["crude"] = ll.crude_coefficients(fit)
        if len(fit.problem.response.classes) <= 2:
            found["experience"] = ll.Diagnosis(fit).by_prediction()
    return {name: table.to_numpy(float) for name, table in found.items()}


def assert_same(found, expected, options, skip=()):
    # A bootstrap's draws follow the rows, and an even group has no one median. Profiles are solved only roughly.
    is_drawn, tolerance = options.get("method") == "lad", 3e-3 if options.get("method") == "firth" else 2e-5
    for name in (
        found.keys() - set(skip) - ({"tests", "predictions", "curve", "experience", "crude"} if is_drawn else set())
    ):
        columns = slice(1) if is_drawn else slice(None)
        np.testing.assert_allclose(
            found[name][:, columns], expected[name][:, columns], tolerance, tolerance / 10, err_msg=name
        )


@pytest.mark.parametrize("options", CASES, ids=lambda options: " ".join(f"{k}={v}" for k, v in options.items()))
def test_the_contract(options, tmp_path):
    frame = data_for(options)
    fit, new = fitted(frame, options), frame[35:45]
    expected = tables(fit, new)

    assert_same(tables(fitted(frame.sample(frac=1, random_state=1), options), new), expected, options)

    spelled = fitted(frame.loc[frame.index.repeat(frame.copies)], options)
    assert_same(tables(fitted(frame, options | {"frequency": "copies"}), new), tables(spelled, new), options)

    # Other names, labels that sort the other way, and other units.
    names = {"y": "`the y`", "x": "Intercept", "g": "`1`", "z": "leverage", "h": "fitted"}
    labels = {"g": {"a": "zz", "b": "yy"}, "h": {"p": "P 1", "q": "Q:2", "r": "R[3]"}}

    def disguised(rows):
        return rows.replace(labels).assign(z=rows.z * 1e6).rename(columns={k: v.strip("`") for k, v in names.items()})

    other = fitted(disguised(frame), options | {"reference": {"1": "zz"}}, names)
    found = tables(other, disguised(new), "Intercept", "1")
    for name in ("coefficients", "effects", "within", "crude"):
        found[name], plain = (np.sort(each[name][:, 2:4], axis=0) for each in (found, expected))
        assert_same({name: found[name]}, {name: plain}, options, skip=[name] * (options.get("method") == "lad"))
    assert_same({name: found[name] for name in ("tests", "predictions", "statistics")}, expected, options)
    assert ll.Diagnosis(other).checks.keys() == ll.Diagnosis(fit).checks.keys()

    if not fit.spec.traits.needs_memory & {*options, *options.values()}:
        with dask.config.set(scheduler="synchronous"):
            assert_same(tables(fitted(dd.from_pandas(frame, npartitions=2), options), new), expected, options)

    fit.save(tmp_path / "model.json")
    pd.testing.assert_frame_equal(ll.load_model(tmp_path / "model.json").predict(frame, True), fit.predict(frame, True))

    if fit.coefficients["std_error"].isna().all():
        with pytest.raises(ll.InputError, match="no statsmodels results"):
            _ = fit.results
    else:
        assert_results_agree(fit)


def assert_results_agree(fit):
    results, table = fit.results, fit.coefficients
    for theirs, ours in {"params": "estimate", "bse": "std_error", "pvalues": "p_value"}.items():
        assert np.ravel(getattr(results, theirs), order="F") == pytest.approx(table[ours].to_numpy(), rel=1e-7)
    assert np.reshape(results.conf_int(), (-1, 2)) == pytest.approx(table[["conf_low", "conf_high"]].to_numpy())
    assert "x:g[b]" in str(results.summary())
    if len(fit.problem.response.classes) > 2:
        probabilities = fit.predict(fit.table).filter(like="probability").dropna()
        assert results.predict() == pytest.approx(probabilities.to_numpy())
        return
    assert fit.joint_tests().loc["x:z", "p_value"] == pytest.approx(table.loc["x:z", "p_value"], rel=2e-3)
    assert results.predict() == pytest.approx(fit.rows["fitted"].to_numpy())
    if fit.spec.method != "lad":
        assert results.get_influence().hat_matrix_diag == pytest.approx(fit.rows["leverage"].to_numpy(), rel=1e-4)
