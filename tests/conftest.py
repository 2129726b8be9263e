"""A fixture that runs a page without a browser, and the --no-skips option."""

import re
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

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


@pytest.fixture
def open_page():
    """open_page("lda", table=None, **session_state) runs that page, on its example unless a table is given."""

    def run(name, table=None, **state):
        page = PageTest(str(ROOT / "pages" / f"{name}.py"), default_timeout=60)
        for key, value in {"table": table, **state}.items():
            page.session_state[key] = value
        return page.run()

    return run


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Count a skipped test as a failure.")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nSkipped tests count as failures. Run with -rs to see why they were skipped.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
