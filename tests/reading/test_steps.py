"""Derived columns, bands and labels: values, mistakes, and the replay on raw rows. The data is synthetic."""

import runpy
import sqlite3

import dask
import numpy as np
import pandas as pd
import pyreadstat
import pytest

import linearlab as ll
from linearlab import distributed, export
from linearlab.export.methods import methods
from linearlab.scoring import score_file

NAN = np.nan
SMALL = pd.DataFrame(
    {
        "a": [2.5, NAN, -3, 0],
        "b": [1, 1, 0, 0],
        "g": ["x", "y", None, "x"],
        "my date": ["2024-03-31", None, "2023-12-25", "2024-01-01"],
    }
).astype({"my date": "datetime64[us]"})
STEPS = {
    "derived": {
        "bmi": "kg / (cm / 100)^2",
        "band": "cut_counts(age, 3)",
        "risk": "if(bmi >= 27 or smoke == 1, 'raised', 'usual')",
    },
    "labels": {"race": {2: "white", 1: "other", 3: "other"}, "smoke": {0: "no", 1: "yes"}, "risk": {"usual": "low"}},
    "where": "age >= 22",
}
FORMULA = "y ~ bmi + band + risk + race + smoke"


def derived(expression, frame=SMALL):
    return ll.read_table(frame, derived={"new": expression}).frame["new"]


@pytest.fixture(scope="module")
def raw():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"kg": rng.normal(75, 12, 300).round(1), "cm": rng.integers(150, 195, 300), "age": rng.integers(18, 80, 300)}
    )
    return frame.assign(
        race=rng.integers(1, 4, 300), smoke=rng.integers(2, size=300), y=rng.normal(frame.kg / 10).round(3)
    )


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("-2^2 + 2^-1 + 2^3^2 + 0 * A", [508.5, NAN, 508.5, 508.5]),
        ("round(a) + round(2.675, 2)", [5.68, NAN, -0.32, 2.68]),
        ("log(a) + sqrt(b)", [np.log(2.5) + 1, NAN, NAN, NAN]),
        ("a^0", [1, NAN, 1, 1]),
        ("g in ('x', 'y') and g != 'Y'", [1, 0, NAN, 1]),
        ("missing(a) or g is missing", [0, 1, 1, 0]),
        ("if(b, a, missing)", [2.5, NAN, NAN, NAN]),
        ("year(`my date`) * 100 + month(`my date`) + weekday(`my date`) / 10", [202403.7, NAN, 202312.1, 202401.1]),
        ("`my date` + 1 - date('2024-01-01')", [91, NAN, -6, 1]),
        ("`my date` >= '2024-01-01'", [1, NAN, 0, 1]),
    ],
)
def test_values(expression, expected):
    np.testing.assert_allclose(derived(expression), expected)


@pytest.mark.parametrize("seed", range(40))
def test_a_random_expression_gives_what_sqlite_gives(seed):
    rng = np.random.default_rng(seed)
    forms = ["({} + {})", "({} - {})", "({} * {})", "({} / {})", "abs({})", "min({}, {})", "max({}, {})", "({} < {})"]
    forms += ["({} = {})", "({} and {})", "({} or {})", "(not {})", "({} in (1.0, {}))", "({} not in (0.0, 2.0))"]

    def drawn(depth):
        # SQLite divides whole numbers as such, so every part is made a float.
        return (
            f"(1.0 * {rng.choice(forms).format(drawn(depth - 1), drawn(depth - 1))})"
            if depth
            else rng.choice(["p", "q", "2.0"])
        )

    frame, expression = pd.DataFrame(rng.choice([-1, 0, 0.5, 1, 2, NAN], (60, 2)), columns=["p", "q"]), drawn(3)
    with sqlite3.connect(":memory:") as database:
        frame.to_sql("t", database)
        expected = pd.read_sql(f"select {expression} as new from t", database)["new"].astype(float)
    np.testing.assert_allclose(derived(expression, frame), expected)


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("a + bb", r"Did you mean 'b'.*character 5: a \+ ▸bb"),
        ("a +", "ends too soon"),
        ("a.real", "no column 'a.real'"),
        ("open('x')", "no function 'open'"),
        ("g * 2", "'g' holds labels"),
        ("g == 'z'", "no label of 'g' called 'z'"),
        ("g == 'x", "never closed"),
        ("0 < a < 3", "do not chain"),
        ("if(b, 1, 'no')", "both be numbers"),
        ("if(g, 1, 0)", "no condition"),
        ("a == missing", "Write missing"),
        ("cut(a, 3, 1)", "must rise"),
        ("year(a)", "holds no dates"),
        ("(" * 500 + "a" + ")" * 500, "nests too deeply"),
        ("a" + " + a" * 900, "too long"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_pointed_at(expression, cause):
    with pytest.raises(ll.InputError, match=cause):
        derived(expression)


def test_impossible_results_are_counted_unless_a_branch_avoids_them():
    (finding,) = ll.read_table(SMALL, derived={"r": "a / b", "safe": "if(b > 0, a / b, 0)"}).findings
    assert "'r' is missing in 2 rows" in finding.message


def test_bands_are_closed_on_the_left_and_learned_edges_are_saved_as_numbers():
    frame = pd.DataFrame({"x": np.arange(100.0)})
    assert list(derived("cut(x, 5, 20)", frame)[[4, 5, 19, 20]]) == ["<5", "5 to <20", "5 to <20", "≥20"]
    table = ll.read_table(frame, derived={"q": "cut_counts(x^2, 4)", "w": "cut_widths((x), 2)"}, where="x < 80")
    assert list(table.frame.q.value_counts()) == [20] * 4
    assert table.preparation.derived == {"q": "cut(x^2, 400, 1600, 3600)", "w": "cut((x), 39.5)"}


@pytest.mark.parametrize(
    "order",
    [
        ["<25", "25-29", "30-35", ">35", "Unknown"],
        ["5", "10", "100+"],
        ["under $9,999", "$10,000-19,999", "20k or more"],
        ["(5,10]", "(10,200]"],
    ],
)
def test_bands_are_in_their_natural_order_and_the_reference_stays_the_alphabets_first(order):
    frame = pd.DataFrame({"g": order[::-1] * 3, "y": np.arange(3 * len(order)) ** 2})
    assert list(ll.fit(frame, "y ~ g").coefficients.index[1:]) == [
        f"g[{level}]" for level in order if level != min(order)
    ]


def test_the_largest_level_is_that_with_most_exposure(tmp_path):
    frame = pd.DataFrame({"g": [*"aaabbc"], "years": [1, 1, 1, 1, 1, 9], "y": [1, 0, 2, 1, 3, 4]})
    assert "g[a]" not in ll.fit(frame, "y ~ g", reference="largest").coefficients.index
    frame[:4].to_csv(tmp_path / "1.csv", index=False), frame[4:].to_csv(tmp_path / "2.csv", index=False)
    for data in (frame, tmp_path):
        with dask.config.set(scheduler="synchronous"):
            fit = ll.fit(data, "y ~ g", model="poisson", exposure="years", reference="largest")
        assert list(fit.coefficients.index[1:]) == ["g[a]", "g[b]"]


def test_the_steps_are_replayed_however_the_rows_come(raw, tmp_path):
    raw.to_csv(path := tmp_path / "raw.csv", index=False)
    table = ll.read_table(path, **STEPS)
    low, high = map(float, table.preparation.derived["band"][9:-1].split(","))
    bmi = raw.kg / (raw.cm / 100) ** 2
    by_hand = raw.assign(
        bmi=bmi,
        band=np.digitize(raw.age, [low, high]).astype(str),
        risk=(bmi >= 27) | (raw.smoke == 1),
        race=raw.race == 2,
    )
    expected = ll.fit(by_hand[raw.age >= 22], FORMULA).predict(by_hand).prediction

    fit = ll.fit(table, FORMULA)
    fit.save(tmp_path / "model.json")
    model = ll.load_model(tmp_path / "model.json")
    assert set(model.columns) == {"kg", "cm", "age", "race", "smoke"} and "race[other]" in fit.coefficients.index
    summary = score_file(model, path, tmp_path / "scored.csv")
    assert summary.labelled == 300 and list(pd.read_csv(tmp_path / "scored.csv").prediction) == pytest.approx(
        list(expected)
    )
    for rows in (raw, path, ll.read_table(path), ll.read_table(raw, labels=STEPS["labels"], derived=STEPS["derived"])):
        assert list(model.predict(rows).prediction) == pytest.approx(list(expected))
    for rows in (table, table.frame, table.frame.to_csv(index=False).encode()):
        assert list(model.predict(rows).prediction) == pytest.approx(list(expected[raw.age >= 22]))
    assert "'tall' is not a number" in model.predict(raw.astype({"cm": object}).assign(cm="tall")).note[0]

    export.save_script(fit, tmp_path / "script.py")
    repeated = runpy.run_path(tmp_path / "script.py")
    pd.testing.assert_frame_equal(repeated["fit"].coefficients, fit.coefficients)
    assert all(words in methods(fit) for words in ("bmi as kg / (cm / 100)^2", "1 and 3 as other", "where age >= 22"))


def test_the_steps_distribute(raw, tmp_path):
    ordered = raw.sort_values("race")
    for number in range(3):
        ordered[100 * number : 100 * number + 100].to_csv(tmp_path / f"{number}.csv", index=False)
    fit = ll.fit(ll.read_table(raw, **STEPS), FORMULA)
    with dask.config.set(scheduler="synchronous"):
        found = distributed.fit_partitioned(tmp_path, ll.Spec.of(FORMULA), **fit.table.preparation.options)
        with pytest.raises(ll.InputError, match="cannot be learned here"):
            distributed.fit_partitioned(tmp_path, ll.Spec.of(FORMULA), **STEPS)
    pd.testing.assert_frame_equal(found.coefficients, fit.coefficients)
    assert list(found.predict(raw).prediction) == pytest.approx(list(fit.predict(raw).prediction))


def test_labels_that_swap_are_applied_once(raw):
    fit = ll.fit(ll.read_table(raw, labels={"race": {1: 2, 2: 1}}), "y ~ race")
    for rows in (raw, fit.table, fit.table.frame):
        assert list(fit.predict(rows).prediction) == pytest.approx(list(raw.groupby("race").y.transform("mean")))


def test_a_table_reads_in_labels_names_and_units(raw):
    table = ll.read_table(
        raw,
        labels=STEPS["labels"] | {"race": {1: "white", 2: "black"}},
        derived={"risk": "age"},
        display_names={"kg": "Mass"},
        units={"kg": "kg"},
    )
    printed = repr(ll.fit(table, "y ~ kg + race * smoke"))
    assert all(words in printed for words in ("race: black × smoke: yes", "Mass (kg)", "kg in Mass"))


def test_a_reference_band_keeps_its_place_in_the_printed_table(raw):
    printed = repr(ll.fit(ll.read_table(raw, derived={"b": "cut(age, 25, 70)"}), "y ~ b", reference="largest"))
    assert printed.index("b[<25]") < printed.index("b[25 to <70]") < printed.index("b[≥70]")


def test_a_predictor_made_from_the_response_is_a_leak(raw):
    table = ll.read_table(raw, derived={"high": "y > 7", "twice": "2 * high + age"})
    assert [f.columns for f in ll.fit(table, "y ~ twice + kg").findings if f.code == "leak"] == [("twice",)]
    assert not ll.fit(table, "twice ~ kg").findings


def test_rows_are_kept_by_a_condition_and_dropped_by_number():
    table = ll.read_table(SMALL, where="a >= 0 or g == 'y'", drop_rows=[1])
    assert (
        list(table.row_numbers(np.arange(len(table.frame)))) == [2, 4] and "open in 1 row" in table.findings[0].message
    )


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_a_labelled_file_keeps_its_labels_and_scores_its_codes(kind, tmp_path):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"trust": [3.0, 1, 2] * 10, "scale": [1.0, 4, 7] * 10, "y": rng.normal(size=30)})
    frame["day"] = pd.date_range("2026-01-02", periods=30)
    about = {"variable_value_labels": {"trust": {1: "Low", 2: "Medium", 3: "High"}, "scale": {1: "Never", 7: "Always"}}}
    about |= {"column_labels": {"trust": "Trust in doctors"}}
    if kind == "sav":
        frame.loc[0, "trust"], about["missing_ranges"] = 9, {"trust": [9]}
    getattr(pyreadstat, f"write_{kind}")(frame, path := tmp_path / "survey", **about)
    table = ll.read_table(path, derived={"high": "trust >= 2 and trust != 'High'"})
    assert list(table.frame.trust.cat.categories) == ["Low", "Medium", "High"] and table.frame.scale.sum() == 120
    assert table.frame.day[0] == pd.Timestamp("2026-01-02") and table.frame.high.sum() == 10
    assert table.frame.trust.isna().sum() == (kind == "sav")
    fit = ll.fit(table, "y ~ trust")
    assert "Trust in doctors: High" in repr(fit)
    means = frame.groupby("trust").y.transform("mean").where(frame.trust < 9)
    for rows in (path, frame, frame.to_csv().encode()):
        np.testing.assert_allclose(fit.predict(rows).prediction, means)
    with pytest.raises(ll.InputError, match="damaged"):
        ll.read_table(path.read_bytes()[:300])


def test_a_sas_transport_file_opens_and_an_r_file_is_named(tmp_path):
    pyreadstat.write_xport(pd.DataFrame({"x": [1.5, 2], "g": ["a", ""]}), tmp_path / "t.xpt")
    assert ll.read_table(tmp_path / "t.xpt").frame.fillna("-").to_dict("list") == {"x": [1.5, 2], "g": ["a", "-"]}
    with pytest.raises(ll.InputError, match=r"R file \(\.rds"):
        ll.read_table(b"X\n\0\0\0\3\0\4\2\2")


@pytest.fixture
def letters():
    rng = np.random.default_rng(5)
    frame = pd.DataFrame({"s": list("abc") * 20, "g": [1, 2] * 30, "n": [0, *range(1, 60)], "y": rng.normal(size=60)})
    return frame.assign(y=frame.y + frame.s.map(ord), event=(frame.n % 5 > 0) * 1)


@pytest.mark.parametrize("labels", [{"b": "c"}, {"a": "b", "b": "c", "c": "d"}, {"a": "a", "b": "rest", "c": "rest"}])
def test_a_rows_label_does_not_depend_on_the_other_rows(letters, labels):
    fit = ll.fit(ll.read_table(letters, labels={"s": labels}), "y ~ s")
    expected = list(letters.groupby(letters.s.replace(labels)).y.transform("mean"))
    assert list(fit.predict(letters).prediction) == pytest.approx(expected)
    mixed = pd.DataFrame({"s": [*letters.s, list(labels.values())[-1]]})
    if "d" in labels.values():
        with pytest.raises(ll.InputError, match="may be a new label or a raw value"):
            fit.predict(mixed)
    else:
        assert list(fit.predict(mixed).prediction) == pytest.approx([*expected, expected[1]])


def test_a_prepared_file_that_looks_raw_gives_no_wrong_number(letters):
    table = ll.read_table(letters, labels={"s": {"a": "a", "b": "a", "c": "c"}}, derived={"is_b": "s == 'b'"})
    scored = ll.fit(table, "y ~ s + is_b").predict(table.frame.to_csv(index=False).encode())
    assert list(scored.prediction.isna()) == list(letters.s == "b") and "before any labels" in scored.note[1]


@pytest.mark.parametrize("steps", [{}, {"labels": {"g": {1: "one", 2: "two"}}}, {"derived": {"h": "g * 2"}}])
def test_a_model_of_codes_scores_a_file_that_has_labels_for_them(letters, tmp_path, steps):
    pyreadstat.write_sav(letters, path := tmp_path / "new.sav", variable_value_labels={"g": {1: "low", 2: "high"}})
    fit = ll.fit(ll.read_table(letters, **steps), "y ~ h" if "derived" in steps else "y ~ g")
    expected = list(letters.groupby("g").y.transform("mean"))
    for rows in (path, ll.read_table(path)):
        assert list(fit.predict(rows).prediction) == pytest.approx(expected)
    score_file(fit.model, path, tmp_path / "scored.csv")
    assert list(pd.read_csv(tmp_path / "scored.csv").prediction) == pytest.approx(expected)


def test_codes_read_as_labels_score_from_numbers_and_impossible_values_are_named(letters):
    table = ll.read_table(letters, types={"g": "label"}, derived={"h": "g == '1'", "per": "1 / n"})
    scored = ll.fit(table, "y ~ h + per").predict(letters)
    assert scored.prediction[1:].notna().all() and "'per', which is 1 / n, has no possible value" in scored.note[0]


def test_a_labelled_response_keeps_its_event(letters):
    table = ll.read_table(letters, labels={"event": {0: "died", 1: "survived"}})
    assert ll.fit(table, "event ~ n", model="logistic").model.response.event == "survived"


@pytest.mark.parametrize(
    ("formula", "code"), [("big ~ sum", "leak"), ("sum ~ n + g", "leak"), ("sum ~ n", "part_of_response")]
)
def test_a_response_of_several_columns_can_leak(letters, formula, code):
    table = ll.read_table(letters, derived={"sum": "n + g", "big": "sum > 30"})
    assert code in [finding.code for finding in ll.fit(table, formula).findings]


def test_parts_are_checked_as_the_whole_table_is(letters, tmp_path):
    for label, part in letters.groupby("s"):
        part.to_csv(tmp_path / f"{label}.csv", index=False)
    steps = {"derived": {"per": "y / n", "is_c": "s == 'c'"}, "labels": {"g": {1: "one", 7: "seven"}}}
    with dask.config.set(scheduler="synchronous"):
        found = distributed.fit_partitioned(tmp_path, ll.Spec.of("per ~ is_c + g"), **steps)
        with pytest.raises(ll.InputError, match="typo"):
            distributed.fit_partitioned(tmp_path, ll.Spec.of("y ~ n"), where="s != 'typo'")
    assert {"labels_unmatched", "impossible_values"} <= {finding.code for finding in found.findings}


def test_raw_rows_score_whatever_their_own_derived_column_says(letters):
    fit = ll.fit(ll.read_table(letters, labels={"s": {"a": "first"}}, derived={"k": "n / 7 * (s == 'first')"}), "y ~ k")
    assert list(fit.predict(letters.assign(k=99.0)).prediction) == pytest.approx(list(fit.rows.fitted))


def test_outcomes_that_may_be_raw_or_labelled_are_refused_for_that_reason(letters):
    table = ll.read_table(letters, labels={"event": {0: "1", 1: "2"}})
    with pytest.raises(ll.InputError, match="may be a new label or a raw value"):
        ll.evaluate(ll.fit(table, "event ~ n", model="logistic").model, table.frame.to_csv(index=False).encode())
