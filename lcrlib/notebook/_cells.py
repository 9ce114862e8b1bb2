"""Finding a notebook's parameters in the cells that its kernel has run.

A kernel cannot see cell tags, and its namespace keeps names whose lines have since been edited
away. So the source of the cells decides what a notebook declares.
"""

import ast
import re
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from lcrlib._typed import ParameterError

_INJECTED = "# Parameters\n"  # how papermill begins the cell that it adds


class Setting(NamedTuple):
    kind: str = ""  # the annotation, or "bool" for a bare True or False
    text: str = ""  # the value as it was typed
    annotated: bool = False


Settings = dict[str, Setting]


def closest(name: str, known: Iterable[str], closeness: float = 0.6) -> str | None:
    return next(iter(get_close_matches(name.lower(), sorted(known), 1, closeness)), None)


def slip_for(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` misspells. A plural or a compound is a name of its own."""
    others = (k for k in known if f"_{k}_" not in f"_{name}_" and name != k.rstrip("s") + "s")
    return closest(name, others, 0.8)


def unknown(name: str, meant: str | None, advice: str) -> ParameterError:
    guess = f" Did you mean {meant}?" if meant else ""
    return ParameterError(f"{name} is not a parameter of this notebook.{guess} {advice}")


def settings_in(cell: str) -> Settings:
    """What a cell sets, if it has an annotated assignment or does nothing but assign."""
    try:
        statements = ast.parse(cell).body
    except (SyntaxError, ValueError):
        return {}
    found, constants = {}, {}
    for node in statements:
        match node:
            case ast.AnnAssign(ast.Name(name), kind, ast.expr() as value):
                text = ast.get_source_segment(cell, value) or ""
                found[name] = constants[name] = Setting(ast.unparse(kind), text, True)
            case ast.Assign([ast.Name(name)], value):
                text = ast.get_source_segment(cell, value) or ""
                found[name] = Setting("bool" * (text in ("True", "False")), text)
                if not any(isinstance(part, ast.Name) for part in ast.walk(value)):
                    constants[name] = found[name]
    if cell.startswith(_INJECTED):
        return found
    plain = all(isinstance(node, ast.Assign | ast.Import | ast.ImportFrom) for node in statements)
    return constants if plain or _annotated(found) else {}


def _annotated(cell: Settings) -> bool:
    return any(setting.annotated for setting in cell.values())


def is_parameters_cell(cell: str, settings: Settings) -> bool:
    """Whether a cell, even one that does not compile, declares most of these afresh."""
    names: Collection[str] = re.findall(r"^(\w+) *:[^=\n]+=", cell, re.M)
    if not (_annotated(settings) or cell.startswith(_INJECTED)):
        names = names or settings_in(cell)
    own = [name for name in settings if settings[name].annotated] or list(settings)
    return 2 * sum(bool(closest(name, names, 0.8)) for name in own) > len(own)


def _override(found: Settings, cell: Settings, injected: bool, common: Collection[str]) -> None:
    """Take new values from papermill's cell, or from a cell of the user's own."""
    for name, setting in cell.items():
        if name in found:
            found[name] = found[name]._replace(text=setting.text)
        elif name == "force" or (name in common and not injected):
            found[name] = setting
        elif injected or slip_for(name, found):
            raise unknown(name, closest(name, found), f"It takes {', '.join(found)}.")


def _refuse_dropped(before: Settings, now: Settings) -> None:
    advice = "If you meant to change which parameters there are, restart the kernel."
    for name in before:
        if name not in now and name != "force":
            if new := closest(name, now.keys() - before.keys()):
                raise unknown(new, name, advice)
            raise ParameterError(f"{name} is no longer set above this cell. {advice}")


def declared(history: Sequence[str], before: Settings, common: Collection[str]) -> Settings:
    """The parameters that the cells in `history` declare.

    `before` are those of the kernel's last good run, which began where `history` does. `common`
    are names that count as parameters wherever they are set.
    """
    if before:  # what ran ahead of the parameters cell belongs to the last run
        firsts = [i for i, cell in enumerate(history) if is_parameters_cell(cell, before)]
    else:
        firsts = [i for i, cell in enumerate(history) if _annotated(settings_in(cell))] or [0]
    found = {} if firsts else dict(before)
    first: Settings = {}
    retried = False
    for source in history[firsts[0] if firsts else 0 :]:
        cell, injected = settings_in(source), source.startswith(_INJECTED)
        if not firsts:  # only the set-up cell was run again, perhaps after some new values
            _override(found, cell if injected else {}, injected, common)
        elif not found or (
            (retried or len(cell) >= len(first)) and is_parameters_cell(source, first)
        ):  # the parameters cell, or an edit of it
            found, first, retried = dict(cell), cell, False
        elif _annotated(cell) or not (injected or _annotated(found)):
            found |= cell
        else:
            _override(found, cell, injected, common)
        retried |= "start(" in source
    _refuse_dropped(before, found)
    return found
