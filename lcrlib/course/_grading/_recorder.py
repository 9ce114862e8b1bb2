"""The marker's side of a student's kernel. It writes answers down, and judges none."""

import json
import sys
import warnings
from pathlib import Path
from typing import Any

from lcrlib import course, notebook
from lcrlib._rules import Game
from lcrlib.course._check import BLANK, CHECKED, evidence


class Recorder:
    """Holds a notebook to the game that was dealt, and stands in for its `check`."""

    def __init__(self, path: str, dealt: dict[str, Any], namespace: dict[str, Any]) -> None:
        self._path, self._dealt, self._namespace = Path(path), dealt, namespace
        self._game = Game(**{name: value for name, value in dealt.items() if name != "seed"})
        self._answered: set[str] = set()
        self._start = notebook.start
        vars(notebook)["start"] = self.start
        vars(course)["checker"] = lambda *arguments, **options: self.check
        # IPython's own exit() would end the kernel some cells later.
        namespace.update(dealt, check=self.check, exit=sys.exit, quit=sys.exit)
        warnings.simplefilter("ignore")

    def start(self, name: str, namespace: Any, **options: Any) -> notebook.Run:
        """Begin on the dealt parameters, whatever the cells above have set."""
        dealt = dict(self._dealt)
        run = self._start(name, dealt)
        self._namespace.update(dealt)
        return run

    def check(self, problem: str, answer: Any) -> None:
        if problem not in CHECKED:
            return
        try:
            found = evidence(problem, answer, self._game, self._dealt["seed"])
        except Exception as error:  # in the student's own function or class
            found = f"your code failed with {type(error).__name__}: {error}"
        if found != BLANK:
            self._answered.add(problem)
            with self._path.open("a", encoding="utf-8") as file:
                print(json.dumps([problem, found]), file=file)

    def collect(self, problem: str, variable: str) -> None:
        """Take an answer from its variable, if no check has been given one."""
        if problem not in self._answered:
            self.check(problem, self._namespace.get(variable))


current: Recorder  # set in the kernel, where no name of the student's can hide it
