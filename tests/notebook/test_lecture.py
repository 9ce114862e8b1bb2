"""The lecture notebook in a real JupyterLab, driven by headless Chromium on loopback."""

import json
import os
import re
import shutil
import subprocess
import sys
import time

import pytest
from helpers import NOTEBOOKS

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = pytest.mark.skipif(BROWSER is None, reason="no Chromium or Chrome on the PATH")
playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")


@pytest.fixture
def lab(tmp_path):
    """The address of the lecture notebook, in a JupyterLab of our own."""
    shutil.copy(NOTEBOOKS / "09_lecture.ipynb", tmp_path)
    folders = ["CONFIG", "DATA", "RUNTIME"]
    environment = os.environ | {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in folders}
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            while not list(tmp_path.glob("RUNTIME/jpserver-*-open.html")):
                assert server.poll() is None, "JupyterLab did not start"
                time.sleep(0.2)
            info = json.loads(next(tmp_path.glob("RUNTIME/jpserver-*.json")).read_bytes())
            yield f"{info['url']}lab/tree/09_lecture.ipynb?token={info['token']}"
        finally:
            server.terminate()


def test_moving_a_control_changes_the_result(lab):
    expect = playwright.expect
    expect.set_options(timeout=120_000)
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=BROWSER).new_page(
            viewport={"width": 1400, "height": 5000}
        )
        page.set_default_timeout(120_000)
        page.goto(lab)
        expect(page.locator(".jp-RenderedImage img")).to_have_count(2)  # before any cell has run
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
        )
        page.evaluate("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
        summary, pictures = page.locator(".widget-html-content"), page.locator("img.widget-image")
        expect(summary).to_contain_text(re.compile(r"4 players.*best seat is 4 \(26.22%\)"))

        charts = pictures.first.get_attribute("src")
        page.locator(".widget-slider", has_text="Players").locator(".noUi-handle").press(
            "ArrowRight"
        )
        expect(summary).to_contain_text(re.compile(r"5 players.*best seat is 4 \(20.63%\)"))
        expect(pictures.first).not_to_have_attribute("src", charts)

        page.get_by_label("Modified start").check()
        expect(summary).to_contain_text(re.compile(r"modified start.*\(20.25%\)"))

        table = pictures.last.get_attribute("src")
        page.get_by_role("button", name="Next turn").click()
        expect(
            page.locator(".widget-slider", has_text="Turn").locator(".widget-readout")
        ).to_have_text("1")
        expect(pictures.last).not_to_have_attribute("src", table)
