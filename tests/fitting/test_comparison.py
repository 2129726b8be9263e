import numpy as np
import pandas as pd
import pytest
from scipy import stats

import linearlab as ll
from linearlab.comparison.fits import compare, compare_families
from linearlab.design.folds import make_folds
from linearlab.fitting import proposals
from linearlab.preparation import as_table
from linearlab.validation.refits import cross_validated, held_out_means


@pytest.fixture
def frame():
    rng = np.random.default_rng(8)
    frame = pd.DataFrame({"x": rng.normal(size=400), "z": rng.normal(size=400)})
    return frame.assign(
        y=np.exp(rng.normal(frame.x / 2, 0.5)),
        k=rng.poisson(rng.gamma(1, np.exp(frame.x / 2 + 1))),
        event=rng.logistic(size=400) < frame.x,
    )


def test_fits_are_compared_on_the_rows_that_they_share(frame):
    frame.loc[:39, "z"] = np.nan
    table = compare([ll.fit(frame, "y ~ x"), ll.fit(frame, "y ~ x + z")])
    assert list(table["n"]) == [360, 360]
    assert table.loc[0, "aic"] == pytest.approx(ll.fit(frame.dropna(), "y ~ x").statistics["aic"])
    assert table.loc[1, "p_value"] == pytest.approx(ll.fit(frame, "y ~ x + z").coefficients.loc["z", "p_value"])


def test_different_responses_are_not_compared(frame):
    with pytest.raises(ll.InputError, match="same table, response"):
        compare([ll.fit(frame, "y ~ x"), ll.fit(frame, "k ~ x")])


def test_the_aic_of_log_y_is_that_of_a_lognormal(frame):
    logged = ll.fit(frame, "log(y) ~ x")
    density = stats.lognorm(logged.rows["residual"].std(ddof=0), scale=np.exp(logged.rows["fitted"]))
    table = compare([ll.fit(frame, "y ~ x"), logged])
    assert table.loc[1, "aic"] == pytest.approx(6 - 2 * density.logpdf(frame.y).sum())
    assert "test" not in table


def test_families_are_ranked_only_against_their_own_kind(frame):
    table = compare_families(ll.fit(frame, "k ~ x", model="poisson"))
    assert table["aic"].dropna().sort_values().index.tolist() == ["negative_binomial", "poisson"]
    assert table["rmse"].notna().all()


@pytest.mark.parametrize("formula", ["event ~ x + z", "event ~ spline(x, 3)"])
def test_held_out_predictions_are_those_of_separate_fits(frame, formula):
    fit = ll.fit(frame, formula, model="logistic")
    means, held = cross_validated(fit)[1][0], make_folds(fit.problem.rows).number == 2
    separate = ll.fit(frame[~held], formula, model="logistic", positive=True).predict(frame[held])
    assert means[held] == pytest.approx(separate["probability"].to_numpy(), abs=1e-4)


def test_a_proposal_avoids_ids_text_constants_gaps_and_repeats(frame):
    table = as_table(
        frame.assign(
            customer_id=np.arange(400) + 1,
            remark=[f"called about order {number}" for number in range(400)],
            flat=1,
            sparse=frame.z.mask(frame.index > 50) ** 2,
            double=2 * frame.x,
        )
    )
    columns = proposals.sketches(table)
    assert proposals.likely_response(columns, ["two_classes"]) == "event"
    assert proposals.likely_predictors(table, columns, "event").predictors == ["x", "z", "y", "k"]


def test_a_proposal_skips_a_rounded_total_and_allows_for_many_classes(frame):
    table = as_table(frame[["x", "z", "event"]].assign(total=(frame.x + frame.z).round(3)))
    assert proposals.likely_predictors(table, proposals.sketches(table), "event").predictors == ["x", "z"]
    table = as_table(frame[:100].assign(kind=list("abcdefghij") * 10))
    assert proposals.likely_predictors(table, proposals.sketches(table), "kind").predictors == ["x", "z"]


@pytest.mark.parametrize("spread", [1, 1e9], ids=["overdispersed", "not"])
def test_folds_that_start_from_the_whole_negative_binomial_end_where_fresh_ones_do(frame, spread):
    rng = np.random.default_rng(1)
    counts = rng.poisson(rng.gamma(spread, np.exp(frame.x / 2 + 1) / spread))
    fit = ll.fit(frame.assign(k=counts), "k ~ x + z", model="negative_binomial")
    fresh = held_out_means(fit.problem, make_folds(fit.problem.rows), None)
    assert cross_validated(fit)[1] == pytest.approx(fresh, rel=3e-4)
