"""The pages that marking writes: feedback for each student, and everyone's written answers."""

from typing import NamedTuple

import jinja2

from lcrlib.course._grading._handouts import Handout
from lcrlib.course._grading._marking import Marked

WRITTEN = "written.html"


class Result(NamedTuple):
    handout: Handout
    marked: dict[str, Marked]  # by set; a missing set is left out
    row: dict[str, str]  # of grades.csv
    notes: list[str]  # for the instructor only, since they may name other students


def feedback_name(handout: Handout) -> str:
    return f"feedback/{handout.folder}.html"


def pages(results: list[Result], sets: list[str]) -> dict[str, bytes]:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    texts = {
        feedback_name(result.handout): templates.get_template("feedback.html").render(
            result._asdict(), sets={name: result.handout.problems(name) for name in sets}
        )
        for result in results
    }
    asked = {name: results[0].handout.problems(name) for name in sets} if results else {}
    texts[WRITTEN] = templates.get_template(WRITTEN).render(results=results, sets=asked)
    return {name: text.encode(errors="replace") for name, text in texts.items()}
