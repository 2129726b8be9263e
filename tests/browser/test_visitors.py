import numpy as np
import pandas as pd
from playwright.sync_api import expect

VISITORS = 4
ROWS = 60_000  # Past the size at which Streamlit's own caches would hash only a sample.


def test_simultaneous_visitors_each_get_their_own_answer(visit, server, tmp_path):
    """The files share their name, shape and all but one row."""
    x = np.random.default_rng(0).normal(size=ROWS).round(3)
    y = (x + np.random.default_rng(1).normal(size=ROWS)).round(3)
    visitors, means = [visit(server) for _ in range(VISITORS)], []
    for visitor in visitors:
        visitor.page.goto(server)
    for number, visitor in enumerate(visitors):
        y[ROWS // 2] = ROWS * (number + 1)
        means.append(np.polyfit(x, y, 1)[1])
        file = {
            "name": "sales.csv",
            "mimeType": "text/csv",
            "buffer": pd.DataFrame({"x": x, "y": y}).to_csv(index=False).encode(),
        }
        visitor.page.locator('input[type="file"]').set_input_files(file)
    for visitor in visitors:
        expect(visitor.page.get_by_role("heading", name="sales.csv")).to_be_visible(timeout=90_000)
    for visitor in visitors:
        visitor.page.get_by_text("Predict a number").click()
    for visitor, mean in zip(visitors, means, strict=True):
        row = visitor.page.get_by_role("row").filter(has_text="Intercept")
        expect(row.get_by_role("cell").nth(1)).to_have_text(f"{mean:#.3g}", timeout=90_000)
