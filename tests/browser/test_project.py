"""The visitor's work, through uploads in a row, reloads and other browsers. All the data is synthetic."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

import linearlab as ll

ROOT = Path(__file__).parents[2]
SERVE = [sys.executable, "-m", "streamlit", "run", "app.py", "--server.headless=true", "--server.port"]


def line(folder, slope):
    x = np.linspace(1, 2, 50)
    folder.mkdir(exist_ok=True)
    pd.DataFrame({"x": x, "y": slope * x + 0.001 * np.sin(99 * x)}).to_csv(folder / "line.csv", index=False)
    return folder / "line.csv"


def slope_of(page):
    return page.get_by_role("row").filter(has=page.get_by_role("cell", name="x", exact=True)).get_by_role("cell").nth(1)


def test_each_of_several_uploads_in_a_row_takes_effect(dashboard, tmp_path):
    dashboard.open()
    dashboard.upload(line(tmp_path, 2))
    dashboard.upload(line(tmp_path / "corrected", -3))
    expect(slope_of(dashboard.switch("Regression"))).to_have_text("−3.00")
    dashboard.switch("Data")
    dashboard.upload(line(tmp_path, 2))
    expect(dashboard.choose("Or open an example", "Wine").get_by_role("heading", name="Wine")).to_be_visible()


def test_choices_outlast_a_reload_back_a_corrected_file_and_another_browser(dashboard, visit, server, trial, tmp_path):
    trial.to_csv(tmp_path / "trial.csv", index=False)
    dashboard.open("/data")
    dashboard.upload(tmp_path / "trial.csv")
    dashboard.switch("Logistic")
    dashboard.type_formula("relapse ~ dose + arm")
    page = dashboard.switch("Imbalance")
    typed, formula = page.get_by_label("Type a value"), page.get_by_role("textbox", name="Formula")
    best = typed.input_value()
    page.get_by_role("slider", name="Threshold").press("PageDown")
    expect(page.get_by_text("Last step: Threshold")).to_be_visible()
    dragged = typed.input_value()
    assert dragged != best
    for button, threshold in (("Undo", best), ("Redo", dragged)):
        page.get_by_role("button", name=button).click()
        expect(typed).to_have_value(threshold)

    dashboard.reload()
    expect(typed).to_have_value(dragged)
    trial[:200].to_csv(tmp_path / "trial.csv", index=False)
    dashboard.switch("Data")
    dashboard.upload(tmp_path / "trial.csv")
    page.go_back()
    expect(page.get_by_text("of 200 rows")).to_be_visible()
    expect(typed).to_have_value(dragged)
    expect(formula).to_have_value("relapse ~ dose + arm")
    (cookie,) = (cookie for cookie in page.context.cookies() if cookie["name"] == "linearlab")
    assert cookie["httpOnly"] and cookie["value"] not in page.url

    other = visit(server)
    seen = other.open(page.url.removeprefix(server))
    expect(seen.get_by_text("The work at this address is gone")).to_be_visible()
    assert "relapse" not in seen.content() and "trial.csv" not in seen.content()
    other.switch("Data")
    other.upload(dashboard.download("Save project", tmp_path))
    other.switch("Imbalance")
    expect(seen.get_by_label("Type a value")).to_have_value(dragged)
    expect(seen.locator(".dial-matrix b")).to_have_text(page.locator(".dial-matrix b").all_inner_texts())


@pytest.mark.parametrize("held_ms", [0, 700])
def test_an_export_has_the_formula_that_was_typed_just_before_the_click(dashboard, tmp_path, held_ms):
    dashboard.open("/regression")
    dashboard.type_formula("body_mass_g ~ sex")
    page = dashboard.tab("Export")
    for added in (" + species", " + flipper_length_mm"):
        box = page.get_by_role("textbox", name="Formula")
        box.press("Control+End")
        box.press_sequentially(added)
        with page.expect_download() as started:
            page.get_by_role("button", name="Model", exact=True).click(delay=held_ms)
        assert ll.load_model(started.value.path()).spec.formula == box.input_value()
        dashboard.settle()


def test_memory_comes_back_and_a_restart_is_announced(visit, serve, tmp_path):
    rows = np.random.default_rng(0).normal(size=(400_000, 10))
    pd.DataFrame(rows).add_prefix("x").to_csv(tmp_path / "large.csv", index=False, float_format="%.9f")
    size = (tmp_path / "large.csv").stat().st_size
    with serve(SERVE, ROOT) as address:
        process = next(child for child in psutil.Process().children() if address.rpartition(":")[2] in child.cmdline())
        dashboard, used = visit(address), []
        for _ in range(4):
            page = dashboard.open()
            dashboard.upload(tmp_path / "large.csv")
            expect(dashboard.reload().get_by_role("heading", name="large.csv")).to_be_visible()
            page.get_by_role("button", name="Close project").click()
            page.get_by_role("button", name="Close without saving").click()
            expect(page.get_by_role("heading", name="Penguins")).to_be_visible()
            used.append(process.memory_info().rss)
        assert min(used[-2:]) - used[0] < 1.5 * size  # A copy of each upload would add at least twice its size.
        dashboard.upload(line(tmp_path, 2))
        left = page.url.removeprefix(address)
        page.goto("about:blank")
    with serve(SERVE, ROOT) as dashboard.address:
        expect(dashboard.open(left).get_by_text("The work at this address is gone")).to_be_visible()


def test_a_threshold_that_was_moved_just_before_a_click_is_kept(dashboard):
    page = dashboard.open("/imbalance")
    link = page.get_by_test_id("stTopNavLink").filter(has_text="Score").first.bounding_box()
    page.get_by_role("slider", name="Threshold").press("PageDown")
    moved = page.get_by_label("Type a value").input_value()
    page.mouse.click(link["x"] + 20, link["y"] + 10)
    expect(page.get_by_text(f"Logistic regression of intrusion, threshold {moved}")).to_be_visible()
