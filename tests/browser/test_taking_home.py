import runpy
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import linearlab as ll

DATA = Path(__file__).parents[2] / "data"


def test_a_dragged_threshold_is_exported_and_scores_a_later_file(dashboard, browser, tmp_path, monkeypatch):
    page = dashboard.open("/imbalance")
    page.get_by_role("slider", name="Threshold").press("PageDown")
    expect(page.get_by_text("Set by hand").first).to_be_visible()
    page.wait_for_timeout(500)
    dashboard.settle()
    dashboard.tab("Export")
    saved, script, report = (dashboard.download(label, tmp_path) for label in ("Model", "Python script", "Report"))
    model = ll.load_model(saved)
    monkeypatch.chdir(DATA)
    assert model.decision.policy.rule == "manual"
    assert runpy.run_path(str(script))["fit"].model.decision.threshold == model.decision.threshold

    later = pd.read_csv(DATA / "network_alerts.csv").iloc[:2000, ::-1].replace("dns", "quic")
    later.to_csv(tmp_path / "later.csv", sep=";", decimal=",", index=False)
    dashboard.open("/score")
    dashboard.upload([saved, tmp_path / "later.csv"])
    expect(page.get_by_text("'protocol' is 'quic'").first).to_be_visible()
    scored = pd.read_csv(dashboard.download("Download scored rows", tmp_path))
    assert list(scored["probability"]) == pytest.approx(list(model.predict(later)["probability"]), nan_ok=True)
    dashboard.tab("Threshold")
    expect(page.get_by_role("slider", name="Threshold")).to_be_visible()

    with browser.new_context(offline=True) as context:
        reader, errors = context.new_page(), []
        reader.on("pageerror", lambda error: errors.append(error))
        reader.goto(report.as_uri())
        expect(reader.locator(".chart:has(.xtick)")).to_have_count(report.read_text("utf-8").count('class="chart"'))
        assert not errors
