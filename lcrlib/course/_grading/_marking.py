"""Marking one notebook: its checked answers by running it, and its written ones for the eye."""

import re
from collections import defaultdict
from hashlib import sha256
from typing import TypedDict

from lcrlib import __version__
from lcrlib.course._assign import parameters
from lcrlib.course._check import objection
from lcrlib.course._grading._handouts import Handout, Problem
from lcrlib.course._grading._running import Outcome, Step, collecting, run
from lcrlib.course._grading._submissions import HEADING, Cell, Submission

_PROMPTS = re.compile(
    r"\*?YOUR ANSWER HERE\*?|^ *(# YOUR CODE HERE|### (BEGIN|END) SOLUTION)$\n?", re.M
)
_MAX_TEXT = 20_000  # characters shown of one answer


class Mark(TypedDict):
    """One student's work on one problem."""

    points: float
    answer: str
    verdict: str
    written: str
    code: str
    printed: str
    image: str
    error: str


class Marked(TypedDict):
    digest: str  # of all that the marks depend on; empty if another run might differ
    marks: dict[str, Mark]
    notes: list[str]  # on how it ran
    remarks: list[str]  # those, and any on where it came from


def _sections(cells: list[Cell], problems: dict[str, Problem]) -> dict[str, list[Cell]]:
    """The cells under each problem. A cell's id finds its problem if the heading is gone."""
    by_id = {cell.id: number for number, each in problems.items() for cell in each.cells if cell.id}
    headed = {m[1] for cell in cells if not cell.is_code and (m := HEADING.match(cell.source))}
    sections, number = defaultdict(list), ""
    for cell in cells:
        heading = None if cell.is_code else HEADING.match(cell.source)
        if heading and heading[1] in problems:
            number = heading[1]
        elif cell.id in by_id and by_id[cell.id] not in headed:
            number = by_id[cell.id]
        sections[number].append(cell)
    return sections


def _steps(
    cells: list[Cell], key: list[Cell], problems: dict[str, Problem], where: dict[int, str]
) -> list[Step]:
    """The student's code in its own order, with each answer collected as its problem ends."""
    steps = []
    if not any(cell.is_code and ".start(" in cell.source for cell in cells):
        set_up = _sections(key, problems)[""]
        steps = [Step("", cell.source) for cell in set_up if cell.is_code and cell.id != "install"]
    collect = {n: collecting(n, each.variable) for n, each in problems.items() if each.variable}
    for cell, following in zip(cells, [*cells[1:], None], strict=True):
        number = where[id(cell)]
        if cell.is_code and 'find_spec("lcrlib")' not in cell.source:  # the cell that installs
            steps.append(Step(number, cell.source))
        if number in collect and where.get(id(following)) != number:
            steps.append(collect[number])
    return [*steps, *collect.values()]


def _own_text(cells: list[Cell], problem: Problem, is_code: bool) -> str:
    """What the student added to a problem's cells."""
    given = [c.source for c in problem.cells if c.is_code == is_code and "SOLUTION" not in c.source]
    texts = []
    for text in (cell.source for cell in cells if cell.is_code == is_code):
        for source in given:
            text = text.replace(source.strip(), "")
        texts.append(_PROMPTS.sub("", text).strip())
    return "\n\n".join(filter(None, texts))[:_MAX_TEXT]


def _mark(problem: Problem, cells: list[Cell], outcome: Outcome, handout: Handout) -> Mark:
    number, found = problem.number, outcome.answers.get(problem.number, "no answer.")
    try:
        hint = objection(number, found, handout.game, handout.seed) if problem.variable else ""
    except ValueError:  # a list of the wrong length
        hint = "the answer could not be read."
    stops = [f"A cell {what}, and was left out." for n, what in outcome.stopped if n == number]
    is_read = bool(problem.question)
    return Mark(
        points=problem.points if hint is None else 0,
        answer=f"{found:.10g}" if isinstance(found, float) else "",
        verdict="correct" if hint is None else hint.removeprefix("not yet. "),
        written=_own_text(cells, problem, is_code=False) if is_read else "",
        code=_own_text(cells, problem, is_code=True),
        printed=outcome.printed.get(number, "") if is_read else "",
        image=re.sub(r"[^\w+/=]", "", outcome.images.get(number, ""), flags=re.A) * is_read,
        error=" ".join([*stops, outcome.errors.get(number, "")]).strip(),
    )


def _notes(outcome: Outcome) -> list[str]:
    def place(number: str) -> str:
        return f"in {number}" if number else "above the first problem"

    notes = [f"a cell {place(n)} {what}, and was left out" for n, what in outcome.stopped]
    for number, error in outcome.errors.items():
        if number not in dict(outcome.stopped):  # there, the check fails for want of the cell
            notes.append(f"a cell {place(number)} failed ({error.partition(':')[0]})")
    if not outcome.finished:
        notes.append("it never ran to its end, so later problems earned nothing")
    return notes


def digest(submission: Submission, handout: Handout, problem_set: str) -> str:
    facts = __version__, submission.cells, handout.key(problem_set), handout.seed
    return sha256(repr(facts).encode()).hexdigest()


async def mark(
    submission: Submission, handout: Handout, problem_set: str, timeout: float
) -> Marked:
    problems = handout.problems(problem_set)
    sections = _sections(submission.cells, problems)
    where = {id(cell): number for number, cells in sections.items() for cell in cells}
    steps = _steps(submission.cells, handout.key(problem_set), problems, where)
    outcome = await run(steps, parameters(handout.game, handout.seed), timeout)
    notes = _notes(outcome)
    return Marked(
        digest="" if notes else digest(submission, handout, problem_set),
        marks={n: _mark(each, sections[n], outcome, handout) for n, each in problems.items()},
        notes=notes,
        remarks=[],
    )
