"""Files that earlier releases saved still open whole. Never rewrite a file in formats/: add one for a new format."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import linearlab as ll
from linearlab.saved import FORMAT

FOLDER = Path(__file__).parent / "formats"
DATA = Path(__file__).parents[2] / "data"


def is_within(saved, loaded):
    """Later formats may add keys, but must lose none of what was saved."""
    if isinstance(saved, dict):
        return all(key in loaded and is_within(value, loaded[key]) for key, value in saved.items())
    if isinstance(saved, list):
        return len(saved) == len(loaded) and all(map(is_within, saved, loaded))
    return saved == loaded


def test_every_format_has_a_file():
    assert {json.loads(path.read_bytes())["linearlab_format"] for path in FOLDER.iterdir()} == {*range(1, FORMAT + 1)}


@pytest.mark.parametrize("path", sorted(FOLDER.iterdir()), ids=lambda path: path.name)
def test_nothing_is_lost_on_opening(path):
    saved = json.loads(path.read_bytes())
    del saved["linearlab_format"]
    assert is_within(saved, json.loads(ll.load_model(path).to_json()))


def test_a_threshold_model_of_format_1_scores_by_its_table():
    model = ll.load_model(FOLDER / "1-threshold.json")
    b, saved = model.coefficients["estimate"], model.decision
    log_odds = b["Intercept"] + 9 * b["failed_logins"] + np.log(200) * b["log(megabytes_out)"]
    scored = model.predict(pd.DataFrame({"failed_logins": [9], "megabytes_out": [200], "protocol": ["ssh"]})).iloc[0]
    assert scored["probability"] == pytest.approx(expit(saved.shift + saved.slope * log_odds))
    assert scored["flag"] == (scored["probability"] >= saved.threshold)


def test_a_spline_model_of_format_1_reproduces_its_training_total():
    """A Poisson fit's predictions add up to the observed count."""
    policies = pd.read_csv(DATA / "motor_policies.csv")
    predicted = ll.load_model(FOLDER / "1-spline.json").predict(policies, intervals=True)
    assert predicted["prediction"].sum() == pytest.approx(policies["claims"].sum())
    assert (predicted["conf_low"] < predicted["prediction"]).all()


def test_a_model_of_three_classes_of_format_1_scores_by_its_table():
    model = ll.load_model(FOLDER / "1-classes.json")
    scores = model.coefficients["estimate"].to_numpy().reshape(2, 2) @ [1, 45]
    predicted = model.predict(pd.DataFrame({"bill_length_mm": [45]})).filter(like="probability")
    assert predicted.iloc[0].to_numpy() == pytest.approx(softmax([0, *scores]))


def test_a_logged_model_of_format_2_reproduces_each_levels_total():
    """Its means come from a Poisson fit, and a level that is its own cluster has no interval."""
    penguins = pd.read_csv(DATA / "penguins.csv")
    predicted = ll.load_model(FOLDER / "2-uneven.json").predict(penguins, intervals=True)
    totals = predicted["prediction"].groupby(penguins["species"]).sum()
    assert list(totals) == pytest.approx(list(penguins.groupby("species")["body_mass_g"].sum()))
    assert predicted["conf_low"].isna().all()


def test_a_model_of_format_3_names_its_test_file():
    decision = ll.load_model(FOLDER / "3-tested.json").decision
    assert decision.policy.test == "later.csv" and decision.curve.tp[0] + decision.curve.fp[0] == 100


def test_a_model_of_format_3_repeats_its_steps():
    model = ll.load_model(FOLDER / "3-prepared.json")
    b, rows = model.coefficients["estimate"], pd.DataFrame({"arm": ["a", "b", "c"], "age": 50})
    gaps = model.predict(rows)["prediction"].diff()[1:]
    assert list(gaps) == pytest.approx([-b["arm[drug]"], 0])
