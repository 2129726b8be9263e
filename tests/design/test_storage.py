"""However a table stores its columns, the answer is the same and the fit copies little."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pandas.testing import assert_frame_equal

import linearlab as ll
from linearlab.kernel.rows import Rows


def synthetic(rows, columns):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(1, 128, (rows, columns)) * 1.0).add_prefix("x")
    return frame.assign(y=1.0 * (rng.logistic(size=rows) < (frame.x0 - frame.x1) / 60))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "float32", "float16", "Int16", ">f8", "double[pyarrow]"])
@pytest.mark.parametrize("model", ["linear", "logistic"])
def test_narrow_types_give_the_answer_of_floats(dtype, model):
    frame, formula = synthetic(500, 4), "y ~ x0 + x0^2 + x0:x1 + log(x2)"
    wide, narrow = (ll.fit(data, formula, model=model, weights="x3") for data in (frame, frame.astype(dtype)))
    assert_frame_equal(narrow.coefficients, wide.coefficients, check_exact=True)
    assert_frame_equal(narrow.marginal_effects(), wide.marginal_effects(), check_exact=True)
    assert_frame_equal(narrow.predict(frame.astype(dtype), True), wide.predict(frame, True), check_exact=True)


ARRANGEMENTS = {
    "by column": lambda frame: frame.copy(),
    "by row": lambda frame: pd.DataFrame(np.ascontiguousarray(frame), columns=frame.columns, copy=False),
    "backwards": lambda frame: pd.DataFrame(frame.to_numpy()[:, ::-1].copy(), None, frame.columns[::-1], copy=False),
    "every other row": lambda frame: frame.loc[frame.index.repeat(2)].copy()[::2],
    "apart": lambda frame: pd.DataFrame({name: frame[name].to_numpy().copy() for name in frame}, copy=False),
}


@pytest.mark.parametrize("arranged", ARRANGEMENTS.values(), ids=ARRANGEMENTS)
@pytest.mark.parametrize("model", ["linear", "logistic"])
def test_every_arrangement_in_memory_gives_statsmodels_answer(arranged, model):
    frame, names = synthetic(60_000, 12), [f"x{j}" for j in (0, 1, 2, 3, 4, 6, 8, 9, 10, 11)]
    columns = sm.add_constant(frame[names])
    plain = sm.OLS(frame.y, columns).fit() if model == "linear" else sm.Logit(frame.y, columns).fit(disp=False)
    fit = ll.fit(arranged(frame), "y ~ " + " + ".join(names), model=model)
    assert fit.coefficients["estimate"].to_numpy() == pytest.approx(plain.params.to_numpy(), rel=1e-7)
    assert fit.coefficients["std_error"].to_numpy() == pytest.approx(plain.bse.to_numpy(), rel=1e-6)

    frame.loc[[3, 50_000], "x2"] = np.nan, np.inf
    scored = fit.predict(arranged(frame))
    expected = plain.predict(columns).mask(frame.index.isin([3, 50_000])).to_numpy()
    means = scored["prediction" if model == "linear" else "probability"].to_numpy()
    assert means == pytest.approx(expected, abs=1e-10, nan_ok=True)
    assert scored["note"].iloc[[2, 3, 50_000]].tolist() == ["", "'x2' is missing.", "'x2' is infinite."]


@pytest.mark.parametrize("arranged", ARRANGEMENTS.values(), ids=ARRANGEMENTS)
def test_a_column_far_from_zero_costs_predictions_no_digits(arranged):
    near = synthetic(300, 6)
    far = arranged(near.assign(x1=near.x1 + 2.0**40))
    expected = sm.OLS(near.y, sm.add_constant(near.drop(columns="y"))).fit().fittedvalues.to_numpy()
    assert ll.fit(far, "y ~ .").predict(far)["prediction"].to_numpy() == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("rows", [300, 50_000])
def test_rows_with_gaps_give_the_answer_without_them(rows):
    frame = synthetic(rows, 3)
    frame.loc[::7, "x1"] = np.nan
    gappy, whole = (ll.fit(data, "y ~ spline(x0, 3) + x1 + x2", model="logistic") for data in (frame, frame.dropna()))
    assert_frame_equal(gappy.coefficients, whole.coefficients, check_exact=True)
    assert gappy.rows.to_numpy() == pytest.approx(whole.rows.to_numpy())


def test_large_single_precision_numbers_are_not_taken_for_gaps():
    frame = synthetic(100, 2).astype("float32") * np.float32(1e30)
    assert ll.fit(frame, "y ~ .").findings == ()
    frame.loc[3, "x0"] = np.inf
    with pytest.raises(ll.InputError, match="'x0' is infinite or too large in 1 row, first in row 4"):
        ll.fit(frame, "y ~ .")


@pytest.mark.parametrize(
    "stored",
    [
        lambda frame: frame.astype("float32"),
        lambda frame: frame.assign(x2=frame.x2.mask(frame.x3 == 5)),
        lambda frame: frame.astype("double[pyarrow]"),
    ],
    ids=["single precision", "gaps", "Arrow"],
)
def test_a_fit_needs_less_memory_than_one_and_a_half_times_its_columns(stored, monkeypatch):
    monkeypatch.setattr("linearlab.design.layout._BLOCK_CELLS", 2**16)  # Each core has a block, whatever the table.
    frame = stored(synthetic(400_000, 30))
    ll.fit(frame[:100], "y ~ x0", model="logistic")
    tracemalloc.start()
    fit = ll.fit(frame, "y ~ .", model="logistic")
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert fit.coefficients["estimate"]["x0"] == pytest.approx(1 / 60, rel=0.03)
    assert peak < 1.5 * frame.memory_usage().sum()
    assert kept < 0.1 * frame.memory_usage().sum()


def test_small_factors_cost_their_codes_and_not_their_dummies(monkeypatch):
    monkeypatch.setattr("linearlab.design.layout._BLOCK_CELLS", 2**16)
    monkeypatch.setattr("linearlab.design.passes._LITTLE_MEMORY", 2**22)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"g{j}": pd.Categorical(rng.integers(6, size=400_000)) for j in range(20)})
    frame["y"] = (rng.random(len(frame)) < np.where(frame.g0 == 1, 0.5, 0.2)).astype(int)
    ll.fit(frame[:100], "y ~ g0", model="logistic")
    tracemalloc.start()
    fit = ll.fit(frame, "y ~ .", model="logistic")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.coefficients["estimate"].iloc[1] == pytest.approx(np.log(4), rel=0.03)
    assert peak < 1.5 * frame.memory_usage().sum()


def test_smote_does_not_copy_the_table(monkeypatch):
    monkeypatch.setattr("linearlab.design.layout._BLOCK_CELLS", 2**16)
    monkeypatch.setattr("linearlab.fitting.rebalance._MOST_SYNTHETIC", 20_000)
    frame = synthetic(200_000, 30)
    frame["y"] *= frame.x2 < 4
    ll.fit(frame[:5000], "y ~ x0", model="logistic", rebalance="smote")
    tracemalloc.start()
    ll.fit(frame, "y ~ .", model="logistic", rebalance="smote")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * frame.memory_usage().sum()


@pytest.mark.parametrize("index", [slice(2, 6), slice(5, 9), slice(8, 99), slice(None), np.array([9, 0, 7, 6, 9, 3])])
def test_rows_followed_by_others_read_as_one_table(index):
    x = np.arange(10.0)
    early, late = (Rows({"x": x[part]}, {}, -x[part], np.ones(10)[part]) for part in (slice(7), slice(7, None)))
    whole = early.followed_by(late)
    assert list(whole.numbers["x"]) == list(x)
    assert list(whole.take(index).numbers["x"]) == list(-whole.take(index).y) == list(x[index])


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "float32"])
def test_plain_columns_of_narrow_types_are_scored_in_double_precision(dtype):
    frame = synthetic(500, 6)
    narrow = frame.astype(dtype).copy()
    expected = sm.OLS(frame.y, sm.add_constant(frame.drop(columns="y"))).fit().fittedvalues.to_numpy()
    assert ll.fit(narrow, "y ~ .").predict(narrow)["prediction"].to_numpy() == pytest.approx(expected, abs=1e-13)


def test_a_table_too_large_to_copy_gives_statsmodels_answer_in_little_memory(monkeypatch):
    monkeypatch.setattr("linearlab.design.layout._BLOCK_CELLS", 2**16)
    monkeypatch.setattr("linearlab.design.passes._MUCH_MEMORY", 2**23)
    frame = synthetic(400_000, 30)
    plain = sm.Logit(frame.y, sm.add_constant(frame.drop(columns="y"))).fit(disp=False)
    ll.fit(frame[:100], "y ~ x0", model="logistic")
    tracemalloc.start()
    table = ll.fit(frame, "y ~ .", model="logistic").coefficients
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table["estimate"].to_numpy() == pytest.approx(plain.params.to_numpy(), rel=1e-7)
    assert table["std_error"].to_numpy() == pytest.approx(plain.bse.to_numpy(), rel=1e-6)
    assert peak < 0.35 * frame.memory_usage().sum()
