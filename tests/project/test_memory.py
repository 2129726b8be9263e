"""What the server keeps, for whom, and for how long."""

import gc
import weakref

import numpy as np
import pandas as pd
import pytest

from pages.ui.project import opening, session
from pages.ui.project.store import STORE, Store, size_of
from pages.ui.project.workspace import MOST_EARLIER_FILES

PAGES = ["imbalance", "lda", "logistic", "glm", "score", "regression", "data"]


def numbers(seed, rows=100):
    x = np.random.default_rng(seed).normal(size=rows)
    frame = pd.DataFrame({"x": x, "amount": np.exp(x[::-1]), "event": np.roll(x, 7) > x / 2})
    return frame.to_csv(index=False).encode()


@pytest.fixture
def store():
    store = Store(result_minutes=15, project_hours=12, memory_mb=100, clock=lambda: store.now)
    store.now = 0
    return store


def working(store, browser, rows=100):
    workspace = store.create(browser)
    opening.request_upload(workspace, "mine.csv", numbers(0, rows))
    opening.fulfil(workspace)
    store.now += 1
    return workspace


def test_results_go_after_minutes_and_the_project_after_hours(store):
    workspace = working(store, "ada")
    for minutes, has_table in ((14, True), (16, False), (11 * 60, False)):
        store.now = 60 * minutes
        store.sweep()
        assert (bool(workspace.tables), store.latest_work("ada")) == (has_table, workspace)
    assert store.find("bob", workspace.tab) is None and store.latest_work("bob") is None
    store.now = 60 * 60 * 12.1
    store.sweep()
    assert store.find("ada", workspace.tab) is None


def test_over_the_total_results_go_before_projects_and_the_oldest_first(store):
    ada, bob, cy = (working(store, name, 20_000) for name in ("ada", "bob", "cy"))
    store.create("passer-by")
    file, whole = len(numbers(0, 20_000)), size_of(cy)
    assert whole - file == pytest.approx(20_000 * (8 + 8 + 8 + len("True") + 0.5), rel=0.05)

    def kept(bytes_):
        store.memory_mb = (bytes_ + 1000) / 1e6
        store.sweep()
        return [
            (bool(store.latest_work(name)), bool(each.tables))
            for name, each in {"ada": ada, "bob": bob, "cy": cy}.items()
        ]

    assert kept(3 * whole) == [(True, True)] * 3
    assert kept(2 * whole + file) == [(True, False), (True, True), (True, True)]
    assert kept(whole + file) == [(False, False), (True, False), (True, True)]
    assert kept(0) == [(False, False), (False, False), (True, True)]


def test_sessions_and_their_callbacks_hold_no_table(visitor, open_page):
    sessions, tables = [], []
    for seed, name in enumerate(PAGES):
        sessions += [visitor.upload(numbers(seed)), visitor.open(name)]
        tables.append(weakref.ref(visitor.table))
    frames = [weakref.ref(fit.table) for key, fit in visitor.workspace.results.items() if "fit" in key]
    gc.collect()
    assert [table() is not None for table in tables] == [False] * 6 + [True]
    assert len(visitor.workspace.files) == 1 + MOST_EARLIER_FILES
    visitor.workspace.drop_results()
    open_page("data")  # AppTest keeps the globals of the last script that ran.
    gc.collect()
    assert not any(table() for table in tables + frames)


@pytest.mark.parametrize("name", PAGES[:4] + PAGES[5:6])
def test_no_tab_keeps_a_fit_alive(visitor, open_page, name):
    visitor.upload(numbers(1))
    key, sessions = "tabs-imbalance" if name == "imbalance" else f"tabs-{name}", []
    for tab in [tab.label for tab in visitor.open(name).tabs]:
        sessions.append(visitor.open(name, **{key: tab}))
    fits = [weakref.ref(fit.table) for key, fit in visitor.workspace.results.items() if "fit" in key]
    visitor.workspace.drop_results()
    open_page("data")  # AppTest keeps the globals of the last script that ran.
    gc.collect()
    assert fits and not any(fit() for fit in fits)


def test_results_are_limited_in_number(visitor, monkeypatch):
    monkeypatch.setattr(session, "MOST_RESULTS", 3)
    assert "forest" in visitor.open("regression").charts and len(visitor.workspace.results) == 3


def test_closing_frees_the_work_and_asks_first_unless_it_is_saved(visitor):
    page = visitor.upload(numbers(0))
    table = weakref.ref(visitor.table)
    assert "cannot be undone" in page.click("Close project").words and table()
    page.run().download("Save project")
    page.click("Close project")
    gc.collect()
    assert "Penguins" in page.words and "is gone" not in page.words
    assert (visitor.workspace, table()) == (None, None)


def test_after_an_expiry_the_page_says_so_and_does_not_act_on_an_example(visitor):
    visitor.upload(numbers(0))
    page = visitor.open("regression")
    STORE.close(visitor.browser, visitor.tab)
    page.set("Formula", "amount ~ x^2")
    assert "The work at this address is gone" in page.words and "body_mass_g" in page.labelled("Formula").value
    assert "The work at this address is gone" in visitor.open("data").words


def test_a_bare_address_offers_the_browsers_work(visitor):
    visitor.upload(numbers(0), "sales.csv")
    visitor.tab = ""
    assert "sales.csv · 100 rows" in visitor.open("data").click("Go on with it").words
