"""However a table stores its columns, the answer is the same and the fit copies little."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import linearlab as ll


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
    [lambda frame: frame.astype("float32"), lambda frame: frame.assign(x2=frame.x2.mask(frame.x3 == 5))],
    ids=["single precision", "gaps"],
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
