"""A Dask DataFrame gives the fit that its rows give in memory."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import linearlab as ll

TERMS = "x + log(z) + region + x:plan"
MODELS = [
    ("level", {"weights": "years", "frequency": "copies", "cov": "HC3"}),
    ("log(cost)", {"cluster": "broker", "reference": {"region": "c"}}),
    ("fraud", {"model": "logistic", "weights": "years", "cov": "HC1"}),
    ("fraud", {"model": "logistic", "method": "firth"}),
    ("grade", {"model": "binomial", "positive": "top", "link": "probit", "cluster": "region"}),
    ("hits", {"model": "quasibinomial", "trials": "tries"}),
    ("claims", {"model": "poisson", "exposure": "years", "frequency": "copies", "cov": "HC2"}),
    ("claims", {"model": "negative_binomial", "exposure": "years"}),
    ("cost", {"model": "gamma", "weights": "tries"}),
    ("cost", {"model": "inverse_gaussian"}),
    ("claims", {"model": "tweedie", "power": 1.5, "offset": "x"}),
    ("grade", {"model": "multinomial", "cov": "HC0"}),
    ("grade", {"model": "lda", "frequency": "copies"}),
    ("fraud", {"model": "lda", "priors": "equal"}),
]


@pytest.fixture
def compare(cut, assert_same_fit):
    def both(frame, formula, *shares, **options):
        found, expected = ll.fit(cut(frame, *shares), formula, **options), ll.fit(frame, formula, **options)
        assert_same_fit(found, expected)
        assert [f for f in found.findings if f.code != "no_curve"] == list(expected.findings)
        return found, expected

    return both


@pytest.mark.parametrize(("response", "options"), MODELS, ids=lambda value: str(value)[:40])
def test_every_model(claims, compare, response, options):
    found, expected = compare(claims, f"{response} ~ {TERMS}", **options)
    numbers = [fit.predict(claims).select_dtypes(float) for fit in (found, expected)]
    pd.testing.assert_frame_equal(*numbers, rtol=1e-6)


def test_more_rows_than_the_sample_take_six_passes_or_so(many_claims, compare, capsys):
    found, expected = compare(many_claims, f"fraud ~ {TERMS}", np.linspace(0, 1, 6), model="logistic")
    assert "Pass 4 over the data" in (shown := capsys.readouterr().err) and "Pass 8" not in shown
    # The sample has too many events, which must not show in what the model says of its training data.
    assert found.model.training.numbers["x"].mean == pytest.approx(many_claims.x.mean(), abs=0.03)
    pd.testing.assert_frame_equal(found.marginal_effects(), expected.marginal_effects(), rtol=1e-5, atol=1e-6)


def test_a_link_that_converges_slowly_from_the_sample(many_claims, cut):
    found, expected = (
        ll.fit(data, "cost ~ x + region", "inverse_gaussian") for data in (cut(many_claims), many_claims)
    )
    columns = ["estimate", "std_error"]
    pd.testing.assert_frame_equal(found.coefficients[columns], expected.coefficients[columns], rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize(("order", "count"), [("level", 66), ("plan", 7), ("broker", 3)])
def test_any_partitioning_and_order(claims, compare, order, count):
    shares = np.sort(np.random.default_rng(count).random(count))
    compare(claims.sort_values(order), "level ~ x + region*plan", shares, cluster="broker")


def test_a_class_that_most_partitions_lack(claims, compare):
    found, _ = compare(claims.sort_values("grade"), "grade ~ x", (0.1, 0.2, 0.9), model="logistic")
    assert found.spec.model == "multinomial"


@pytest.mark.parametrize("missing", ["drop", "fill"])
def test_gaps_and_splines(claims, compare, missing):
    frame = claims.assign(
        x=claims.x.mask(claims.index < 200),
        plan=claims.plan.mask(claims.index > 1000),
        level=claims.level.mask(claims.index % 50 == 0),
        flag=(claims.tries > 3).astype("boolean").mask(claims.index == 700),
        mostly_zero=claims.cost.where(claims.hits > 2, 0),
    )
    formula = "level ~ x + spline(z, 4) + spline(mostly_zero, 3) + plan + flag"
    found, expected = compare(frame, formula, missing=missing, frequency="copies")
    assert found.equation.encoding.knots == expected.equation.encoding.knots


def test_knots_and_fills_are_exact_beyond_the_sample(many_claims, cut):
    frame = many_claims.assign(x=many_claims.x.mask(many_claims.index % 7 == 0))
    encoding = ll.fit(cut(frame), "level ~ x + spline(z, 4)", missing="fill").equation.encoding
    assert encoding.fills["x"] == pytest.approx(frame.x.median(), rel=1e-14)
    assert encoding.knots["spline(z, 4)"] == pytest.approx(
        frame.z.quantile([0, 0.25, 0.5, 0.75, 1]).tolist(), rel=1e-14
    )


def test_aliased_columns(claims, compare):
    found, _ = compare(claims.assign(both=claims.x - 2 * claims.z, one=1.0), "cost ~ x + z + both + one", model="gamma")
    assert found.coefficients.estimate.isna().tolist() == [False, False, False, True, True]


@pytest.mark.parametrize("model", ["logistic", "poisson"])
def test_separation(claims, compare, model):
    frame = claims.assign(y=((claims.fraud == "fraud") & (claims.region != "a")).astype(int))
    found, _ = compare(frame, "y ~ x + region", (0.5,), model=model, reference={"region": "b"})
    assert "separation" in {finding.code for finding in found.findings}


def test_separation_of_too_many_rows_is_refused(many_claims, cut, monkeypatch):
    monkeypatch.setattr("linearlab.distributed.partitioned_rows._MOST_GATHERED_ROWS", 0)
    frame = many_claims[:30_000].assign(y=lambda rows: rows.x > 0)
    with pytest.raises(ll.InputError, match="Firth's method for that does not distribute"):
        ll.fit(cut(frame, []), "y ~ x", model="logistic")


def test_shares_that_only_the_last_partition_shows(claims, compare):
    frame = claims.assign(share=claims.hits / claims.tries).sort_values("share", key=lambda share: share % 1)
    found, _ = compare(frame, "share ~ x", (0.1, 0.2), model="binomial", weights="tries")
    assert not found.model.response.classes
    compare(frame, "share ~ x", (0.1, 0.2), model="binomial", trials="tries")


def test_the_order_of_categories(claims, compare, cut, assert_same_fit):
    ordered = pd.Categorical(claims.region, list("zihgfedcba"))
    found, _ = compare(claims.assign(region=ordered), "level ~ region")
    assert found.coefficients.index[1] == "region[h]"
    unknown = cut(claims).astype({"region": "category"})
    assert_same_fit(ll.fit(unknown, "level ~ region"), ll.fit(claims, "level ~ region"))


def test_a_dot_leaves_out_ids_and_keeps_labels_that_look_like_ids_at_first(claims, compare):
    frame = claims[["level", "x", "grade"]].assign(policy=[f"P{n}" for n in claims.index])
    frame.loc[:2, "grade"] = ["low", "mid", "top"]
    found, _ = compare(frame, "level ~ .")
    assert list(found.model.columns) == ["x", "grade"]


@pytest.mark.parametrize(
    "options",
    [
        {"method": "ridge"},
        {"method": "lasso"},
        {"method": "lad"},
        {"solver": "sgd"},
        {"rebalance": "smote", "model": "logistic"},
    ],
)
def test_what_does_not_distribute_is_refused_by_name(claims, cut, options):
    option, value = next(iter(options.items()))
    with pytest.raises(ll.InputError, match=f"{option}='{value}' does not distribute"):
        ll.fit(cut(claims), "level ~ x", **options)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("level ~ x", {"model": "poisson"}),
        ("tries ~ x", {"model": "binomial", "trials": "years"}),
        ("level ~ regoin", {}),
        ("level ~ x", {"weights": "yeers"}),
        ("region ~ x", {"model": "logistic", "positive": "q"}),
        ("level ~ empty", {}),
    ],
)
def test_errors_count_all_the_rows(claims, cut, formula, options):
    frame = claims.assign(empty=np.nan)
    with pytest.raises(ll.InputError) as expected:
        ll.fit(frame, formula, **options)
    with pytest.raises(ll.InputError) as found:
        ll.fit(cut(frame), formula, **options)
    assert str(found.value) == str(expected.value)


def test_a_bad_value_is_traced_to_its_partition(claims, cut):
    with pytest.raises(ll.InputError, match=r"In partition 1: 'x' is infinite .* first in row 101"):
        ll.fit(cut(claims.assign(x=claims.x.mask(claims.index == 700, np.inf)), [0.5]), "level ~ x")


def test_what_needs_rows_says_so(claims, cut):
    fit = ll.fit(cut(claims), "level ~ x")
    with pytest.raises(ll.InputError, match="needs the rows in memory"):
        fit.effect_curve("x")
    with pytest.raises(ll.InputError, match="no rows"):
        ll.fit(cut(claims.iloc[:0]), "level ~ x")
    with pytest.raises(ll.InputError, match="Series is not a table"):
        ll.fit(cut(claims).x, "level ~ x")


def test_data_that_changes_between_passes(claims):
    sizes = iter(range(1000, 0, -1))
    shrinking = dd.from_map(lambda _: claims.head(next(sizes)), [0], meta=claims.iloc[:0])
    with pytest.raises(ll.InputError, match="gave other rows"):
        ll.fit(shrinking, "level ~ x")
