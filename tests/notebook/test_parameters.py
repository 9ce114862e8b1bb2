"""Parameters as people type them: first the reader, then through papermill itself."""

import json
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from helpers import NOTEBOOKS, contents, python, run_cells
from pytest import approx

import lcrlib as lcr
from lcrlib._support import _files
from lcrlib.notebook import ParameterError
from lcrlib.notebook._parameters import understand

YOUR_TABLE = NOTEBOOKS / "07_your_table.ipynb"
DEFAULTS = {"players": 3, "chips": 3, "max_dice": 3, "faces": "LCRHHH", "modified_start": False}
DEFAULTS |= {"position": None, "seat": 1, "stake": 3, "games": 10, "seed": 1, "output_dir": ""}


@pytest.mark.parametrize(
    ("name", "meant", "spellings"),
    [
        ("games", 10**6, [1e6, "1e6", "1E+06", "1,000,000", "1_000_000", "1 000 000", " 1000000 "]),
        ("seed", 2**127 + 1, [2**127 + 1, str(2**127 + 1)]),
        ("players", 4, [4.0, "4.0", "4"]),
        ("modified_start", False, [False, "false", "FALSE", "no", "No", 0]),
        ("modified_start", True, [True, "true", "yes", "YES", 1]),
        ("chips", (4, 1, 2), ["4,1,2", "4, 1, 2", "[4,1,2]", "(4, 1, 2)", "4 1 2", [4, "1", 2.0]]),
        ("chips", (100, 200, 300), ["100,200,300"]),
        ("position", None, [None, "", "None", "null", []]),
        ("faces", "LCRHHH", ["lcrhhh", "LCR...", "lcr…", "L,C,R,.,.,.", list("LCRHHH")]),
        ("stake", 1000.5, [1000.5, "$1,000.50"]),
        ("output_dir", "2026", [2026, Path("2026")]),
    ],
)
def test_spellings(name, meant, spellings):
    for typed in spellings:
        value = understand("07_your_table", DEFAULTS | {name: typed}).values[name]
        assert (value, type(value)) == (meant, type(meant)), typed


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("players", [1, 10**9, "1e999", "many", True, None, [3], float("inf")]),
        ("games", [2.5, 0, -5, "1,00", "1.000.000", "1,5"]),
        ("chips", ["4,1", "4,,2", "4,-1,2", "4,1.5,2", "1,000,000", [3], "0,0,3", 0]),
        ("faces", ["LRH", "LCX", "", 6]),
        ("modified_start", ["maybe", 2, None]),
        ("position", ["1,1", "1,1,1,1", "0,0,0", "0,4,0", "9,9,9", 4]),
        ("seat", [0, 4]),
        ("stake", [0, "free", "1,50", float("nan")]),
        ("seed", [-1, 1.5]),
        ("output_dir", [1.1, True]),
    ],
)
def test_refusals_name_the_parameter_in_one_line(name, values):
    for typed in values:
        with pytest.raises(ParameterError, match=rf"^{name} must [^\n]+$"):
            understand("07_your_table", DEFAULTS | {name: typed})


def test_a_seat_alone_moves_the_first_roll():
    assert understand("07_your_table", DEFAULTS | {"seat": 2}).position == lcr.State((3, 3, 3), 2)
    with pytest.raises(ParameterError, match="seat must be 1 for the modified start"):
        understand("07_your_table", DEFAULTS | {"seat": 2, "modified_start": True})


def papermill(folder, *arguments):
    output = ["-p", "output_dir", folder / "résultats du jour"]
    return python("-m", "papermill", YOUR_TABLE, folder / "run.ipynb", *output, *arguments)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (["playres", "4"], "playres is not a parameter of this notebook. Did you mean players?"),
        (["modified_start", "maybe"], "modified_start must be true or false"),
    ],
)
def test_papermill_stops_in_the_first_cells(tmp_path, typed, message):
    done = papermill(tmp_path, "-p", *typed)
    assert done.returncode != 0
    assert done.stderr.strip().splitlines()[-1].startswith(f"ParameterError: {message}")
    assert list(contents(tmp_path)) == ["run.ipynb"]
    cells = nbformat.read(tmp_path / "run.ipynb", 4).cells
    assert max(cell.get("execution_count") or 0 for cell in cells) == 3


def test_papermill_reads_a_windows_yaml_file(tmp_path):
    text = "players: 3\r\nchips: 4, 1, 2\r\nfaces: llcr.\r\nmodified_start: 'no'\r\ngames: 1e4\r\n"
    (tmp_path / "game.yaml").write_bytes(text.encode("utf-8-sig"))
    done = papermill(tmp_path, "-f", tmp_path / "game.yaml")
    assert done.returncode == 0, done.stderr
    table = pd.read_csv(tmp_path / "résultats du jour/your_table.csv", index_col="seat")
    game = lcr.Game(3, chips=(4, 1, 2), faces="LLCRH")
    assert table.win_probability.to_dict() == approx(lcr.solve(game).win_probability.to_dict())
    assert str(game) in (tmp_path / "run.ipynb").read_text("utf-8")


def test_new_parameters_cannot_overwrite_the_papers_results(tmp_path):
    notebook, same = NOTEBOOKS / "02_markov_chain.ipynb", {"players": 2, "chips": 3}
    manifest = {"paper_scale": True, "notebooks": {notebook.stem: same}}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(ParameterError, match="output_dir must not be"):
        run_cells(notebook, players=2, chips=2, output_dir=tmp_path)
    assert list(contents(tmp_path)) == ["manifest.json"]
    run_cells(notebook, **same, output_dir=tmp_path)
    assert (tmp_path / "markov_chain.csv").exists()


def test_an_output_dir_that_is_a_file_is_refused_at_once():
    with pytest.raises(ParameterError, match="output_dir must be a folder"):
        run_cells(YOUR_TABLE, output_dir=YOUR_TABLE / "results")


def test_an_interrupted_run_leaves_the_earlier_results_whole(tmp_path, monkeypatch):
    run_cells(YOUR_TABLE, players=2, output_dir=tmp_path)
    before, written = contents(tmp_path), []

    def write_two(path, content):
        written.append(write(path, content))
        if len(written) == 2:
            raise KeyboardInterrupt

    write = Path.write_bytes
    monkeypatch.setattr(_files.Path, "write_bytes", write_two)
    with pytest.raises(KeyboardInterrupt):
        run_cells(YOUR_TABLE, players=3, output_dir=tmp_path)
    assert contents(tmp_path) == before
