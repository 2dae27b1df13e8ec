"""A real JupyterLab, started by `hmmbook lab` and driven by Playwright."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager

import nbformat
from playwright.sync_api import sync_playwright

CHROMIUM = (
    os.environ.get("HMMBOOK_BROWSER")
    or shutil.which("chromium")
    or shutil.which("chromium-browser")
)
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
_SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}


@contextmanager
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET)


class Lab:
    def __init__(self, folder, address, token, chromium):
        self.folder, self.address, self.token, self.chromium = folder, address, token, chromium

    def open(self, name, height=1400):
        page = self.chromium.new_page(viewport={"width": 1400, "height": height})
        page.set_default_timeout(60_000)
        page.goto(
            f"{self.address}/lab/workspaces/{secrets.token_hex(4)}/tree/{name}?token={self.token}"
        )
        page.wait_for_selector(".jp-Notebook .jp-Cell")
        page.wait_for_selector("text=/\\| Idle/")
        command(page, "application:toggle-left-area")
        return page

    def run(self, *cells, height=1400):
        """Open a new notebook of these cells, and run them."""
        name = f"{secrets.token_hex(4)}.ipynb"
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        notebook = nbformat.v4.new_notebook(
            cells=list(map(nbformat.v4.new_code_cell, cells)), metadata=kernel
        )
        nbformat.write(notebook, self.folder / name)
        page = self.open(name, height)
        command(page, "notebook:run-all-cells")
        return page


def command(page, name, **arguments):
    page.evaluate(
        "([name, given]) => jupyterapp.commands.execute(name, given).then(() => 0)",
        [name, arguments],
    )


@contextmanager
def running_lab(home, chromium):
    for name, settings in _SETTINGS.items():
        path = home / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    private = {
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "spaces",
        "JUPYTER_RUNTIME_DIR": "run",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTER_CONFIG_DIR": "config",
    }
    options = ["--no-browser", "--allow-root", "--ip", "127.0.0.1", "--port", str(port)]
    options += [
        "--expose-app-in-browser",
        "--LabApp.extension_manager=readonly",
        "--LabApp.news_url=None",
    ]
    with (home / "lab.log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "hmmbook.cli", "lab", str(home / "lessons"), *options],
            env=os.environ | {name: str(home / folder) for name, folder in private.items()},
            stdout=log,
            stderr=log,
        )
    try:
        address = f"http://127.0.0.1:{port}"
        yield Lab(home / "lessons", address, _token(home, address), chromium)
    finally:
        server.terminate()
        server.wait(30)


def _token(home, address):
    for _ in range(240):
        time.sleep(0.25)
        try:
            urllib.request.urlopen(f"{address}/api").close()
            return json.loads(next((home / "run").glob("jpserver-*.json")).read_text())["token"]
        except (OSError, StopIteration, ValueError):
            continue
    raise TimeoutError((home / "lab.log").read_text())
