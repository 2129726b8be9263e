"""Which rows, levels and event a request ends up with, and what is refused."""

import numpy as np
import pandas as pd
import pytest

import linearlab as ll


@pytest.fixture
def frame():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(
        {"x": rng.normal(size=200), "g": rng.choice(["lo", "mid", "hi"], 200), "t": rng.uniform(1, 2, 200)}
    )
    return frame.assign(y=frame.x + rng.normal(size=200), k=rng.poisson(frame.t), sick=rng.random(200) < 0.7)


def message_of(fit, code):
    (finding,) = (finding for finding in fit.findings if finding.code == code)
    return finding.message


@pytest.mark.parametrize(
    "common, rare, event", [("Yes", "No", "Yes"), (1, 0, 1), ("well", "ill", "ill"), (True, False, True)]
)
def test_the_event_is_affirmative_or_else_rare(frame, common, rare, event):
    fit = ll.fit(frame.assign(sick=frame.sick.map({True: common, False: rare})), "sick ~ 1", model="logistic")
    share = frame.sick.mean() if event == common else 1 - frame.sick.mean()
    assert fit.predict(frame)["probability"].iloc[0] == pytest.approx(share)
    assert f"'{event}'" in message_of(fit, "event")


def test_a_named_event_stands_against_all_other_classes(frame):
    fit = ll.fit(frame, "g ~ 1", model="logistic", positive="MID")
    assert fit.predict(frame)["probability"].iloc[0] == pytest.approx((frame.g == "mid").mean())
    assert ll.fit(frame, "g ~ x", model="logistic").spec.model == "multinomial"


def test_reference_levels(frame):
    ordered = frame.assign(g=pd.Categorical(frame.g, ["unused", "lo", "mid", "hi"]))
    assert list(ll.fit(frame, "y ~ g").coefficients.index) == ["Intercept", "g[lo]", "g[mid]"]
    assert list(ll.fit(ordered, "y ~ g").coefficients.index) == ["Intercept", "g[mid]", "g[hi]"]
    table = ll.fit(frame, "y ~ g", reference={"g": "mid"}).coefficients
    assert table.loc["Intercept", "estimate"] == pytest.approx(frame.y[frame.g == "mid"].mean())


def test_lost_rows_are_counted_by_cause(frame):
    frame.loc[:9, "x"], frame.loc[5:11, "g"], frame.loc[20:22, "t"] = np.nan, None, 0
    fit = ll.fit(frame, "k ~ x + g", model="poisson", exposure="t")
    assert fit.statistics["n"] == 185
    assert message_of(fit, "rows_dropped") == (
        "15 of 200 rows are left out: 'x' is missing in 10; 'g' is missing in 7; the exposure column 't' is zero in 3."
    )


def test_fill_and_flag_equals_doing_it_by_hand(frame):
    frame.loc[:19, "x"], frame.loc[10:39, "g"] = np.nan, None
    by_hand = frame.assign(x=frame.x.fillna(frame.x.median()), gap=frame.x.isna() * 1.0, g=frame.g.fillna("zzz"))
    fit, expected = ll.fit(frame, "y ~ x + g", missing="fill"), ll.fit(by_hand, "y ~ x + g + gap")
    assert list(fit.coefficients.index[-2:]) == ["g[(missing)]", "missing(x)"]
    assert fit.coefficients.to_numpy() == pytest.approx(expected.coefficients.to_numpy())
    assert fit.predict(frame)["prediction"].to_numpy() == pytest.approx(expected.predict(by_hand)["prediction"])


def test_the_dot_skips_roles_and_ids(frame):
    ids = [f"policy-{number}" for number in range(200)]
    fit = ll.fit(frame[["k", "x", "t"]].assign(id=ids), "k ~ .", model="poisson", exposure="t")
    assert list(fit.coefficients.index) == ["Intercept", "x"]
    assert "'id'" in message_of(fit, "columns_skipped")


def test_dates_count_days(frame):
    dated = frame.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.x, unit="D"))
    assert ll.fit(dated, "y ~ day").coefficients.loc["day", "estimate"] == pytest.approx(
        np.polyfit(frame.x, frame.y, 1)[0]
    )


def test_names_that_look_like_labels_stay_distinct(frame):
    named = frame[["y", "x", "t", "k"]].rename(columns={"k": "Intercept"}).assign(**{"x:t": frame.x**2})
    assert ll.fit(named, "y ~ . + x:t").coefficients.index.is_unique


def test_editing_the_frame_afterwards_does_not_reach_the_fit(frame):
    expected, fit = ll.fit(frame.copy(), "y ~ x").rows, ll.fit(frame, "y ~ x")
    frame.loc[:, "x"] = 0.0
    pd.testing.assert_frame_equal(fit.rows, expected)


@pytest.mark.parametrize(
    "formula, options, cause",
    [
        ("y ~ log(x)", {}, "undefined in"),
        ("log(y) ~ x", {}, "zero or negative"),
        ("y ~ log(g)", {}, "holds labels"),
        ("g ~ x", {}, "needs numbers"),
        ("y ~ x", {"model": "logistic"}, "not a set of classes"),
        ("y ~ x", {"model": "tweedie", "power": 1.5}, "negative"),
        ("k ~ x", {"model": "gamma"}, "zero or negative"),
        ("k ~ x", {"model": "binomial", "trials": "t"}, "larger than"),
        ("y ~ t", {"weights": "x"}, "negative"),
        ("y ~ x", {"frequency": "t"}, "fractions"),
        ("y ~ x", {"weights": "tt"}, "Did you mean 't'"),
        ("y ~ g", {"reference": {"g": "low"}}, "Did you mean 'lo'"),
        ("y ~ spline(sick, 3)", {}, "holds labels"),
        ("y ~ C(x)", {}, "too few"),
        ("y ~ x", {"model": "poison"}, "'poisson'"),
        ("y ~ x", {"wieghts": "t"}, "Did you mean 'weights'"),
        ("y ~ x", {"exposure": "t"}, "log link"),
    ],
)
def test_a_request_that_cannot_be_met_names_the_cause(frame, formula, options, cause):
    with pytest.raises(ll.InputError, match=cause):
        ll.fit(frame, formula, **options)


def test_unusable_values_are_refused_by_column(frame):
    with pytest.raises(ll.InputError, match=r"'x' is infinite .* row 3"):
        ll.fit(frame.assign(x=frame.x.mask(frame.index == 2, np.inf)), "y ~ x")
    with pytest.raises(ll.InputError, match="'x' is missing in 200"):
        ll.fit(frame.assign(x=np.nan), "y ~ x")
    with pytest.raises(ll.InputError, match="limit of 2,000"):
        ll.fit(pd.DataFrame({"y": np.arange(9000.0), "g": (np.arange(9000) % 3000).astype(str)}), "y ~ g")
    with pytest.raises(ll.InputError, match="limit of 5,000"):
        ll.fit(frame, "y ~ C(x)*C(t)")


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ ."])
def test_numbers_with_a_stray_word_do_not_become_categories(frame, formula):
    spoilt = frame.assign(x=frame.x.round(2).astype(object).mask(frame.index == 150, "?"))
    with pytest.raises(ll.InputError, match=r"'x' holds numbers as text, with '\?' among them"):
        ll.fit(spoilt, formula)
    assert "x[?]" in ll.fit(spoilt, "y ~ C(x)", method="ridge", penalty=1).coefficients.index


def test_codes_kept_as_text_are_categories(frame):
    coded = frame.assign(area=[f"{row % 25:03}" for row in frame.index])
    assert len(ll.fit(coded, "y ~ area").coefficients) == 25


@pytest.mark.parametrize("decimals", [4, 6])
@pytest.mark.parametrize("response, model", [("y", "linear"), ("sick", "logistic")])
def test_a_rounded_total_is_named(frame, response, model, decimals):
    fit = ll.fit(frame.assign(total=(frame.x + frame.t).round(decimals)), f"{response} ~ x + t + total", model=model)
    assert message_of(fit, "nearly_aliased").startswith("'total'")


def test_powers_are_not_called_redundant(frame):
    assert not ll.fit(frame.assign(t=frame.t + 2000), "y ~ t + t^2").findings


def test_many_causes_of_lost_rows_are_cut_short(frame):
    gappy = {f"v{row}": np.sin(frame.x * (row + 1)).mask(frame.index == row) for row in range(11)}
    fit = ll.fit(frame[["y"]].assign(**gappy), "y ~ .")
    assert message_of(fit, "rows_dropped").endswith("and 3 other causes, each in at most 1.")
    assert len(fit.problem.lost) == 11


def test_an_intercept_alone_explains_nothing(frame):
    assert {ll.fit(frame[:rows], "y ~ 1").statistics["r_squared"] for rows in range(190, 200)} == {0}


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda frame: ll.fit(frame, "y ~ x", weights=frame.t), "one column's name"),
        (lambda frame: ll.fit(frame, None), "formula is missing"),
        (lambda frame: ll.compare([]), "list of them"),
        (lambda frame: ll.compare(ll.fit(frame, "y ~ x")), "list of them"),
        (lambda frame: ll.load_model(frame), "path or bytes"),
        (lambda frame: ll.threshold_curve(frame.sick, frame.x).at("high"), "Give a number"),
        (lambda frame: ll.certify_threshold(frame.sick, frame.x, precision="90%"), "Give a share"),
    ],
)
def test_an_argument_of_the_wrong_type_is_explained(frame, call, message):
    with pytest.raises(ll.InputError, match=message):
        call(frame)


def test_arrow_types_fit_like_numpy_types(frame):
    arrow = ll.fit(frame.convert_dtypes(dtype_backend="pyarrow"), "sick ~ x + g + k", model="logistic")
    pd.testing.assert_frame_equal(arrow.coefficients, ll.fit(frame, "sick ~ x + g + k", model="logistic").coefficients)


@pytest.mark.parametrize("dtype", ["Int64", "int64[pyarrow]"])
def test_long_ids_with_a_gap_stay_distinct(frame, dtype):
    ids = pd.Series(2**60 + frame.index % 20).astype(dtype).mask(frame.index == 0)
    assert ll.fit(frame.assign(site=ids), "y ~ x", cluster="site").statistics["clusters"] == 20


def test_a_fit_with_no_scatter_says_so(frame):
    assert "exactly" in message_of(ll.fit(frame.assign(y=0.1), "y ~ x"), "exact_fit")
    assert "exactly" in message_of(ll.fit(frame.assign(y=np.exp(frame.x)), "y ~ x + t", model="gamma"), "exact_fit")
