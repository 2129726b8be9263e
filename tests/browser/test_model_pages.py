"""What only a browser can show about the model pages."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

AWKWARD = ["> 50", "__id__", "$a$", "<b>x</b>", "%{y}", "![i](i.png)"]


@pytest.mark.parametrize("path", ["/regression", "/logistic", "/glm", "/lda", "/imbalance"])
def test_a_cold_deep_link_draws_a_fitted_example(dashboard, path):
    expect(dashboard.open(path).locator(".js-plotly-plot .point, .js-plotly-plot .js-line").first).to_be_attached()


def test_choices_survive_page_switches_and_names_stay_text(dashboard, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 6)), columns=AWKWARD).assign(kind=rng.choice(AWKWARD, 300))
    frame["*y*"] = frame[AWKWARD] @ np.arange(6, 0, -1) + rng.normal(size=300)
    frame.to_csv(tmp_path / "awkward.csv", index=False)
    dashboard.open("/")
    dashboard.upload(tmp_path / "awkward.csv")
    page = dashboard.switch("Regression")
    dashboard.choose("kind", "<b>x</b>", within="Reference levels")
    dashboard.switch("Data")
    dashboard.switch("Regression")

    expect(page.get_by_role("row").filter(has_text="reference")).to_contain_text("kind[<b>x</b>]")
    expect(page.locator(".st-key-forest .ytick text").first).to_have_text(AWKWARD[0])
    assert page.locator(".st-key-forest .ytick text").all_text_contents()[:6] == AWKWARD
    assert page.locator(".printed td:first-child").all_inner_texts()[1:7] == AWKWARD
    words = page.get_by_test_id("stMain").get_by_role("list").first.inner_text().replace("\u2060", "")
    assert all(f"in {name} (" in words for name in AWKWARD[:3]) and "*y* is" in words
    for tab in ("Effects", "Tests", "Checks", "Compare"):
        dashboard.tab(tab)
        expect(page.get_by_test_id("stMain").locator("img, .katex")).to_have_count(0)
