"""What the library accepts, and how it refuses the rest."""

import os
from contextlib import suppress
from decimal import Decimal
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import psutil

MAX_PLAYERS = 10_000
MAX_CHIPS = 32_000  # in all; stacks are held in 16-bit integers
MAX_DICE = 12
MAX_SIDES = 120
MAX_GAMES = 10**15
MAX_TURNS = 1_000_000


class TooLargeError(ValueError, MemoryError):
    """An exact computation was refused, before it began, because of its size."""


def whole(name: str, value: Any, low: int, high: int | None = None) -> int:
    """Return `value` as an int, or raise an error that names it and its range."""
    allowed = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a whole number {allowed}; got {value!r}")
    if isinstance(value, Integral) or float(value).is_integer():
        number = int(value)  # type: ignore[call-overload]
        if low <= number and (high is None or number <= high):
            return number
    raise ValueError(f"{name} must be a whole number {allowed}; got {value}")


def big(number: int) -> str:
    """Write a count of any size briefly."""
    return f"{number:,}" if number < 10**15 else f"{Decimal(number):.1e}"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _container_room(root: Path = Path("/sys/fs/cgroup")) -> int | None:
    """Bytes left under a container's memory limit, which psutil does not see."""
    for limit, stat, used in [
        ("memory.max", "memory.stat", "anon"),
        ("memory/memory.limit_in_bytes", "memory/memory.stat", "total_rss"),
    ]:
        with suppress(OSError, ValueError, KeyError):
            usage = dict(line.split() for line in (root / stat).read_text("ascii").splitlines())
            return int((root / limit).read_text("ascii")) - int(usage[used])
    return None


def free_memory() -> int:
    """Bytes that this process can still allocate."""
    room = [psutil.virtual_memory().available, _container_room()]
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        limit = process.rlimit(psutil.RLIMIT_AS)[0]
        if limit != psutil.RLIM_INFINITY:
            room.append(limit - process.memory_info().vms)
    return max(0, min(size for size in room if size is not None))


def _gigabytes(size: int) -> str:
    return f"{size / 1e9:,.2f} GB" if size < 10**18 else f"{big(size // 10**9)} GB"


def refusal(what: str, states: int, size: int, reason: str) -> TooLargeError:
    """The error for work on `states` states that would take `size` bytes."""
    return TooLargeError(
        f"{what} needs about {_gigabytes(size)} for {big(states)} states, but {reason}. "
        "Use lcrlib.simulate, which takes a game of any size."
    )


def require_memory(what: str, states: int, size: int) -> None:
    """Refuse work that needs more than the free memory."""
    if size > (free := free_memory()):
        raise refusal(what, states, size, f"only {_gigabytes(free)} of memory is free")
