"""The printed values, and how far ours may be from each."""

from collections.abc import Mapping
from fractions import Fraction
from importlib.resources import files
from typing import Any

import pandas as pd

from lcrlib._limits import whole

GAMES = 100_000_000
"""The number of games in each of the paper's simulations."""

_STANDARD_ERRORS = 3  # allowed to a simulated value, on top of its rounding
_LOOSE = 0.15  # how far off, relatively, a loosely worded number may be
_WORDS = {"two": "2", "three": "3", "ten": "10", "half": "0.5", "five percent": "5%"}
_COLUMNS = ["place", "quantity", "printed", "ours", "allowed", "verdict"]


def printed_values() -> pd.DataFrame:
    """List every number and checkable claim in the paper.

    Returns
    -------
    DataFrame
        Indexed by key, with the `place`, the `quantity`, the `printed` text, the `basis` on which
        it is judged (exact, rounded, simulated or claim) and what is `known` against it (erratum,
        loose or nothing).

    Examples
    --------
    >>> printed_values().loc["table_3/6/std", ["printed", "known"]].tolist()
    ['19.6', 'erratum']
    """
    with (files("lcrlib.paper") / "printed_values.csv").open(encoding="utf-8") as source:
        return pd.read_csv(source, dtype=str, keep_default_na=False, index_col="key")


def table(number: int) -> pd.DataFrame:
    """Lay out one of Tables 1 to 5 as printed, in strings.

    Examples
    --------
    >>> table(4).loc[2, [1, 2, 3]].tolist()
    ['0.382', '0.618', '']
    """
    name = f"table_{whole('number', number, 1, 5)}"
    rows: dict[Any, dict] = {}
    for key, text in printed_values().printed.items():
        group, *labels = (int(part) if part.isdigit() else part for part in key.split("/"))
        if group == name:
            rows.setdefault(labels[0], {})[labels[1]] = text
    return pd.DataFrame(list(rows.values()), index=list(rows)).fillna("")


def _read(printed: str) -> tuple[Fraction, float]:
    """A printed number, and half a unit in its last place."""
    text = _WORDS.get(printed, printed).removesuffix(" rolls").lstrip("$").replace(",", "")
    scale, text = (100, text[:-1]) if text.endswith("%") else (1, text)
    return Fraction(text) / scale, 0.5 / 10 ** len(text.partition(".")[2]) / scale


def _entry(printed: pd.DataFrame, key: str) -> pd.Series:
    if key not in printed.index:
        raise ValueError(f"key must be in printed_values().index; got {key!r}")
    return printed.loc[key]


def value(key: str) -> float:
    """Read a printed value as a number.

    Examples
    --------
    >>> value("mc/wins"), value("advice/8/best")
    (19375770.0, 0.13)
    """
    entry = _entry(printed_values(), key)
    if entry.basis == "claim":
        raise ValueError(f"key must name a number; {key!r} is a claim in words")
    return float(_read(entry.printed)[0])


def _verdict(holds: bool | None, known: str) -> str:
    if holds is None:
        return "undecided"
    if known:  # a listed error that turns out to agree is as much a surprise as a new one
        return "UNEXPECTED" if holds else known
    return "agrees" if holds else "UNEXPECTED"


def _judge(entry: pd.Series, ours: Any, stderr: float | None) -> tuple[str, str, str]:
    if entry.basis == "claim":
        holds, evidence = ours
        return evidence, "", _verdict(None if holds is None else bool(holds), entry.known)
    printed, allowed = _read(entry.printed)
    if entry.basis == "exact":
        allowed = 1e-9
    elif entry.basis == "simulated":
        if stderr is None:
            raise ValueError(f"stderr must have an entry for {entry.name!r}, which was simulated")
        allowed += _STANDARD_ERRORS * stderr
    gap = abs(float(ours) - printed)
    verdict = _verdict(bool(gap <= allowed), entry.known)
    if verdict == "loose" and not gap <= _LOOSE * printed:
        verdict = "UNEXPECTED"
    shown = str(ours) if isinstance(ours, Fraction) else f"{ours:.8g}"
    return shown, "0" if entry.basis == "exact" else f"{allowed:.2g}", verdict


def compare(ours: Mapping[str, Any], *, stderr: Mapping[str, float] | None = None) -> pd.DataFrame:
    """Judge printed values against computed ones.

    An exact value must be equal, and a rounded one within half a unit of its last place. A
    simulated one is allowed three standard errors more.

    Parameters
    ----------
    ours : mapping
        From keys of `printed_values` to numbers. A claim takes a pair: whether it holds (None if
        the evidence cannot tell), and the evidence in words.
    stderr : mapping, optional
        The standard error of the paper's own run, for each value that it simulated.

    Returns
    -------
    DataFrame
        With `place`, `quantity`, `printed`, `ours`, the difference `allowed` and the `verdict`:
        agrees, erratum, loose, undecided or UNEXPECTED.

    Examples
    --------
    >>> compare({"three/mean": 18.863, "three/std": 8.2}).verdict.tolist()
    ['agrees', 'UNEXPECTED']
    """
    printed, rows = printed_values(), []
    for key, computed in ours.items():
        entry = _entry(printed, key)
        judged = _judge(entry, computed, (stderr or {}).get(key))
        rows.append((entry.place, entry.quantity, entry.printed, *judged))
    return pd.DataFrame(rows, pd.Index(list(ours), name="key"), _COLUMNS)
