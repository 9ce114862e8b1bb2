"""Reading what was handed in, and finding whose it is. Nothing here runs a notebook."""

import io
import json
import zipfile
from pathlib import Path

import pytest

from lcrlib import Game
from lcrlib.course._grading import _submissions
from lcrlib.course._grading._handouts import Handout
from lcrlib.course._grading._placing import Register, place_in_common
from lcrlib.course._grading._submissions import Submission, cells_of, read_submissions

PEOPLE = {
    "ann": ("Ann Alpha", "1001", "ann@example.org", "501"),
    "other ann": ("Ann Alpha", "1002", "ann2@example.org", "502"),
    "bob": ("Beta, Bob", "1003", "bbeta@example.org"),
    "jose": ("José Núñez", "1004"),
    "li": ("李明", "1005"),
    "gil": ("Gil Gamma", "1006"),
    "gil delta": ("Gil Gamma-Delta", "1007"),
}
CLASS = {
    key: Handout(name, id_, f"{name}-00000{n}", tuple(others), Game(3, chips=n), 1, Path())
    for n, (key, (name, id_, *others)) in enumerate(PEOPLE.items(), 1)
}
REGISTER = Register(list(CLASS.values()))


def notebook(dealt_to, prepared_for=None):
    own = CLASS[dealt_to]
    code = f"players = 3\nchips = {own.game.chips}\nmax_dice = 3\nfaces = 'LCRHHH'"
    cells = [
        {"cell_type": "markdown", "source": f"Prepared for ` {prepared_for or own.name} `"},
        {"cell_type": "code", "source": code},
        {"cell_type": "code", "source": ['check("1.1", states)']},
    ]
    return json.dumps({"cells": cells}).encode()


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


@pytest.mark.parametrize(
    ("path", "dealt_to", "owner"),
    [
        ("betabob_77_900_1_counting_and_dice-1.ipynb", "bob", "bob"),
        ("betabob_LATE_1001_900_Ann Alpha.ipynb", "ann", "bob"),
        ("alphaann_502_900_hw.ipynb", "ann", "other ann"),
        ("nezjos_78_900_hw.ipynb", "jose", "jose"),
        ("_79_900_hw.ipynb", "li", "li"),
        ("zetazed_80_900_hw.ipynb", "ann", None),
        ("Bob Beta_31_assignsubmission_file_/Ann Alpha-000001/x.ipynb", "ann", "bob"),
        ("Robert Beta_31_assignsubmission_file/x.ipynb", "bob", "bob"),
        ("Ann Alpha_32_assignsubmission_file_/x.ipynb", "other ann", "other ann"),
        ("Ann Alpha_32_assignsubmission_file_/x.ipynb", "bob", None),
        ("Participant_33_assignsubmission_file_/x.ipynb", "gil", "gil"),
        ("Set 1_bbeta_attempt_2026-10-01-10-00-00_x.ipynb", "ann", "bob"),
        ("12-345 - Jose Nunez - Oct 1, 2026 900 AM/x.ipynb", "ann", "jose"),
        ("week 1/李明/final.ipynb", "ann", "li"),
        ("Gil_Gamma_Delta set1.ipynb", "gil", "gil delta"),
        ("Ann Alpha-000002/1_counting_and_dice.ipynb", "ann", "other ann"),
        ("Beta, Bob-000003/zetazed_80_900_hw.ipynb", "ann", "bob"),
        ("STAT 1003/Gil Gamma/hw_2026_10_01.ipynb", "ann", "gil"),
        ("1003.ipynb", "ann", "bob"),
        ("Untitled (3).ipynb", "jose", "jose"),
        ("bob.ipynb", "bob", "bob"),
        ("bob.ipynb", "jose", None),
        ("Bob Beta and Jose Nunez.ipynb", "bob", None),
    ],
)
def test_the_sender_outranks_the_notebook_and_nothing_is_guessed(path, dealt_to, owner):
    placed = REGISTER.place(Submission(path, cells_of(notebook(dealt_to))))
    assert placed.owner == CLASS.get(owner)
    assert bool(placed.why_not) == (owner is None)


def test_an_unnamed_file_is_not_placed_against_other_evidence():
    relabelled = Submission("x.ipynb", cells_of(notebook("jose", "Gil Gamma")))
    assert REGISTER.place(relabelled).owner is None
    paths = [
        f"{who}_{n}_assignsubmission_file_/x.ipynb" for n, who in enumerate(["Participant"] * 2)
    ]
    files = [Submission(path, cells_of(notebook("bob"))) for path in [*paths, "Bob Beta.ipynb"]]
    assert [each.owner for each in REGISTER.place_all(files)] == [None, None, CLASS["bob"]]


def test_gradescopes_list_says_who_sent_each_folder(tmp_path):
    listed = """
submission_1:
  :submitters:
  - {":name": Ann Alpha, ":sid": 1002, ":email": ann2@example.org}
submission_2:
  :submitters:
  - {":name": Gil Gamma, ":sid": ""}
  - {":name": Bob Beta, ":sid": ""}
"""
    files = {f"export/submission_{n}/x.ipynb": notebook("gil") for n in (1, 2)}
    (tmp_path / "a.zip").write_bytes(zipped(files | {"export/submission_metadata.yml": listed}))
    single, group = REGISTER.place_all(read_submissions(tmp_path / "a.zip", []))
    assert single.owner == CLASS["other ann"]
    assert (group.owner, group.suspects) == (None, (CLASS["bob"], CLASS["gil"]))


def test_a_common_edition_has_a_student_for_each_sender():
    paths = ["Zed Zeta_9_assignsubmission_file_/x.ipynb", "Yan/1_counting_and_dice.ipynb"]
    placed = place_in_common(
        CLASS["ann"], [Submission(p, cells_of(notebook("ann"))) for p in paths]
    )
    assert [str(each.owner) for each in placed] == ["Zed Zeta (9)", "Yan"]


def test_a_zip_is_read_whole_and_writes_nothing(tmp_path):
    files = {
        "../../out.ipynb": notebook("ann"),
        "a.zip": zipped({"deep/work.ipynb.txt": notebook("ann")}),
        "b.zip": b"PK broken",
        "cut.ipynb": notebook("ann")[:50],
        "list.ipynb": b"[]",
        "notes.pdf": b"%PDF",
        "__MACOSX/._x.ipynb": b"",
        "a/.ipynb_checkpoints/x.ipynb": notebook("ann"),
    }
    (path := tmp_path / "in/here/class.zip").parent.mkdir(parents=True)
    path.write_bytes(zipped(files))
    found = {s.path: s.problem_set or s.fault[:10] for s in read_submissions(path, [])}
    assert found == {
        "../../out.ipynb": "1_counting_and_dice",
        "a.zip/deep/work.ipynb.txt": "1_counting_and_dice",
        "b.zip": "could not ",
        "cut.ipynb": "is corrupt",
        "list.ipynb": "is corrupt",
        "notes.pdf": "is not a n",
    }
    assert [each for each in tmp_path.rglob("*") if each.is_file()] == [path]


def test_a_zip_past_the_limit_is_refused_and_one_students_costs_only_them(tmp_path, monkeypatch):
    monkeypatch.setattr(_submissions, "MAX_UNPACKED", 10**6)
    (tmp_path / "big.zip").write_bytes(zipped({"x.ipynb": bytes(10**6 + 1)}))
    with pytest.raises(ValueError, match="limit of 1 MB"):
        read_submissions(tmp_path / "big.zip", [])
    (tmp_path / "small.ipynb").write_bytes(notebook("ann"))
    big, small = read_submissions(tmp_path, [])
    assert "limit of 1 MB" in big.fault and small.game == CLASS["ann"].game
