"""Held-out scores are those of an independent refit, and nothing leaks into them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import linearlab as ll
from linearlab.model.decision import Policy
from linearlab.thresholds.leaks import leak_findings
from linearlab.validation.held_out import held_out


def table(rows=1200, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.normal(size=rows), "b": rng.exponential(size=rows)})
    return frame.assign(
        kind=rng.choice([*"pqr"], rows),
        day=rng.integers(0, 50, rows),
        site=rng.integers(0, 40, rows),
        y=(rng.random(rows) < expit(1.5 * frame.a + 0.5 * frame.b - 3)).astype(int),
    )


@pytest.mark.parametrize("rows", [1200, 60_000])
@pytest.mark.parametrize("scheme", [{}, {"group": "site"}, {"time": "day"}])
def test_scores_match_scikit_learn_on_the_same_folds(rows, scheme):
    frame = table(rows)
    scored, x = ll.out_of_fold(frame, "y ~ a + b", **scheme), frame[["a", "b"]]
    for fold in range(1, 6):
        held = scored.fold == fold
        training = scored.fold.fillna(0) < fold if "time" in scheme else ~held
        peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(x[training], frame.y[training])
        assert scored.probability[held].to_numpy() == pytest.approx(peer.predict_proba(x[held])[:, 1], rel=2e-4)
        assert "time" not in scheme or frame.day[training].max() < frame.day[held].min()
        assert "group" not in scheme or not set(frame.site[training]) & set(frame.site[held])
    assert scheme or np.ptp(frame.y.groupby(scored.fold).sum()) <= 1


@pytest.mark.parametrize("rows", [1200, 60_000])
def test_a_redundant_column_changes_no_score(rows):
    frame = table(rows).assign(total=lambda f: f.a + f.b)
    plain, padded = (ll.out_of_fold(frame, formula).to_numpy() for formula in ("y ~ a + b", "y ~ a + b + total"))
    assert padded == pytest.approx(plain, rel=2e-4)


@pytest.mark.parametrize(
    "options", [{"model": "lda"}, {"method": "lasso"}, {"missing": "fill"}, {"rebalance": "smote"}]
)
def test_knots_fills_penalties_and_resampling_see_no_held_out_row(options):
    frame = table(500).assign(b=lambda f: f.b.where(f.day > 2) if "missing" in options else f.b)
    before = ll.out_of_fold(frame, "y ~ spline(a, 3) + b + kind", **options)
    held = before.index[before.fold == 1]
    frame.loc[held[10:], ["a", "b"]] += 3
    after = ll.out_of_fold(frame, "y ~ spline(a, 3) + b + kind", **options)
    assert after.probability[held[:10]].to_numpy() == pytest.approx(before.probability[held[:10]].to_numpy(), rel=1e-4)


def test_a_level_that_lives_in_one_group_learns_nothing_from_itself():
    frame = table(60_000)
    is_special = (frame.site == 7) & (frame.day < 10)
    frame = frame.assign(special=is_special, y=np.where(is_special, frame.day > 0, frame.y))
    assert ll.out_of_fold(frame, "y ~ a + special", group="site").probability[is_special].mean() < 0.2


def test_every_row_keeps_its_place():
    frame = table().set_axis(np.arange(1200)[::-1]).assign(a=lambda f: f.a.where(f.day > 0))
    scored = ll.out_of_fold(frame, "y ~ .", group="site")
    assert scored.probability.isna().tolist() == frame.a.isna().tolist()
    assert scored.index.equals(frame.index)


def test_few_positives_get_fewer_folds_or_a_reason():
    frame = table(200).assign(y=np.arange(200) < 4)
    held = held_out(ll.fit(frame, "y ~ a", model="logistic"), Policy())
    assert (held.scheme, held.findings[0].code) == ("4 folds", "fewer_folds")
    with pytest.raises(ll.InputError, match="only 3 rows"):
        ll.out_of_fold(frame[1:], "y ~ a")
    with pytest.raises(ll.InputError, match="share a value of 'site'"):
        ll.out_of_fold(frame.assign(site=frame.site.where(~frame.y, 0)), "y ~ a", group="site")
    with pytest.raises(ll.InputError, match="do not each hold both classes"):
        ll.out_of_fold(frame.assign(day=range(200)), "y ~ a", time="day")


def test_a_frozen_model_is_the_one_that_made_the_scores():
    frame = table()
    held = held_out(ll.fit(frame, "y ~ a + kind", model="logistic"), Policy(frozen=True, time="day"))
    assert held.scores == pytest.approx(held.fit.predict(frame.iloc[held.positions])["probability"].to_numpy())
    assert frame.day[held.fit.problem.positions].max() < frame.day[held.positions].min()


def test_a_predictor_that_gives_away_the_label_is_flagged():
    frame = table()
    frame = frame.assign(refund=-frame.y * frame.b, status=np.where(frame.y & (frame.day > 1), "closed", frame.kind))
    fit = ll.choose_threshold(ll.fit(frame, "y ~ a + refund + status + C(site)", model="lda"))
    assert [set(f.columns) for f in fit.model.findings if f.code == "leak"] == [{"refund", "status"}]
    assert not leak_findings(ll.fit(frame, "y ~ a + b + kind", model="lda").problem)
