import json

import numpy as np
import pandas as pd

import linearlab as ll
from pages.ui.examples import ELECTION


def on_tab(open_page, tab, frame=None):
    table = None if frame is None else ll.read_table(frame.to_csv(index=False).encode(), name="mine.csv")
    return open_page("lda", table, **{"tabs-lda": tab})


def test_opens_on_penguins_with_regions_loadings_and_confusion(open_page):
    page = open_page("lda")
    assert "of 333 held-out rows" in page.words
    assert "Always guessing Adelie would get 43.8%" in page.words
    assert set(page.charts) == {"projection", "loadings", "confusion"}
    chart = json.loads(page.charts["projection"])
    assert [trace["name"] for trace in chart["data"]] == ["Adelie", "Chinstrap", "Gentoo"]
    assert len(chart["layout"]["shapes"]) == 3
    assert not page.warning


def test_each_tab_gives_its_answer(open_page):
    assert "Wilks' lambda is 0.0187 (p < 0.001)" in on_tab(open_page, "Axes and tests").words
    assert "on 20 df" in on_tab(open_page, "Equal covariances").words
    lda, pca = (float(metric.value) for metric in on_tab(open_page, "Against PCA").metric)
    assert lda > 2 * pca
    page = on_tab(open_page, "How it works")
    page.labelled("Across").select("bill_length_mm").run()
    assert "bill_length_mm (standardised)" in page.charts["turning-line"]


def test_only_two_classes_are_offered_a_threshold(open_page):
    offer = "Choose a threshold for this model"
    assert offer in [button.label for button in open_page("lda", ELECTION.table).button]
    assert offer not in [button.label for button in open_page("lda").button]


def test_unequal_spread_is_named(open_page):
    wide = np.arange(200) % 2
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(3 * wide, 1 + 4 * wide)})
    page = on_tab(open_page, "Equal covariances", frame.assign(label=np.where(wide, "*wide*", "narrow")))
    assert r"\*wide\* has a standard deviation" in page.warning[0].value


def test_a_singular_scatter_is_shrunk_and_has_no_tests(open_page):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(16, 14))).add_prefix("x").assign(label=np.tile(["a", "b"], 8))
    page = on_tab(open_page, "Axes and tests", frame)
    page.labelled("Formula").set_value("label ~ .")
    for tab, words in {"Axes and tests": "no valid test", "Equal covariances": "does not apply"}.items():
        page.session_state["tabs-lda"] = tab
        assert words in page.run().words
    assert "of the way to its diagonal" in page.words
