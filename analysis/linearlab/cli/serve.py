"""Serve the dashboard, from a checkout or from an installed wheel."""

import os
import subprocess
import sys
from pathlib import Path

import click

_PACKAGE = Path(__file__).parents[1]


def app_path() -> Path:
    """A wheel carries app.py inside the package; a checkout keeps it at the top."""
    packaged = _PACKAGE / "_app" / "app.py"
    return packaged if packaged.exists() else _PACKAGE.parents[1] / "app.py"


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--port", type=click.IntRange(1, 65535), help="The port. By default, the first free one from 8501.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser window.")
@click.argument("settings", nargs=-1, type=click.UNPROCESSED)
def serve(port: int | None = None, no_browser: bool = False, settings: tuple[str, ...] = ()) -> None:
    """Serve the dashboard on this machine. SETTINGS go to Streamlit, as in --server.maxUploadSize=200."""
    # -P keeps the current folder off the import path, where a user's own streamlit.py or numpy.py would win.
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(app_path()), *settings]
    if port:
        command.append(f"--server.port={port}")
    if no_browser:
        command.append("--server.headless=true")
    if sys.platform == "win32":
        sys.exit(subprocess.call(command))
    # Becoming the server, in place of starting it as a child, lets a service manager's signals reach it.
    os.execv(sys.executable, command)
