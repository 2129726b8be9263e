"""The live threshold control, in Chromium."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.special import expit

import linearlab as ll

CELLS = ("tp", "fn", "fp", "tn")


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"size": rng.normal(size=6000).round(4), "channel": rng.choice(["web", "shop"], 6000)})
    return frame.assign(fraud=np.where(rng.random(6000) < expit(3 * frame["size"] - 5), "yes", "no"))


@pytest.fixture(scope="module")
def fit(frame):
    return ll.fit(frame, "fraud ~ size + channel", model="logistic")


@pytest.fixture(scope="module")
def curve(frame, fit):
    return ll.threshold_curve(frame.fraud, ll.out_of_fold(frame, fit.spec.formula)["probability"])


def counts(curve, threshold):
    return [f"{getattr(curve.at(threshold), cell):,}" for cell in CELLS]


def shown(page):
    return float(page.get_by_label("Type a value").input_value())


def type_in(page, text):
    page.get_by_label("Type a value").fill(text)
    page.get_by_label("Type a value").press("Enter")


def test_upload_drag_choose_a_rule_and_pin(dashboard, frame, fit, curve, tmp_path):
    frame.to_csv(tmp_path / "payments.csv", index=False)
    dashboard.open("/")
    dashboard.upload(tmp_path / "payments.csv")
    page = dashboard.switch("Imbalance")
    page.get_by_role("textbox", name="Formula").fill(fit.spec.formula)
    page.get_by_role("textbox", name="Formula").blur()
    dashboard.settle()
    slider, matrix = page.get_by_role("slider", name="Threshold"), page.locator(".dial-matrix b")
    expect(matrix).to_have_text(counts(curve, ll.choose_threshold(fit).decision.threshold))
    expect(page.locator("[data-chart=gains] .dial-dot")).to_be_visible()

    # While the button is down, the counts and markers follow and the server hears nothing.
    box, seen, markers = slider.bounding_box(), [], set()
    page.evaluate(
        "() => { const send = WebSocket.prototype.send; window.sent = 0;"
        "WebSocket.prototype.send = function (data) { sent += 1; send.call(this, data); }; }"
    )
    page.mouse.move(box["x"] + 0.2 * box["width"], box["y"] + box["height"] / 2)
    page.mouse.down()
    for share in (0.3, 0.6, 0.9):
        page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2)
        seen.append(curve.at(shown(page)))
        assert matrix.all_inner_texts() == counts(curve, shown(page))
        assert page.locator("b[data-figure=precision]").inner_text() == f"{seen[-1].precision:.1%}"
        markers.add(page.locator("[data-chart=precision-recall] .dial-dot").bounding_box()["x"])
    assert seen[0].recall > seen[2].recall and seen[0].precision < seen[2].precision
    assert (len(markers), page.evaluate("sent")) == (3, 0)
    page.mouse.up()
    slider.press("ArrowLeft")
    assert shown(page) < seen[2].threshold
    dashboard.settle()

    page.get_by_text("Precision floor", exact=True).click()
    certified = ll.choose_threshold(fit, "precision", 0.8).decision
    expect(page.locator(".dial-status")).to_have_text(certified.guarantee)
    page.get_by_role("button", name="Pin", exact=True).click()
    type_in(page, "0.0123456")
    expect(matrix).to_have_text(counts(curve, 0.0123456))
    expect(page.locator(".dial-status")).not_to_contain_text("Certified")
    page.get_by_role("button", name="Pin", exact=True).click()
    dashboard.settle()

    dashboard.tab("Calibration")
    dashboard.tab("Threshold")
    rows = page.get_by_role("table", name="Pinned points").locator("tr")
    expect(rows).to_have_count(4)
    for row, threshold in [(1, certified.threshold), (2, 0.0123456), (3, 0.0123456)]:
        assert rows.nth(row).locator("td").all_inner_texts()[1:6] == [str(threshold), *counts(curve, threshold)]
    page.get_by_role("button", name="missed").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"Missed: {curve.at(0.0123456).fn} rows")


def test_a_saved_model_opens_with_no_data(dashboard, fit, curve, tmp_path):
    decided = ll.choose_threshold(fit, "false_positive_rate", 0.01)
    decided.save(tmp_path / "model.json")
    page = dashboard.open("/imbalance")
    dashboard.choose("Scores from", "A saved model")
    dashboard.upload(tmp_path / "model.json")
    expect(page.locator(".dial-status")).to_have_text(decided.decision.guarantee)
    expect(page.locator(".dial-matrix b")).to_have_text(counts(curve, decided.decision.threshold))

    known = min(threshold for threshold in decided.decision.curve.thresholds if threshold >= 0.0123456)
    type_in(page, "0.0123456")
    expect(page.get_by_label("Type a value")).to_have_value(str(known))
    expect(page.locator(".dial-matrix b")).to_have_text(counts(curve, known))


def test_one_slider_moves_every_scores_marker_and_refuses_30(dashboard):
    page = dashboard.open("/imbalance")
    dashboard.tab("Compare")
    dashboard.choose("Score columns", "reputation")
    markers = page.locator("[data-chart=roc] .dial-dot")
    expect(markers).to_have_count(2)
    before = [marker.get_attribute("style") for marker in markers.all()]
    page.get_by_role("slider", name="Threshold").press("PageDown")
    assert all(marker.get_attribute("style") != then for marker, then in zip(markers.all(), before, strict=True))
    dashboard.settle()
    type_in(page, "30")
    expect(page.locator(".dial-status")).to_contain_text("from 0 to 1")
