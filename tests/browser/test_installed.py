"""The package, installed outside the checkout, serves the dashboard with its examples and settings."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
SHIPPED = ("analysis", "pages", "data", ".streamlit", "app.py", "pyproject.toml", "README.md", "LICENSE", ".gitignore")
UV = (sys.executable, "-m", "uv", "--quiet")


def run(*command, cwd):
    subprocess.run(command, cwd=cwd, check=True)


def wheel(folder):
    run(*UV, "build", "--wheel", "--no-build-isolation", "--python", sys.executable, "--out-dir", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A repository of the files as they are now, so that uncommitted work is tested too."""
    for name in SHIPPED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    git = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for arguments in (("init", "--quiet"), ("add", "."), ("commit", "--quiet", "--message=Test")):
        run(*git, *arguments, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_serves_the_dashboard(package, tmp_path, tmp_path_factory, serve, visit, monkeypatch):
    # The new environment borrows this one's libraries. A folder named in a .pth file brings no editable install along.
    home = tmp_path_factory.mktemp("environment")
    venv.create(home, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    source = package(tmp_path_factory.mktemp("source"))
    run(*UV, "pip", "install", "--python", home, "--no-deps", "--no-build-isolation", source, cwd=tmp_path)

    monkeypatch.delenv("PYTHONPATH", raising=False)
    for name in ("app", "pages", "analysis", "streamlit"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('A file in the current folder was imported.')")
    with serve([Path(paths["scripts"], "linearlab"), "serve", "--no-browser", "--port"], tmp_path) as address:
        dashboard = visit(address)
        page = dashboard.open("/lda")
        expect(page.get_by_text("Gentoo").first).to_be_visible()
        expect(page.get_by_test_id("stApp")).to_have_css("color", "rgb(27, 37, 51)")
        assert page.request.get(f"{address}/assets/plotly.min.js").ok
        (process,) = (child for child in psutil.Process().children() if child.cwd() == str(tmp_path.resolve()))
        assert any("_app" in argument for argument in process.cmdline())
        listening = {each.laddr.ip for each in process.net_connections() if each.status == psutil.CONN_LISTEN}
        assert listening and listening <= {"127.0.0.1", "::1"}
