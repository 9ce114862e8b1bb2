"""Reading values as people type them, and as papermill and YAML deliver them."""

import re
from decimal import Decimal
from typing import Any

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.IGNORECASE)
_GROUPED = re.compile(r"[1-9]\d{0,2}([,\s'])\d{3}(\1\d{3})*(\.\d*)?")
_WORDS = dict.fromkeys(["true", "yes", "y", "on", "1"], True)
_WORDS |= dict.fromkeys(["false", "no", "n", "off", "0"], False)


class ParameterError(ValueError):
    """A parameter cannot be used. The message says which, and what is allowed."""

    def _render_traceback_(self) -> list[str]:
        # IPython prints this in place of a traceback.
        return [f"ParameterError: {self}"]


def refuse(name: str, allowed: str, value: Any) -> ParameterError:
    shown = repr(value)
    return ParameterError(f"{name} must be {allowed}; got {shown[:60]}{'...' * (len(shown) > 60)}")


def _number(value: Any) -> Decimal | None:
    text = re.sub(r"(?<=\d)_(?=\d)", "", str(value).strip())
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def is_blank(value: Any) -> bool:
    return str(value).strip().lower() in ("", "none", "null", "[]", "()")


def whole(name: str, value: Any, low: int, high: int) -> int:
    """Read 4, 4.0, 1e6, 1,000,000 or 1_000_000."""
    number = _number(value)
    if number is None or not low <= number <= high or number != int(number):
        raise refuse(name, f"a whole number from {low:,} to {high:,}", value)
    return int(number)


def money(name: str, value: Any) -> float:
    """Read 30, 2.50 or $1,000."""
    number = _number(str(value).strip().removeprefix("$"))
    if number is None or not 0 < number <= 10**12:
        raise refuse(name, "an amount of dollars above 0, such as 30 or 2.50", value)
    return float(number)


def flag(name: str, value: Any) -> bool:
    """Read true, FALSE, yes, no and the like."""
    if (word := str(value).strip().lower()) not in _WORDS:
        raise refuse(name, "true or false (or yes or no)", value)
    return _WORDS[word]


def stacks(name: str, value: Any, most: int) -> int | tuple[int, ...]:
    """Read one number, or a list: 4,1,2 or 4 1 2 or [4, 1, 2]."""
    if isinstance(value, list | tuple):
        parts = list(value)
    else:
        text = str(value).strip()
        listed = text[:1] + text[-1:] in ("[]", "()")
        parts = re.split(r"\s*[,;]\s*|\s+", (text[1:-1] if listed else text).strip().rstrip(","))
        if any(re.fullmatch(r"0\d\d", part) for part in parts[1:]):
            raise refuse(name, "written without thousands separators, as commas part seats", value)
        if len(parts) == 1 and not listed:
            return whole(name, value, 1, most)
    try:
        return tuple(whole(name, part, 0, most) for part in parts)
    except ParameterError:
        allowed = f"whole numbers from 0 to {most:,}, one for each seat, such as 4,1,2"
        raise refuse(name, allowed, value) from None


def letters(name: str, value: Any) -> str:
    """Read LCRHHH, lcr..., or the same with commas or as a list."""
    if isinstance(value, list | tuple):
        value = "".join(map(str, value))
    if not isinstance(value, str):
        raise refuse(name, "letters L, C, R and H (or . for H), such as LCRHHH", value)
    return re.sub(r"[\s,\[\]]", "", value).replace("…", "...").upper().replace(".", "H")
