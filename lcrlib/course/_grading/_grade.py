"""The command itself: place the files, mark them side by side, and write the results together."""

import asyncio
import json
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from lcrlib._engines.simulation._simulate import simulate
from lcrlib._limits import cores, free_memory
from lcrlib._rules import Game
from lcrlib._support._files import check_folder, json_bytes, some_of, write_files
from lcrlib.course._assign import COMMON
from lcrlib.course._grading._handouts import Handout, read_handouts
from lcrlib.course._grading._marking import Marked, digest, mark
from lcrlib.course._grading._pages import WRITTEN, Result, feedback_name, pages
from lcrlib.course._grading._placing import Placed, Register, place_in_common
from lcrlib.course._grading._running import MAX_MEMORY
from lcrlib.course._grading._sheet import Sheet, merge, read_sheet, sheet_content
from lcrlib.course._grading._submissions import Submission, read_submissions
from lcrlib.course._problems import PROBLEM_SETS, solved

_SHEET, _RECORD, _UNPLACED = "grades.csv", "grading.json", "unplaced.txt"
_FORMAT = "lcrlib grade 1"


class _Job(NamedTuple):
    submission: Submission
    handout: Handout
    problem_set: str


def _last_run(output: Path, students: list[Handout], force: bool) -> dict[str, Any]:
    """The record of the last run into `output`, after making sure that all there is ours."""
    check_folder("--output", output)
    try:
        record = json.loads((output / _RECORD).read_bytes())
        record = record if record["format"] == _FORMAT else {}
    except (OSError, KeyError, TypeError, ValueError):
        record = {}
    names = [_SHEET, _RECORD, _UNPLACED, WRITTEN, *map(feedback_name, students)]
    foreign = [n for n in names if (output / n).exists() and n not in record.get("files", [])]
    if foreign and not force:
        raise FileExistsError(
            f"nothing was marked, because {output} holds files that lcrlib has no record of "
            f"writing: {some_of(foreign)}. Choose another folder, or pass --force."
        )
    if record:
        read_sheet(output / _SHEET, record["rows"])  # fail now if it cannot be read
    return record


async def _mark_all(jobs: list[_Job], timeout: float) -> list[Marked]:
    if not jobs:
        return []
    # Compile the engines once, here, and not in the time that the first students are allowed.
    solved(Game(3))
    simulate(Game(3), games=1)
    room = asyncio.Semaphore(max(1, min(cores(), int(free_memory() // MAX_MEMORY))))
    bar = tqdm(total=len(jobs), desc="Marking", unit=" notebooks", leave=False, disable=None)
    done = 0

    async def mark_one(job: _Job) -> Marked:
        nonlocal done
        async with room:
            marked = await mark(*job, timeout)
        done += 1
        bar.update()
        if bar.disable:  # no terminal
            print(f"[{done}/{len(jobs)}] {job.handout}, set {job.problem_set[0]}", flush=True)
        return marked

    with bar:
        return await asyncio.gather(*map(mark_one, jobs))


def _score(marked: Marked) -> tuple[float, int]:
    marks = marked["marks"].values()
    return sum(each["points"] for each in marks), sum(len(each["written"]) for each in marks)


def _remarks(job: _Job, register: Register) -> list[str]:
    """Signs that a notebook is not the one that was dealt to its sender."""
    game, name, remarks = job.submission.game, job.submission.prepared_for, []
    if game != job.handout.game:
        other = register.by_game.get(game) if game else None
        whose = f"holds the game of another student, {other}" if other else "has a changed game"
        remarks.append(f"it {whose}, and was marked on the game that was dealt")
    elif name and name != job.handout.name:
        remarks.append(f"it says that it was prepared for {name}")
    if alias := register.alias(job.submission, job.handout):
        remarks.append(f"it was sent under the name {alias}")
    if any(cell.is_code and "course._" in cell.source for cell in job.submission.cells):
        remarks.append("its code reaches into the checker's own modules")
    return remarks


def _result(
    handout: Handout,
    sets: dict[str, bool],
    tried: dict[str, list[tuple[_Job, Marked]]],
    files: list[Placed],
    earlier: dict[str, Marked],
    register: Register,
) -> Result:
    """One student's marks for each set, and what the instructor should know about them.

    `sets` says of each set in the sheet whether this run is marking it.
    """
    result = Result(handout, {}, {}, [])
    for name in sets:
        if tried[name]:
            job, marked = max(tried[name], key=lambda pair: _score(pair[1]))
            said = [*_remarks(job, register), *marked["notes"]]
            for other, _ in tried[name]:
                said += [f"{other.submission.path} is a duplicate"] * (other is not job)
                said += _remarks(other, register) if other is not job else []
            if len(tried[name]) > 1:
                said.append(f"the best was counted, {job.submission.path}")
            result.marked[name] = marked | {"remarks": said}
        elif name in earlier:
            result.marked[name] = earlier[name]
            said = earlier[name]["remarks"] + ["marks kept from an earlier run"] * sets[name]
        else:
            said = ["missing"]
        if said:
            result.notes.append(f"Set {name[0]}: {'; '.join(said)}.")
    for submission, owner, why_not, _ in files:
        is_extra = submission.fault in ("", "is not a notebook")
        if not owner:
            result.notes.append(f"Not placed: {submission.path} {why_not}.")
        elif not is_extra or len(result.marked) < len(sets):
            result.notes.append(f"Not marked: {submission.path} {why_not}.")
    return result


def _sort_out(placed: list[Placed], only: str | None) -> tuple[list[_Job], list[Placed]]:
    """The notebooks to mark, and the other files, each with its reason."""
    jobs, left = [], []
    for each in placed:
        submission, name = each.submission, each.submission.problem_set
        if submission.fault or not name:
            left.append(each._replace(why_not=submission.fault or "is none of the problem sets"))
        elif only not in (None, name[0]):
            left.append(each._replace(why_not=f"is set {name[0]}"))
        elif each.owner:
            jobs.append(_Job(submission, each.owner, name))
        else:
            left.append(each)
    return jobs, left


def _marks_of(jobs: list[_Job], earlier: dict[str, Any], timeout: float) -> list[Marked]:
    """Run each distinct notebook once, unless the last run marked it without trouble."""
    known = {m["digest"]: m for student in earlier.values() for m in student.values()}
    digests = [digest(*job) for job in jobs]
    fresh = {key: job for key, job in zip(digests, jobs, strict=True) if key not in known}
    known |= zip(fresh, asyncio.run(_mark_all(list(fresh.values()), timeout)), strict=True)
    return [known[key] for key in digests]


def _write(
    output: Path, results: list[Result], sets: list[str], left: list[Placed], last: dict[str, Any]
) -> list[str]:
    rows = last.get("rows", {})
    sheet = read_sheet(output / _SHEET, rows) if last else Sheet([], {}, [])
    written = {}
    for result in results:
        handout = result.handout
        computed = {"name": handout.name, "id": handout.id}
        for name in sets:
            marks = result.marked[name]["marks"] if name in result.marked else {}
            for number, problem in handout.problems(name).items():
                if problem.variable:
                    computed[f"problem_{number}"] = (
                        f"{marks[number]['points'] if number in marks else 0:g}"
                    )
                if problem.question:
                    computed[f"written_{number}"] = ""
        saved = sheet.rows.pop(handout.folder, {})
        row, written[handout.folder] = merge(
            computed, result.notes, saved, rows.get(handout.folder)
        )
        result.row.update(row)
    sheet.others.extend(sheet.rows.values())  # students who are no longer in the handouts
    listed = "".join(f"{each.submission.path} {each.why_not}\n" for each in left)
    files = pages(results, sets) | {_UNPLACED: listed.encode()}
    files[_SHEET] = sheet_content([result.row for result in results], sheet)
    record = {
        "format": _FORMAT,
        "files": sorted({*files, _RECORD, *last.get("files", [])}),
        "sets": sets,
        "rows": written,
        "marked": last.get("marked", {}) | {r.handout.folder: r.marked for r in results},
    }
    write_files(output, files | {_RECORD: json_bytes(record)})
    strays = some_of([row["name"] or "one with no name" for row in sheet.others])
    return [f"Rows of {_SHEET} that match no student were kept at its end: {strays}."] * bool(
        strays
    )


def grade(
    submissions: Path, handouts: Path, output: Path, timeout: float, only: str | None, force: bool
) -> list[str]:
    """Write grades.csv, the feedback and the written answers. Return a report."""
    students = read_handouts(handouts)
    if output.resolve() == submissions.resolve():
        raise ValueError(
            "--output must be another folder than the submissions, which stay as they are"
        )
    found = read_submissions(submissions, [output, handouts / "keys", handouts])
    if [student.folder for student in students] == [COMMON]:
        placed = place_in_common(students[0], found)
        students = list(dict.fromkeys(each.owner for each in placed if each.owner))
        register = Register([])
    else:
        register = Register(students)
        placed = register.place_all(found)
    jobs, left = _sort_out(placed, only)
    named = {each.submission.problem_set for each in placed if each.owner or each.submission.cells}
    wanted = {name for name in PROBLEM_SETS if name[0] == only or (not only and name in named)}
    if not wanted or not found:
        seen = some_of([f"{each.submission.path} {each.why_not}" for each in left]) or "it is empty"
        raise ValueError(f"no problem set was found in {submissions}: {seen}")
    last = _last_run(output, students, force)
    sets, earlier = sorted(wanted.union(last.get("sets", []))), last.get("marked", {})

    tried: dict[Handout, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    for job, marked in zip(jobs, _marks_of(jobs, earlier, timeout), strict=True):
        tried[job.handout][job.problem_set].append((job, marked))
    results, is_marked = [], {name: name in wanted for name in sets}
    for student in students:
        files = [each for each in left if student in (each.owner, *each.suspects)]
        own = earlier.get(student.folder, {})
        results.append(_result(student, is_marked, tried[student], files, own, register))

    unplaced = [each for each in left if not each.owner]
    report = _write(output, results, sets, unplaced, last)
    report += [f"{r.handout}: {' '.join(r.notes)}" for r in results if r.notes]
    report += [f"Not placed: {each.submission.path} {each.why_not}." for each in unplaced]
    count = sum(bool(result.marked) for result in results)
    return [
        *report,
        f"Marked {count} of {len(students)} students. Wrote {_SHEET}, {WRITTEN} and feedback/ "
        f"in {output}",
    ]
