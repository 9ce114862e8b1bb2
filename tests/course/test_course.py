"""The self-checks, and what `lcrlib assign` hands out."""

import csv
import re
from math import comb, sqrt

import nbformat
import pytest
from helpers import NOTEBOOKS, contents, run_cells

import lcrlib as lcr
from lcrlib._cli import main
from lcrlib.course import CheckFailed, _assign, checker
from lcrlib.course._problems import PROBLEM_SETS, PROBLEMS, answers
from lcrlib.course._roster import Student

GAME = lcr.Game(3, chips=(2, 2, 4), faces="LLCRRRHHHH")
NAMES = ["B/C", "../x", "=1+1", "李明", "`<b>$x$"]


def hint(problem, answer):
    with pytest.raises(CheckFailed) as failure:
        checker(GAME)(problem, answer)
    return str(failure.value).removeprefix(f"Problem {problem}: ")


def test_typical_mistakes_get_their_own_hints():
    exact = lcr.solve(GAME)
    p = exact.win_probability[1]
    for problem, answer, words in [
        ("1.1", 3 * comb(11, 3), "every chip be in the center"),
        ("1.1", comb(11, 3) - 1, "whose turn"),
        ("1.2", 4**3, "order"),
        ("1.3", 0.2**2 * 0.1 * 0.4, "one ordering"),
        ("1.3", 100 * 12 * 0.2**2 * 0.1 * 0.4, "percentage"),
        ("3.1", sqrt(p * (1 - p) / 10_000), "exact p"),
        ("1.4", 1 - 0.8**2, "direction"),
        ("1.5", lcr.count_states(GAME), "never occur"),
        ("1.6", 3 * 3 * 8, "every finished state"),
        ("2.1", 1 / 1.4, "other player"),
        ("2.3", exact.mean_rolls, "counts rolls"),
        ("2.3", round(exact.mean_turns, 1) + 0.1, "four significant digits"),
        ("2.4", exact.var_turns, "variance"),
        ("2.5", exact.mean_turns, "every turn"),
        ("2.6", exact.win_probability[2], "another seat"),
        ("2.7", 0.2 * 2, "may pay seat 2"),
        ("3.1", 2 * lcr.simulate(GAME, games=10_000, rng=1).win_stderr[1], "two standard errors"),
        ("3.2", (1.96 * sqrt(p * (1 - p)) / 0.001) ** 2, "1.96"),
        ("3.3", 0.95, "promise"),
        ("3.6", exact.win_probability.max() - exact.win_probability.min(), "ordinary start"),
        ("3.6", exact.win_probability, "single number"),
    ]:
        assert words in hint(problem, answer), problem


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_check_fails_on_blanks_and_mistakes_and_keeps_the_answer(problem, capsys):
    (right, _), *mistakes = PROBLEMS[problem](GAME, 1)
    for blank in (..., None, " "):
        assert "no answer yet" in hint(problem, blank)
    for wrong in [
        float("nan"),
        -7,
        1.02 * right,
        *(m for m, _ in mistakes if abs(m / right - 1) > 1e-3),
    ]:
        # Hints are fixed sentences, so no number of the student's game can be in one.
        assert not re.search(r"\d{2}", hint(problem, wrong).replace("1.96", "").replace("95%", ""))
    checker(GAME)(problem, right if isinstance(right, int) else float(f"{right:.4g}"))
    assert "correct" in capsys.readouterr().out


def assign(folder, names, *options):
    folder.mkdir(exist_ok=True)
    (folder / "class.csv").write_text("\n".join(["Name", *names]), "utf-8")
    return main(
        ["assign", "--roster", str(folder / "class.csv"), "--output", str(folder / "out"), *options]
    )


def sheet(output):
    return list(csv.DictReader((output / "answers.csv").read_text("utf-8-sig").splitlines()))


@pytest.fixture(scope="module")
def handed_out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    assert assign(folder, NAMES) == 0
    return folder / "out"


def test_names_stay_plain_text(handed_out):
    rows = sheet(handed_out)
    assert [row["name"] for row in rows] == ["B/C", "../x", "'=1+1", "李明", "`<b>$x$"]
    assert all(re.fullmatch(r"\w+-\w{6}", row["folder"]) for row in rows)
    expected = {
        f"{side}/{r['folder']}/{name}.ipynb"
        for side in ("students", "keys")
        for r in rows
        for name in PROBLEM_SETS
    }
    assert set(contents(handed_out)) == {*expected, "answers.csv"}
    notebook = nbformat.read(
        handed_out / f"students/{rows[-1]['folder']}/{PROBLEM_SETS[0]}.ipynb", 4
    )
    assert notebook.cells[1].source == "Prepared for `` `<b>$x$ ``"


@pytest.mark.parametrize("name", PROBLEM_SETS)
def test_a_student_edition_has_no_solutions_and_fails_while_blank(handed_out, name):
    path = handed_out / "students" / sheet(handed_out)[0]["folder"] / f"{name}.ipynb"
    edition, source = (
        nbformat.read(path, 4),
        nbformat.read(NOTEBOOKS / f"exercises/{name}.ipynb", 4),
    )
    nbformat.validate(edition)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in edition.cells)
    text = "\n".join(cell.source for cell in edition.cells)
    solutions = [cell.source.partition("BEGIN SOLUTION")[2] for cell in source.cells]
    lines = [line for solution in solutions for line in solution.splitlines() if len(line) > 12]
    assert len(lines) > 20
    assert [line for line in lines if line in text] == []
    with pytest.raises(CheckFailed, match="no answer yet"):
        run_cells(path)


@pytest.mark.parametrize("name", PROBLEM_SETS)
def test_keys_pass_their_checks_and_match_the_sheet(handed_out, name):
    for row in sheet(handed_out)[:2]:
        path = handed_out / "keys" / row["folder"] / f"{name}.ipynb"
        namespace, _ = run_cells(path)
        assert namespace["game"].faces == row["faces"]
        checked = re.findall(r'check\(\\"(.\..)\\", (\w+)\)', path.read_text("utf-8"))
        assert [number for number, _ in checked] == [n for n in PROBLEMS if n[0] == name[0]]
        for number, variable in checked:
            assert namespace[variable] == pytest.approx(float(row[f"problem_{number}"]), rel=1e-6)


@pytest.mark.parametrize(
    "changed", [{"players": 2}, {"chips": 3}, {"max_dice": 1}, {"faces": "LCR"}, {"seed": 2}]
)
def test_the_sources_follow_their_parameters(changed):
    base = {"players": 3, "chips": 2, "max_dice": 3, "faces": "LCRRH", "seed": 1}
    for name in PROBLEM_SETS:
        namespace, _ = run_cells(NOTEBOOKS / f"exercises/{name}.ipynb", **base | changed)
    usual = answers(lcr.Game(3, chips=2, faces="LCRRH"), 1)
    assert answers(namespace["game"], namespace["seed"]) != usual


def test_a_students_files_ignore_the_rest_of_the_roster(handed_out, tmp_path):
    assert assign(tmp_path, ["Newcomer", NAMES[3], NAMES[0]]) == 0
    before, after = contents(handed_out), contents(tmp_path / "out")
    shared = before.keys() & after.keys() - {"answers.csv"}
    assert len(shared) == 12
    assert all(before[name] == after[name] for name in shared)


def test_a_huge_class_gets_distinct_games_and_is_told_of_redraws():
    students, notes = [Student(f"Student {i}") for i in range(6000)], []
    dealt = _assign.deal(students, 1, notes)
    assert len({game for game, _ in dealt.values()}) == 6000
    moved = [s for s in students if _assign.deal([s], 1, [])[s] != dealt[s]]
    assert 0 < len(moved) == len(notes) < 30
    assert _assign.deal(students[:1], 2, []) != _assign.deal(students[:1], 1, [])


def test_existing_work_is_not_overwritten(tmp_path, capsys):
    assert assign(tmp_path, ["Ann"]) == 0
    work = next((tmp_path / "out/students").rglob("*.ipynb"))
    work.write_text("my answers")
    before = contents(tmp_path / "out")
    assert assign(tmp_path, ["Ann", "Bo"]) == 1
    assert "nothing was written" in capsys.readouterr().err
    assert contents(tmp_path / "out") == before


def test_without_a_roster_there_is_one_edition(tmp_path):
    assert main(["assign", "--output", str(tmp_path)]) == 0
    assert len(contents(tmp_path / "students")) == len(contents(tmp_path / "keys")) == 3
    assert len(sheet(tmp_path)) == 1
