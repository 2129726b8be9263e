"""Fixtures that drive the real dashboard in Chromium."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
FAILURES = '[data-testid="stException"], .st-key-unexpected-error'
IDLE = '[data-testid="stApp"][data-test-script-state="notRunning"][data-test-connection-state="CONNECTED"]'
# WebGL in software for the 3-D views, and no way to reach any host but the test's own server.
CHROMIUM_FLAGS = [
    "--enable-unsafe-swiftshader",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

expect.set_options(timeout=30_000)


@contextmanager
def serving(command, folder):
    """Run a command, with a free port as its last argument, and give its address once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([*command, str(port)], cwd=folder) as process:
        try:
            deadline = time.monotonic() + 90
            while not _listens(port):
                assert process.poll() is None and time.monotonic() < deadline, "The server did not start."
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class Dashboard:
    """One visitor. `page` is the Playwright page; requests to any other server are noted."""

    def __init__(self, browser, address, **context):
        self.address = address
        self.outside_requests = []
        self.page = browser.new_context(**{"viewport": {"width": 1280, "height": 900}} | context).new_page()
        self.page.on("request", self._note)

    def _note(self, request):
        if urlsplit(request.url).netloc not in ("", urlsplit(self.address).netloc):
            self.outside_requests.append(request.url)

    def open(self, path="/"):
        """Load an address afresh. With no tab's ID in it, that starts a new project."""
        self.page.goto(self.address + path)
        self.page.locator("h1").first.wait_for(timeout=60_000)
        return self.settle()

    def reload(self):
        self.page.reload()
        self.page.locator("h1").first.wait_for(timeout=60_000)
        return self.settle()

    def switch(self, title):
        """Follow a link of the navigation, which keeps the session."""
        self.page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()
        return self.settle()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        return self.settle()

    def choose(self, label, option, within=None):
        """Pick an option of a select box, after unfolding the section that it is `within`."""
        section = self.page.get_by_test_id("stExpander").filter(has_text=within) if within else self.page
        if within and not section.locator("details[open]").count():
            section.locator("summary").click()
            self.page.wait_for_timeout(600)  # A list that opens while the section slides open would close again.
        box = section.get_by_role("combobox", name=label)
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        self.page.locator("h1").click()  # Closes the list of a multiple choice.
        return self.settle()

    def type_formula(self, formula):
        self.page.get_by_role("textbox", name="Formula").fill(formula)
        self.page.get_by_role("textbox", name="Formula").blur()
        return self.settle()

    def download(self, label, folder):
        with self.page.expect_download(timeout=120_000) as started:
            self.page.get_by_role("button", name=label).filter(has_text=label).click()
        path = folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def upload(self, path):
        with self.page.expect_response(lambda response: "upload_file" in response.url, timeout=120_000):
            self.page.locator('input[type="file"]').first.set_input_files(path)
        return self.settle()

    def settle(self):
        """Wait until the script has run, and any rerun that it asked for. Fail if it raised."""
        for _ in range(2):
            self.page.wait_for_timeout(200)
            self.page.locator(IDLE).wait_for(timeout=120_000)
        expect(self.page.get_by_test_id("stSkeleton")).to_have_count(0)
        assert not self.page.locator(FAILURES).count(), "The page raised an exception: see the server's log."
        return self.page


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on the PATH. On Debian: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@pytest.fixture(scope="session")
def server(browser):
    command = [sys.executable, "-m", "streamlit", "run", "app.py", "--server.headless=true", "--server.port"]
    with serving(command, ROOT) as address:
        yield address


@pytest.fixture
def visit(browser):
    """visit(address) is a new visitor, who must have met no exception and asked no other server for anything."""
    visitors = []

    def arrive(address, **context):
        visitors.append(Dashboard(browser, address, **context))
        return visitors[-1]

    yield arrive
    for visitor in visitors:
        failures = visitor.page.locator(FAILURES).count()
        visitor.page.context.close()
        assert (failures, visitor.outside_requests) == (0, [])


@pytest.fixture
def dashboard(visit, server):
    return visit(server)


@pytest.fixture
def serve():
    return serving
