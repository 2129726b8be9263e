"""A separate file of labelled rows: its threshold, its certificate, and its segments. The data is synthetic."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats
from scipy.special import expit

import linearlab as ll
from linearlab.cli import main


def draw(size, seed):
    """In the north, x says nothing of the outcome."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.normal(size=size), "region": rng.choice(["east", "north", "west"], size)})
    frame["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(366, size=size), "D")
    risk = expit(np.where(frame.region == "north", -1, 2.5 * frame.x - 2))
    return frame.assign(y=np.where(rng.random(size) < risk, "yes", "no"))


TRAIN, TEST = draw(1500, 0), draw(3000, 1)
FIT = ll.fit(TRAIN, "y ~ x", model="logistic")


@pytest.mark.parametrize("options", [{}, {"rebalance": "undersample"}, {"method": "lasso"}], ids=str)
def test_the_certificate_is_the_order_statistic_of_the_whole_models_scores(options):
    fit = ll.fit(TRAIN, "y ~ x", model="logistic", **options)
    chosen = ll.choose_threshold(fit, "recall", 0.7, test=TEST)
    positives = (TEST.y == "yes").sum()
    assert chosen.statistics["n"] == len(TRAIN)
    assert ll.evaluate(chosen, TEST).loc["all", "tp"] == stats.binom.isf(0.05, positives, 0.7) + 1


def test_each_segment_has_its_counts_intervals_and_areas():
    chosen = ll.choose_threshold(FIT, "recall", 0.6, recalibrate=True)
    found, scored = ll.evaluate(chosen.model, TEST, by="region"), TEST.join(chosen.predict(TEST))
    assert list(found.index) == ["all", "east", "north", "west"]
    for level, rows in [("all", scored), *scored.groupby("region")]:
        yes, no, row = rows[rows.y == "yes"], rows[rows.y == "no"], found.loc[level]
        assert list(row[["tp", "fn", "fp"]]) == [yes.flag.sum(), (~yes.flag).sum(), no.flag.sum()]
        ends = stats.binomtest(int(no.flag.sum()), len(no)).proportion_ci()
        assert (row.false_positive_rate_low, row.false_positive_rate_high) == pytest.approx(ends)
        area = stats.mannwhitneyu(yes.probability, no.probability).statistic / len(yes) / len(no)
        assert row.gini == pytest.approx(2 * area - 1)
        assert row.ks == pytest.approx(stats.ks_2samp(no.probability, yes.probability, "greater").statistic)
    assert list(found.falls_short) == ["", "", "recall, precision, false_positive_rate", ""]


def test_segments_that_are_alike_are_seldom_named():
    rng = np.random.default_rng(0)
    shuffled = (TEST[:800].assign(region=rng.integers(12, size=800)) for _ in range(100))
    assert np.mean([ll.evaluate(FIT, rows, by="region").falls_short.any() for rows in shuffled]) <= 0.08


def test_dates_go_by_period_numbers_by_band_and_gaps_apart():
    assert list(ll.evaluate(FIT, TEST, by="day").index[:3]) == ["all", "2024-01", "2024-02"]
    quarters = ll.evaluate(FIT, TEST, by="day", period="quarter")
    assert list(quarters.rows[1:]) == list(TEST.groupby(TEST.day.dt.quarter).size())
    bands = ll.evaluate(FIT, TEST.assign(age=(TEST.index % 101.0).where(TEST.index >= 7)), by="age")
    assert bands.index[1] == "up to 20" and bands.rows.iloc[-1] == 7 and bands.rows[1:].sum() == len(TEST)


def test_counted_rows_count():
    fit, counted = ll.fit(TRAIN.assign(n=1), "y ~ x", model="logistic", frequency="n"), TEST.assign(n=TEST.index % 3)
    spelled = TEST.loc[TEST.index.repeat(counted.n)]
    pd.testing.assert_frame_equal(ll.evaluate(fit, counted, by="region"), ll.evaluate(fit, spelled, by="region"))


def test_rows_that_cannot_be_judged_are_named():
    rows = TEST.assign(x=TEST.x.mask(TEST.index < 2), y=TEST.y.mask(TEST.index == 5).mask(TEST.index > 2996, "maybe"))
    found = ll.evaluate(FIT, rows)
    said = " ".join(map(str, found.attrs["findings"]))
    assert found.rows["all"] == 2994
    assert all(words in said for words in ("3 rows where 'y' is 'maybe'", "1 row with no 'y'", "2 rows that cannot"))


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (TRAIN, {}, "trained on"),
        (pd.concat([TEST, TRAIN[:600]]), {}, "About 17%"),
        (TEST[TEST.y == "no"], {}, "both classes"),
        (TEST.drop(columns="y"), {}, "no column 'y'"),
        (TEST, {"frozen": True}, "Leave out time and frozen"),
        (TEST, {"group": "shop"}, "lacks that column"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_test_is_refused(rows, options, cause):
    with pytest.raises(ll.InputError, match=cause):
        ll.choose_threshold(FIT, test=rows, **options)


def test_tied_rows_are_not_taken_for_repeats():
    fit = ll.fit(TRAIN.assign(x=TRAIN.x.round(2)), "y ~ x + region", model="logistic")
    assert ll.choose_threshold(fit, test=TEST.assign(x=TEST.x.round(2))).decision.policy.test


def test_more_of_a_common_value_is_no_repeat():
    fit = ll.fit(TRAIN.assign(x=TRAIN.x.where(TRAIN.index % 2 == 0, 0)), "y ~ x", model="logistic")
    assert ll.choose_threshold(fit, test=TEST.assign(x=TEST.x.where(TEST.index % 5 == 0, 0))).decision.policy.test


def test_missing_codes_reach_the_columns_that_the_model_does_not_read():
    def file(frame):
        return frame.assign(age=np.where(frame.index < 9, -999, 30)).to_csv(index=False).encode()

    fit = ll.fit(ll.read_table(file(TRAIN), missing_codes={"age": [-999]}), "y ~ x", model="logistic")
    assert list(ll.evaluate(fit, file(TEST), by="age").rows) == [3000, 2991, 9]
    assert -999 not in ll.evaluate(fit, file(TEST), by="age").index


def test_the_command_line_gives_the_same_figures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TRAIN.to_csv("train.csv", index=False), TEST.to_csv("test.csv", index=False)

    def run(command):
        return CliRunner().invoke(main, command, catch_exceptions=False).output

    run("fit train.csv y~x --model logistic --rule recall --target 0.7 --test test.csv --save m.json")
    expected = ll.evaluate(ll.choose_threshold(FIT, "recall", 0.7, test=TEST), TEST, by="region")
    found = json.loads(run("evaluate m.json test.csv --by region --json --scores s.csv --thresholds t.csv"))
    assert [row["tp"] for row in found["segments"]] == list(expected.tp)
    scores, thresholds = pd.read_csv("s.csv"), pd.read_csv("t.csv", index_col="threshold")
    assert (scores.flag & (scores.y == "yes")).sum() == thresholds.tp[found["threshold"]] == expected.tp["all"]
    assert "in 'north'" in run("evaluate m.json test.csv --by region")
    assert "would be overwritten" in run("evaluate m.json test.csv --scores m.json")


def test_a_recalibrated_model_quotes_the_ratio_that_it_scores_by():
    chosen = ll.choose_threshold(FIT, test=TEST[TEST.region != "north"], recalibrate=True)
    pair = pd.DataFrame({"x": [0, 1]})
    probability = chosen.predict(pair).probability
    odds = probability / (1 - probability)
    ratio = f"{odds[1] / odds[0]:#.3g}"
    assert chosen.decision.slope > 1.3 and repr(chosen).count(ratio) == 2 and f"{odds[0]:#.3g}" in repr(chosen)
    assert np.exp(chosen.model.contributions(pair).x.diff()[1]) == pytest.approx(odds[1] / odds[0])
