"""Keeping a live kernel from answering the question that it was asked before."""

import ast
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from IPython import get_ipython
from IPython.core.error import InputRejected

from lcrlib._typed import ParameterError
from lcrlib.notebook._cells import Settings, is_parameters_cell, settings_in


class _Stopped(ParameterError, InputRejected):
    """IPython lets only an InputRejected keep a cell from running."""


def _read(node: ast.AST) -> Iterator[str]:
    """The names that code reads at once: a function's body runs later."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        yield node.id
    elif not isinstance(node, ast.FunctionDef | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from _read(child)


def _bound(cell: ast.AST) -> Iterator[str]:
    for node in ast.walk(cell):
        match node:
            case (
                ast.Name(name, ast.Store())
                | ast.FunctionDef(name)
                | ast.ClassDef(name)
                | ast.alias(name, None)
                | ast.alias(_, str(name))
            ):
                yield name


def _calls_start(cell: ast.AST) -> bool:
    calls = (ast.unparse(node.func) for node in ast.walk(cell) if isinstance(node, ast.Call))
    return any(called.rpartition(".")[2] in ("start", "Run") for called in calls)


class Guard(ast.NodeTransformer):
    """Sees each cell before and after it runs, and remembers the last good parameters.

    While the parameters are refused, or changed and not yet read, a cell that uses an earlier
    result is stopped. Once new ones are read it only draws a warning, since one may keep a result
    on purpose, to compare.
    """

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace, self.imports = namespace, set(namespace)
        self.settings: Settings = {}
        self.values: dict[str, str] = {}
        self.cells_read = 0
        self.trouble = ""
        self.stale: set[str] = set()

    @classmethod
    def of(cls, namespace: dict[str, Any]) -> "Guard | None":
        """The guard of the kernel whose globals these are, if its cells are kept in a history."""
        shell = get_ipython()
        if shell is None or shell.user_ns is not namespace:
            return None
        if not _calls_start(ast.parse(namespace["In"][-1])):  # as under nbval or %run
            return None
        guard = next((each for each in shell.ast_transformers if isinstance(each, cls)), None)
        if guard is None:
            shell.ast_transformers.append(guard := cls(namespace))
            shell.events.register("post_run_cell", guard.after_cell)
        return guard

    def history(self) -> list[str]:
        """The cells run since the parameters were last accepted."""
        return self.namespace["In"][self.cells_read :]

    def refuse(self, error: Exception) -> None:
        self.trouble = f"the parameters were refused ({str(error).rstrip('.')})"

    def accept(self, settings: Settings, values: Mapping[str, Any]) -> None:
        now = {name: repr(value) for name, value in values.items()}
        if self.values and now != self.values:
            self.stale = self._results() - set(_bound(ast.parse(self.namespace["In"][-1])))
        self.settings, self.values, self.trouble = settings, now, ""
        self.cells_read = len(self.namespace["In"])

    def _results(self) -> set[str]:
        made = self.namespace.keys() - self.imports - self.settings.keys()
        return {name for name in made if not name.startswith("_")}

    def visit(self, cell: ast.AST) -> ast.AST:
        if _calls_start(cell):
            return cell
        if self.trouble and self._results().intersection(_read(cell)):
            raise _Stopped(
                f"this cell would use earlier results, but {self.trouble}. "
                "Run the parameters cell and the set-up cell below it, then go on."
            )
        self.stale -= set(_bound(cell))
        if old := sorted(self.stale.intersection(_read(cell))):
            warning = f"Made with earlier parameters: {', '.join(old)}. Run the cells above again."
            print(warning, file=sys.stderr)
        return cell

    def after_cell(self, result: Any) -> None:
        source = result.info.raw_cell if result else ""
        if not is_parameters_cell(source, self.settings) or "start(" in source:
            return
        typed = {name: setting.text for name, setting in settings_in(source).items()}
        if not result.success:
            self.trouble = "the parameters cell failed"
            for name in self.settings:
                self.namespace.pop(name, None)
        elif typed != {name: setting.text for name, setting in self.settings.items()}:
            self.trouble = self.trouble or "the parameters have changed"
