"""Fixtures that run a page without a browser, and the --no-skips option."""

import json
import re
import secrets
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

import linearlab as ll
from pages.ui.examples import EXAMPLES
from pages.ui.project import opening
from pages.ui.project.record import File
from pages.ui.project.store import STORE
from pages.ui.project.tables import prepared

ROOT = Path(__file__).parents[1]


class PageTest(AppTest):
    """An AppTest that fails on any exception, and can be read as a visitor reads it."""

    def _run(self, *args, **kwargs):
        super()._run(*args, **kwargs)
        assert not self.exception, "\n".join([self.exception[0].message, *self.exception[0].stack_trace])
        return self

    @property
    def words(self):
        """Headings, prose, messages and metrics, with Markdown escapes undone."""
        kinds = ("title", "header", "subheader", "markdown", "caption", "text", "info", "success", "warning", "error")
        lines = [element.value for kind in kinds for element in getattr(self, kind)]
        lines += [f"{metric.label}: {metric.value}" for metric in self.metric]
        return re.sub(r"\\(\W|_)", r"\1", "\n".join(lines)).replace("\u2060", "")

    @property
    def charts(self):
        """Key -> plotly JSON."""
        return {chart.key: chart.proto.spec for chart in self.get("plotly_chart")}

    def labelled(self, label):
        """The one widget with this label."""
        (widget,) = (node for node in self._tree if hasattr(node, "set_value") and getattr(node, "label", "") == label)
        return widget

    @property
    def printed(self):
        return "".join(element.proto.body for element in self.get("html"))

    @property
    def dial(self):
        """What the threshold control is sent."""
        return json.loads(self._control.proto.json)

    @property
    def _control(self):
        (control,) = (c for c in self.get("bidi_component") if c.proto.component_name == "threshold_control")
        return control

    def report(self, **view):
        """Send what the threshold control sends after a drag or a pin."""
        view = {name: self.dial[name] for name in ("id", "threshold", "byHand", "pins")} | view
        states = self._tree.get_widget_states()
        states.widgets.add(
            id=self._control.proto.id, json_value=json.dumps({"view": view | {"report": secrets.token_hex()}})
        )
        return self._run(states)

    def set(self, label, value):
        return self.labelled(label).set_value(value).run()

    def click(self, label):
        return self.labelled(label).click().run()

    def upload(self, **files):
        listed = [(name, content, "application/octet-stream") for name, content in files.items()]
        uploader = self.file_uploader[0]
        return uploader.set_value(listed if uploader.proto.multiple_files else listed[0]).run()

    def download(self, label):
        (button,) = (button for button in self.button if button.label == label)
        return button.click().run().visitor.workspace.downloads.popitem()[1]


class Visitor:
    """One browser tab. Each page that it opens is a new session, as after a reload."""

    def __init__(self):
        self.browser = secrets.token_urlsafe(32)
        self.tab = STORE.create(self.browser).tab

    @property
    def workspace(self):
        return STORE.find(self.browser, self.tab)

    @property
    def project(self):
        return self.workspace.project

    @property
    def table(self):
        return prepared(self.workspace, self.project.work("data")).table

    def open(self, name, **state):
        page = PageTest(str(ROOT / "pages" / f"{name}.py"), default_timeout=60)
        page.visitor, page.query_params["tab"] = self, self.tab
        for key, value in {"browser": self.browser, **state}.items():
            page.session_state[key] = value
        return page.run()

    def upload(self, content, name="mine.csv"):
        """Upload bytes or a DataFrame on the Data page, and give that page."""
        content = content if isinstance(content, bytes) else content.to_csv(index=False).encode()
        return self.open("data").upload(**{name: content})

    def edit(self, column, **values):
        """Fill in a column's form on the Data page, and apply it."""
        page = self.open("data").set("Column", column)
        for label, value in values.items():
            page.labelled(label).set_value(value)
        return page.click("Apply")

    def model(self, page):
        """The model that a page exports."""
        tabs = "tabs-imbalance" if page == "imbalance" else f"tabs-{page}"
        shown = self.open(page, **{tabs: "Export"})
        shown.session_state[tabs] = "Export"
        return ll.load_model(shown.download("Model"))


@pytest.fixture
def new_visitor(monkeypatch):
    # A page that runs alone has no others to switch to.
    monkeypatch.setattr(st, "switch_page", lambda page: st.rerun())
    visitors = []
    yield lambda: visitors.append(Visitor()) or visitors[-1]
    for visitor in visitors:
        visitor.workspace and visitor.workspace.clear()


@pytest.fixture
def trial():
    """A synthetic trial of 240 patients."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "patient": [f"P{number:03}" for number in range(1, 241)],
            "age": rng.integers(20, 80, 240),
            "dose": rng.normal(5, 1, 240).round(2),
            "arm": rng.choice(["a", "b", "c"], 240),
            "site": rng.choice([f"s{number:02}" for number in range(12)], 240),
        }
    )
    frame["relapse"] = np.where(rng.logistic(size=240) < frame.dose - 5.8, "yes", "no")
    return frame.assign(weight=(50 + 2 * frame.dose + 0.2 * frame.age + rng.normal(size=240)).round(2))


@pytest.fixture
def visitor(new_visitor):
    return new_visitor()


@pytest.fixture
def open_page(new_visitor):
    """open_page("lda", table=None, **session_state) runs that page for a new visitor, who has opened the table."""

    def run(name, table=None, **state):
        visitor = new_visitor()
        if table is not None:
            example = next((example for example in EXAMPLES if example.table is table), None)
            found = visitor.workspace
            opening.request(found, File.of(example) if example else found.add_file(table.name, table.source))
        return visitor.open(name, **state)

    return run


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Count a skipped test as a failure.")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nSkipped tests count as failures. Run with -rs to see why they were skipped.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
