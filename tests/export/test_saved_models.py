import json
import random

import pandas as pd
import pytest

import linearlab as ll
from linearlab.scoring import score_file
from linearlab.scoring.batch import score_batch


def test_a_model_predicts_the_same_after_saving_and_loading(any_fit, survey, survey_file, tmp_path):
    any_fit.save(tmp_path / "model.json")
    loaded, expected = ll.load_model(tmp_path / "model.json"), any_fit.predict(survey, intervals=True)
    pd.testing.assert_frame_equal(loaded.predict(survey, intervals=True), expected, check_exact=True)
    assert loaded.to_json() == any_fit.model.to_json()

    summary = score_file(loaded, survey_file, tmp_path / "scored.csv")
    scored = pd.read_csv(tmp_path / "scored.csv")
    expected = expected.drop(columns="note")
    pd.testing.assert_frame_equal(scored[expected.columns], expected, check_dtype=False, rtol=1e-10)
    assert summary.rows == summary.scored == 300
    assert summary.metrics and not any(drift.has_moved for drift in summary.drift)


def test_a_saved_model_is_strict_json_and_holds_no_rows(any_fit):
    def lengths(node):
        parts = list(node.values()) if isinstance(node, dict) else node if isinstance(node, list) else []
        return [len(parts), *(length for part in parts for length in lengths(part))]

    content = json.loads(any_fit.model.to_json(), parse_constant=pytest.fail)
    del content["decision"]  # Its curve has counts at a few hundred thresholds, however many the rows.
    assert max(lengths(content)) < 30


@pytest.fixture(scope="module")
def saved(survey):
    fit = ll.fit(survey, "ill ~ x*area + spline(z, 3) + day + patchy", model="logistic", missing="fill")
    content = json.loads(ll.choose_threshold(fit).model.to_json())
    content["decision"]["curve"] = {"thresholds": [0, 0.5], "tp": [9, 5], "fp": [9, 1]}
    return json.dumps(content)


def test_a_newer_file_asks_for_an_upgrade(saved):
    with pytest.raises(ll.InputError, match=r"format 99.*Upgrade"):
        ll.load_model(json.dumps(json.loads(saved) | {"linearlab_format": 99}).encode())


@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b"a,b\n1,2", b"\x80\x04\x95", b"[" * 100_000])
def test_another_kind_of_file_is_refused(content):
    with pytest.raises(ll.InputError, match="not a Linear Lab model"):
        ll.load_model(content)


def test_a_file_that_is_cut_short_is_refused(saved):
    for end in range(0, len(saved), 211):
        with pytest.raises(ll.InputError, match="cut short"):
            ll.load_model(saved[:end].encode())


def damaged(saved, rng):
    """One value, chosen by a walk down from the top, is deleted, shortened or replaced."""
    content = parent = json.loads(saved)
    while True:
        key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not (isinstance(parent[key], dict | list) and parent[key] and rng.random() < 0.85):
            break
        parent = parent[key]
    if rng.random() < 0.3:
        del parent[key]
    else:
        parent[key] = rng.choice([None, "", "x", -1, 0, 7, 1e308, "NaN", True, [], [[]], [1, 2], {}, {"x": 1}])
    return json.dumps(content).encode()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_file_gets_a_clear_error_or_still_works(saved, survey):
    rng, rows, refusals = random.Random(0), survey.frame.head(40), 0
    for _ in range(300):
        try:
            model = ll.load_model(damaged(saved, rng))
            summary = score_batch(model, rows).summary
            assert repr(model) and summary.headline and summary.drift_sentence
        except ll.InputError:
            refusals += 1
    assert refusals > 150
