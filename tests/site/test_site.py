"""The site, built once with a repository's address, and read in Chromium on loopback.

These tests share a file so that they share a worker, and with it the build.
"""

import json
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest

import lcrlib as lcr

pytest.importorskip("myst_nb", reason="the site's tools are not installed")
playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")

from build_site import build  # noqa: E402
from conf import CDN  # noqa: E402
from hosting import BRANCH, Host  # noqa: E402

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ROOT / ".venv/web/node_modules"
BROWSERS = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
BROWSER = next(filter(None, BROWSERS), None)
PHONE = {"width": 390, "height": 844}
NOTEBOOKS = {
    path.stem: json.loads(path.read_bytes()) for path in sorted(ROOT.glob("notebooks/*.ipynb"))
}
LESSONS = [name for name, notebook in NOTEBOOKS.items() if "## The answer" in str(notebook)]
expect = playwright.expect


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    build(folder, Host.parse("https://github.com/OWNER/NAME", "v1"))
    return folder


@pytest.fixture(scope="module")
def tab(site, tmp_path_factory):
    """A browser's tab, with the site below the top of its server, as it is on GitHub Pages."""
    if not BROWSER or not SCRIPTS.is_dir():
        pytest.skip("needs Chromium, and the scripts that make test installs with npm")
    # Serve the CDN's files too. Intercepting requests instead would turn off the browser's cache.
    top = tmp_path_factory.mktemp("server")
    for path in shutil.copytree(site, top / "site").rglob("*.html"):
        path.write_bytes(path.read_bytes().replace(CDN.encode(), b""))
    for package in SCRIPTS.glob("*/package.json"):
        name = "{name}@{version}".format_map(json.loads(package.read_bytes()))
        (top / name).symlink_to(package.parent)
    (top / "favicon.ico").touch()  # a browser asks for this of its own accord

    handler = partial(SimpleHTTPRequestHandler, directory=top)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with playwright.sync_playwright() as driver:
            offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
            browser = driver.chromium.launch(
                executable_path=BROWSER, args=[offline, "--disable-gpu"]
            )
            tab = browser.new_page(base_url=f"http://127.0.0.1:{server.server_port}/site/")
            tab.set_default_timeout(120_000)
            yield tab
        server.shutdown()


@pytest.fixture
def page(tab):
    """The tab at a phone's size. A test fails if a page logs an error or misses a file."""
    errors = []
    listeners = {
        "console": lambda line: line.type == "error" and errors.append((tab.url, line.text)),
        "pageerror": lambda error: errors.append((tab.url, error.message)),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size(PHONE)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not errors


def visit(page, address):
    page.goto(address)
    page.evaluate("window.MathJax?.startup?.promise")


def descriptions(notebook):
    outputs = [output for cell in notebook["cells"] for output in cell.get("outputs", [])]
    return [o["metadata"]["image/png"]["alt"] for o in outputs if "image/png" in o.get("data", {})]


def test_no_link_is_broken_and_no_page_is_left_out(site):
    pages = {path: path.read_text("utf-8") for path in site.rglob("*.html")}
    links = {}
    for path, html in pages.items():
        links[path] = set()
        for link in set(re.findall(r'<a [^>]*href="([^"]*)"', html)):
            address = urlsplit(link)
            if not address.scheme:
                target = (path.parent / unquote(address.path or path.name)).resolve()
                assert target.is_file() and site in target.parents, (path.name, link)
                assert not address.fragment or f'id="{address.fragment}"' in pages[target], link
                links[path].add(target)
    sources = ["docs/*.md", "docs/*.html", "notebooks/*.ipynb", "notebooks/exercises/*.ipynb"]
    for source in (path for pattern in sources for path in ROOT.glob(pattern)):
        assert site / source.relative_to(ROOT).with_suffix(".html") in links[site / "index.html"]
    for name in set(lcr.__all__) - {"paper", "plots"}:
        assert f'id="lcrlib.{name}"' in pages[site / "api.html"]


def test_no_worked_solution_is_published(site):
    def text(path):
        content = path.read_text("utf-8", errors="ignore")
        if path.suffix == ".ipynb":
            return "".join("".join(cell["source"]) for cell in json.loads(content)["cells"])
        return re.sub(r"<[^>]*>", "", content) if path.suffix == ".html" else content

    def squeezed(words):
        return re.sub(r"&#?\w+;|[^A-Za-z0-9&]+|&", "", words)

    marked = re.compile(r"### BEGIN SOLUTION(.*?)### END SOLUTION", re.DOTALL)
    sets = "".join(map(text, ROOT.glob("notebooks/exercises/*.ipynb")))
    # A solution of a few words, such as one call of solve, may well appear in a lesson.
    solutions = [words for words in map(squeezed, marked.findall(sets)) if len(words) > 60]
    assert len(solutions) > 10
    for path in site.rglob("*.*"):
        if path.is_file() and path.suffix not in (".png", ".pdf", ".css", ".map"):
            published = squeezed(text(path))
            assert not [words for words in solutions if words in published], path
    for path in site.glob("download/notebooks/exercises/*.ipynb"):
        assert "YOUR CODE HERE" in text(path)
        assert not any(cell.get("outputs") for cell in json.loads(path.read_bytes())["cells"])


def test_the_buttons_open_copies_that_install_lcrlib(site):
    source = "git+https://github.com/OWNER/NAME@v1"
    for name, notebook in NOTEBOOKS.items():
        html = (site / f"notebooks/{name}.html").read_text("utf-8")
        assert f"/github/OWNER/NAME/blob/{BRANCH}/notebooks/{name}.ipynb" in html
        assert f"/gh/OWNER/NAME/{BRANCH}?labpath=notebooks%2F{name}.ipynb" in html
        first, *rest = json.loads((site / f"download/notebooks/{name}.ipynb").read_bytes())["cells"]
        assert source in "".join(first["source"])
        assert rest == notebook["cells"]
    assert (site / "download/requirements.txt").read_text().split() == [source]
    assert BRANCH in (ROOT / ".github/workflows/site.yml").read_text()


def read(page, address):
    """Open a page, and return what read_page.js finds there."""
    visit(page, address)
    return page.evaluate(Path(__file__).with_name("read_page.js").read_text("utf-8"))


def test_every_page_reads_on_a_phone(site, page):
    names = [path.relative_to(site) for path in sorted(site.rglob("*.html"))]
    formulas = 0
    for name in (name for name in names if name.parts[0] != "slides"):
        found = read(page, name.as_posix())
        assert found["faults"] == [], name
        assert found["width"] <= PHONE["width"], name
        formulas += found["formulas"]
        if name.stem in NOTEBOOKS:
            assert found["figures"] == descriptions(NOTEBOOKS[name.stem])
            assert not re.search(r"Digests of|import lcrlib|run\.finish\(", found["text"]), name
        if name.stem in LESSONS:
            page.mouse.click(found["button"]["x"] + 5, found["button"]["y"] + 5)
            top = page.evaluate("document.getElementById('the-answer').getBoundingClientRect().y")
            assert 0 <= top < PHONE["height"] / 2, name
    assert formulas > 100


def test_search_finds_a_lesson(page):
    visit(page, "search.html?q=fundamental+matrix")
    expect(page.locator("ul.search a[href*='02_markov_chain']").first).to_be_visible(timeout=60_000)


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_is_a_deck_of_slides(page, name):
    found, figures = read(page, f"slides/{name}.html"), descriptions(NOTEBOOKS[name])
    assert page.evaluate("Reveal.getTotalSlides()") >= 5
    assert found["faults"] == []
    assert set(found["figures"]) <= set(figures)
    assert found["figures"] or not figures


def test_a_deck_works_by_keyboard(page):
    page.set_viewport_size({"width": 800, "height": 300})  # so low that slides must scroll
    visit(page, "slides/02_markov_chain.html")
    # Page Down alone brings the foot of every slide into view.
    feet = page.evaluate("""() => {
      const seen = new Set();
      for (let presses = 0; presses < 400; presses++) {
        const slide = Reveal.getCurrentSlide();
        if (slide.scrollTop + slide.clientHeight >= slide.scrollHeight - 2) seen.add(slide);
        if (Reveal.isLastSlide() && seen.has(slide)) break;
        Reveal.triggerKey(34);
      }
      return seen.size;
    }""")
    assert feet == page.locator(".slides section section").count()
    answer = page.locator("details:not(.code)").last
    answer.evaluate("""(answer) => {
      const { h, v } = Reveal.getIndices(answer.closest("section"));
      Reveal.slide(h, v, 99);
    }""")
    expect(answer.locator("p").first).to_be_hidden()
    answer.locator("summary").press("Space")
    expect(answer.locator("p").first).to_be_in_viewport()


def numbers(text):
    return [float(x.replace("−", "-")) for x in re.findall(r"−?\d+(?:\.\d+)?", text)]


def odds_shown(page):
    """A row for each seat: the seat, its percentage, any standard error, and its worth."""
    rows = page.locator("#odds tbody tr").all_inner_texts()
    return [numbers(row.replace("$", "")) for row in rows]


def test_the_seat_finder_agrees_with_the_library(page):
    games = pd.read_csv(ROOT / "figures/house_rule_games.csv").query("players == 3")
    visit(page, "seats.html?players=3&stake=50&pace=60")
    for index, row in enumerate(games.itertuples()):
        out_after = None if pd.isna(row.out_after) else int(row.out_after)
        rules = {"modified_start": row.modified_start, "dot_to_win": row.dot_to_win}
        exact = lcr.solve(lcr.Game(3, out_after=out_after, **rules))
        page.get_by_label("Rules").select_option(index=index)
        wins = exact.win_probability
        seats, percentages, worths = zip(*odds_shown(page), strict=True)
        assert seats == (1, 2, 3)
        assert percentages == pytest.approx(list(100 * wins), abs=0.0051)
        assert worths == pytest.approx(list(150 * wins / wins.sum() - 50), abs=0.0051)
        assert numbers(page.inner_text("#verdict")) == [wins.idxmax(), wins.idxmin()]
        assert "exact" in page.inner_text("#method")
        minutes, *lengths = numbers(page.inner_text("#length"))[:4]
        assert minutes == round(exact.mean_rolls)
        expected = [exact.mean_turns, exact.std_turns, exact.mean_rolls]
        assert lengths == pytest.approx(expected, abs=0.051)
    assert games.dot_to_win.any()


def test_the_seat_finder_says_no_more_than_its_data(page):
    visit(page, "seats.html")
    shown = page.evaluate("""() => {
      const { rules, players } = document.forms.choice.elements;
      const all = (selector, read) => [...document.querySelectorAll(selector)].map(read);
      return [...rules.options].flatMap((rule) => [...players.options].map((size) => {
        rule.selected = size.selected = true;
        show();
        return {
          rule: rule.text.toLowerCase(), players: Number(size.value),
          best: all("#table .best .number", (e) => Number(e.textContent)),
          worst: all("#table .worst .number", (e) => Number(e.textContent)),
          odds: all("#odds td:nth-child(2)", (e) => parseFloat(e.textContent)),
          text: document.querySelector("article").textContent,
        };
      }));
    }""")
    games, seats = (
        pd.read_csv(ROOT / f"figures/house_rule_{name}.csv", converters={"rule": str.lower})
        .set_index(["rule", "players"])
        .sort_index()
        for name in ("games", "seats")
    )
    assert len(shown) == len(games)
    assert {table["players"] for table in shown} == set(range(2, 21))
    for table in shown:
        key, text = (table["rule"], table["players"]), table["text"]
        data, simulated = seats.loc[key], games.method[key] != "exact"
        assert table["odds"] == pytest.approx(list(100 * data.win_probability), abs=0.0051)
        assert ("are simulated" in text, "are exact" in text) == (simulated, not simulated)
        assert not re.search("NaN|undefined|null", text)
        for word in ("best", "worst"):
            assert table[word] == list(data.seat[data[f"may_be_{word}"]])
            assert bool(re.search(rf"The {word} seat is \d+\.", text)) == (len(table[word]) == 1)


def test_the_seat_finder_works_by_keyboard_and_keeps_the_choice(page):
    visit(page, "seats.html?players=4")
    page.get_by_label("Players").focus()
    for key in ["ArrowDown", "Tab", "ArrowDown", "Tab", "7", "Enter"]:
        page.keyboard.press(key)
    chosen = page.inner_text("article")
    assert "pot of $35.00" in chosen
    visit(page, page.url)
    assert page.inner_text("article") == chosen
    assert page.get_by_label("Rules").evaluate("select => select.selectedIndex") == 1


def test_the_seat_finder_explains_bad_input(page):
    visit(page, "seats.html")
    usual = odds_shown(page)
    visit(page, "seats.html?players=21&rules=<b>mine</b>&stake=-4&pace=slow")
    expect(page.get_by_role("alert")).to_contain_text("“players”, “rules”, “stake” and “pace”")
    assert odds_shown(page) == usual
    page.get_by_label("Each player puts in").fill("1e99")
    expect(page.locator("#money")).to_contain_text("A stake must be from $0 to $10,000")
    assert odds_shown(page) == usual
