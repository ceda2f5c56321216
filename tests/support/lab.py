"""A real JupyterLab, driven through Chromium."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
from playwright.sync_api import sync_playwright

from support.tools import tool

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}
NOTEBOOK = "window.jupyterapp.shell.currentWidget"


class Lab:
    def __init__(self, browser, folder, url, token):
        self.browser, self.folder, self.url, self.token = browser, folder, url, token

    @contextmanager
    def notebook(self, source, theme="Light", size=(1366, 768), classic=False):
        """Open and run a notebook file, or a list of cells. Fails if the page's JavaScript raised."""
        name = f"{secrets.token_hex(3)}.ipynb"
        if isinstance(source, Path):
            book = nbformat.read(source, 4)
        else:
            book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in source])
            book.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(book, self.folder / name)
        write_setting(self.folder, "apputils-extension/themes", {"theme": f"JupyterLab {theme}"})
        page = self.browser.new_page(viewport={"width": size[0], "height": size[1]})
        page.set_default_timeout(60_000)
        faults = []
        page.on("pageerror", lambda error: "blob:" in (error.stack or "") and faults.append(error.stack))
        path = "notebooks" if classic else f"lab/workspaces/{name[:6]}/tree"  # the first is Notebook 7
        page.goto(f"{self.url}{path}/{name}?token={self.token}")
        page.wait_for_function(
            f"window.jupyterapp && {NOTEBOOK}?.sessionContext?.session?.kernel?.status === 'idle'"
        )
        page.evaluate("window.jupyterapp.shell.collapseLeft()")
        page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")
        try:
            yield page
        finally:
            page.evaluate(f"{NOTEBOOK}.sessionContext.shutdown()")
            page.close()
        assert not faults


def write_setting(folder, name, values):
    path = folder / ".settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(values))


@contextmanager
def jupyter_lab(folder):
    chromium, token, runtime = tool("chromium", "chromium-browser"), secrets.token_hex(8), folder / ".runtime"
    for name, values in SETTINGS.items():
        write_setting(folder, name, values)
    environment = os.environ | {
        "JUPYTERLAB_SETTINGS_DIR": str(folder / ".settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(folder / ".workspaces"),
        "JUPYTER_RUNTIME_DIR": str(runtime),
        "JUPYTER_TOKEN": token,
    }
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser"]
    options += ["--JupyterNotebookApp.expose_app_in_browser=True"]
    options += ["--LabApp.extension_manager=readonly", "--LabApp.news_url="]
    with open(folder / ".log", "w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options],
            cwd=folder,
            env=environment,
            stdout=log,
            stderr=log,
        )
    try:
        while "is running at" not in (folder / ".log").read_text():
            assert server.poll() is None, (folder / ".log").read_text()
            time.sleep(0.2)
        url = json.loads(next(runtime.glob("jpserver-*.json")).read_text())["url"]
        with sync_playwright() as playwright:
            yield Lab(playwright.chromium.launch(executable_path=chromium, args=QUIET), folder, url, token)
    finally:
        server.terminate()
        server.wait()


def row(scope, text):
    return scope.locator(".mk-sheet .line", has_text=text)


def block(scope, name):
    return scope.locator(f'.mk-sheet .block[data-place="%{name}"]').first


def drag(page, source, target):
    source.scroll_into_view_if_needed()
    start, end = source.bounding_box(), target.bounding_box()
    page.mouse.move(start["x"] + 30, start["y"] + start["height"] / 2)
    page.mouse.down()
    page.mouse.move(end["x"] + 30, end["y"] + end["height"] / 2, steps=5)
    page.mouse.up()
