"""Times the dashboard in Chromium, on a synthetic CSV of 1M rows x 30 columns and on the examples.

Run it with `python -m benchmarks.browser`.
"""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks import datasets
from tests.browser.conftest import CHROMIUM_FLAGS, ROOT, Dashboard, serving

_REPEATS = 5
# Timed inside the page, since Playwright takes up to a tenth of a second to aim a click.
_WATCH = """() => {
  const rows = () => document.querySelector(".printed")?.querySelectorAll("tbody tr").length, before = rows();
  window.repaint = new Promise(done => addEventListener("pointerdown", async click => {
    while (rows() !== before - 1) await new Promise(requestAnimationFrame);
    setTimeout(() => done((performance.now() - click.timeStamp) / 1000));
  }, {capture: true, once: true}));
}"""
_DRAG = """async () => {
  const slider = document.activeElement.shadowRoot?.activeElement ?? document.activeElement, times = [];
  for (let step = 0; step < 60; step++) {
    const start = performance.now();
    slider.stepDown(5);
    slider.dispatchEvent(new Event("input", {bubbles: true}));
    await new Promise(painted => requestAnimationFrame(() => setTimeout(painted)));
    times.push(performance.now() - start);
  }
  return Math.max(...times) / 1000;
}"""


def seconds(action: Callable[[], object], shown: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    shown()
    return time.perf_counter() - start


def drop_a_predictor(dashboard: Dashboard) -> float:
    """From the click until the coefficient table, which follows the forest plot, is painted with a row fewer."""
    page = dashboard.page
    page.evaluate(_WATCH)
    page.get_by_test_id("stMultiSelect").first.get_by_role("button", name="Remove").first.click()
    elapsed = page.evaluate("window.repaint")
    dashboard.settle()
    return elapsed


def on_a_large_file(dashboard: Dashboard, path: Path) -> dict[str, tuple[float, float | None]]:
    page = dashboard.open("/")
    with page.expect_response(lambda response: "upload_file" in response.url, timeout=300_000):
        page.locator('input[type="file"]').set_input_files(path)

    def go_to_the_model() -> None:
        page.get_by_role("heading", name=path.name).wait_for()
        page.get_by_text("Predict yes or no").click()

    first = seconds(go_to_the_model, page.locator(".st-key-forest .point").first.wait_for)
    dashboard.settle()
    changed = statistics.median(drop_a_predictor(dashboard) for _ in range(_REPEATS))
    slider = page.get_by_role("slider", name="Threshold")
    workbench = seconds(page.get_by_test_id("stTopNavLink").filter(has_text="Imbalance").click, slider.wait_for)
    dashboard.settle()
    slider.focus()
    return {
        "End of the upload to a fitted Logistic page": (first, 5),
        "A changed predictor to a repainted result": (changed, 1.5),
        "Opening the Imbalance page, with five folds": (workbench, None),
        "The slowest of 60 steps of a drag": (page.evaluate(_DRAG), 0.05),
    }


def main() -> None:
    command = [sys.executable, "-m", "streamlit", "run", "app.py", "--server.headless=true", "--server.port"]
    with tempfile.TemporaryDirectory() as folder, serving(command, ROOT) as address, sync_playwright() as playwright:
        path = Path(folder) / "large.csv"
        datasets.table("logistic", 1_000_000, 29).to_csv(path, index=False, float_format="%.6g")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        timings = on_a_large_file(Dashboard(browser, address), path)
        example = Dashboard(browser, address)
        example.open("/logistic")
        timings["A changed predictor on an example"] = (
            statistics.median(drop_a_predictor(example) for _ in range(3)),
            0.5,
        )
    print("| In Chromium | Seconds | Bar |\n|---|--:|--:|")
    for work, (elapsed, bar) in timings.items():
        print(f"| {work} | {elapsed:.2g} | {bar or ''}{', missed' if bar and elapsed > bar else ''} |")


if __name__ == "__main__":
    main()
