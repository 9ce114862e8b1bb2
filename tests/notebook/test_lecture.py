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


def open_notebook(page, address):
    page.goto(address)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
    )


def command(page, name):
    page.evaluate(f"async () => {{ await window.jupyterapp.commands.execute('{name}') }}")


def test_the_controls_as_a_lecturer_uses_them(lab):
    expect = playwright.expect
    expect.set_options(timeout=120_000)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=BROWSER)
        page = browser.new_page(viewport={"width": 1024, "height": 6000})
        page.set_default_timeout(120_000)
        open_notebook(page, lab)
        expect(page.locator(".jp-RenderedImage img")).to_have_count(3)  # before any cell has run
        command(page, "notebook:run-all-cells")
        summary, pictures = page.locator(".widget-html-content"), page.locator("img.widget-image")
        expect(summary).to_contain_text(re.compile(r"4 players.*best seat is 4 \(26.22%\)"))
        tracks = page.locator(".noUi-target").all()
        assert len(tracks) == 4
        assert min(track.bounding_box()["width"] for track in tracks) > 100

        # Run the last code cell again, which must not leave two sets of callbacks.
        page.locator(".jp-CodeCell .jp-InputPrompt").last.click()
        first_game = pictures.last.get_attribute("src")
        command(page, "notebook:run-cell")
        expect(pictures.last).not_to_have_attribute("src", first_game)
        page.get_by_role("button", name="Next turn").click()
        turn = page.locator(".widget-slider", has_text="Turn").locator(".widget-readout")
        expect(turn).to_have_text("1")

        summary.evaluate(
            "e => new MutationObserver(() => window.said = (window.said ?? '') + e.textContent)"
            ".observe(e, {childList: true})"
        )
        expect(turn).to_have_text("1")
        charts = pictures.first.get_attribute("src")
        players = page.locator(".widget-slider", has_text="Players").locator(".noUi-handle")
        players.press("ArrowRight")
        expect(summary).to_contain_text(re.compile(r"5 players.*best seat is 4 \(20.63%\)"))
        expect(pictures.first).not_to_have_attribute("src", charts)
        assert "Working" in page.evaluate("window.said")
        page.get_by_label("Modified start").check()
        expect(summary).to_contain_text(re.compile(r"modified start.*\(20.25%\)"))
        page.get_by_label("Dot to win").check()
        page.get_by_label("Out", exact=True).select_option("on the last chip")
        expect(summary).to_contain_text(re.compile(r"dot to win, out on the last chip.*Nobody"))

        # On a laptop, the controls and the table that they change are in view together.
        page.set_viewport_size({"width": 1400, "height": 1000})
        page.get_by_role("button", name="New game").scroll_into_view_if_needed()
        players.evaluate("e => e.closest('.jp-OutputArea').scrollIntoView()")
        for part in (players, pictures.first, pictures.last, turn):
            expect(part).to_be_in_viewport(ratio=0.99, timeout=10_000)

        # Save, end the kernel, and come back another day.
        command(page, "docmanager:save")
        page.evaluate("async () => { await jupyterapp.serviceManager.sessions.shutdownAll() }")
        page.close()
        page = browser.new_page(viewport={"width": 1024, "height": 6000})
        open_notebook(page, lab)
        summary = page.locator(".widget-html-content")
        expect(summary).to_contain_text("The controls need a running kernel")
        command(page, "notebook:run-all-cells")
        expect(summary).to_contain_text("4 players")
        expect(page.get_by_text("model not found")).to_have_count(0)
