"""`lcrlib reproduce` in other people's folders, on one small notebook of our own."""

import json
import shutil

import nbformat
import pytest
from helpers import NOTEBOOKS, ROOT, contents
from nbformat.v4 import new_code_cell, new_notebook

from lcrlib._cli import main
from lcrlib.paper import _printed, _reproduce

WORK = """
import lcrlib as lcr
from lcrlib import notebook as nb
run = nb.start("20_mine", globals())
run.data("mine", lcr.solve(run.game).win_probability)
run.check({"chips_in_box": 8 * chips})
run.finish()
"""


@pytest.mark.parametrize(
    "name", ["figure_1.png", "table_1.tex", "manifest.json", "paper_check.csv"]
)
def test_a_thesis_folder_is_refused_before_the_work(tmp_path, monkeypatch, capsys, name):
    monkeypatch.setattr(_reproduce, "execute_all", None)
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures" / name).write_text('{"files": ["figure_1.png"]}')
    monkeypatch.chdir(tmp_path)
    assert main(["reproduce"]) == 1
    assert f"{name}. Choose another folder, or pass --force" in capsys.readouterr().err
    assert list(contents(tmp_path)) == [f"figures/{name}"]


def test_the_releases_results_count_as_our_own(tmp_path, monkeypatch):
    class ReachedTheWork(Exception):
        pass

    def execute_all(jobs):
        raise ReachedTheWork

    monkeypatch.setattr(_reproduce, "execute_all", execute_all)
    manifest = shutil.copy(ROOT / "tests/data/format_1/manifest.json", tmp_path)
    (tmp_path / "executed").mkdir()
    listed = json.loads((tmp_path / manifest).read_bytes())["files"]
    for name in [*listed, "paper_check.csv", "executed/01_the_game.ipynb"]:
        (tmp_path / name).write_text("as released")
    with pytest.raises(ReachedTheWork):
        main(["reproduce", "--output", str(tmp_path)])


def test_a_new_notebook_joins_and_edited_defaults_are_not_the_papers(tmp_path, monkeypatch):
    folder, output = tmp_path / "{braces}/notebooks", tmp_path / "{out}"
    folder.mkdir(parents=True)
    monkeypatch.setattr(_reproduce, "notebook_folder", lambda: folder)
    one_value = _printed.printed_values().loc[["chips_in_box"]]
    monkeypatch.setattr(_reproduce, "printed_values", lambda: one_value)

    def paper_scale(players, *options):
        defaults = f'players: int = {players}\nchips: int = 3\noutput_dir: str = ""'
        cells = [new_code_cell(defaults, metadata={"tags": ["parameters"]}), new_code_cell(WORK)]
        about = {"lcrlib": {"parameters": {"players": 2, "chips": 3}}}
        usual = nbformat.read(NOTEBOOKS / "01_the_game.ipynb", 4).metadata
        notebook = new_notebook(cells=cells, metadata=usual | about)
        nbformat.write(notebook, folder / "20_mine.ipynb")
        assert main(["reproduce", "--output", str(output), *options]) == 0
        assert len((output / "mine.csv").read_text().splitlines()) == players + 1
        return json.loads((output / "manifest.json").read_bytes())["paper_scale"]

    output.mkdir()
    (output / "mine.csv").write_text("in the way")
    assert paper_scale(2, "--force") is True
    assert paper_scale(3) is False
