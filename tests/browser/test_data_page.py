"""Awkward names and labels reach the Data page as they were written."""

import pandas as pd
from playwright.sync_api import expect

AWKWARD = ["> 50", "__id__", "$a$", "<b>x</b>", "%{y}", "![i](http://localhost/i.png)"]


def test_awkward_text_appears_literally(dashboard, tmp_path):
    numbers = {name: [str(i ** (n + 1) % 17 + 0.5) for i in range(18)] for n, name in enumerate(AWKWARD)}
    frame = pd.DataFrame({"*kind*": AWKWARD * 3} | numbers)
    frame.loc[:3, "> 50"] = "-999"
    frame.loc[5, "__id__"] = AWKWARD[-1]
    frame.to_csv(tmp_path / "**sales**.csv", index=False)
    dashboard.open()
    page = dashboard.upload(tmp_path / "**sales**.csv")

    expect(page.get_by_role("heading", name="**sales**.csv · 18 rows")).to_be_visible()
    expect(page.get_by_text("may stand for a missing value in '> 50'")).to_be_visible()
    warning = page.get_by_test_id("stAlert").inner_text().replace("\u2060", "")
    assert "'__id__' holds numbers" in warning and AWKWARD[-1] in warning
    expect(page.locator(".ytick text")).to_have_text([name if len(name) < 27 else name[:25] + "…" for name in AWKWARD])
    for name in AWKWARD:
        expect(page.get_by_test_id("stDataFrame").locator("td").get_by_text(name, exact=True)).to_be_attached()

    for name in ("$a$", "<b>x</b>"):
        dashboard.choose("Column", name)
        expect(page.locator(".xtitle")).to_have_text(name)
    dashboard.tab("Correlations")
    expect(page.locator(".xtick text")).to_have_text(AWKWARD[:-1])
    expect(page.get_by_test_id("stMain").locator("img")).to_have_count(0)

    dashboard.switch("LDA")
    dashboard.switch("Data")
    expect(page.get_by_role("heading", name="**sales**.csv · 18 rows")).to_be_visible()
