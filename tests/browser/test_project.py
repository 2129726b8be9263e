"""The visitor's work, through uploads in a row, reloads and other browsers. All the data is synthetic."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect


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
