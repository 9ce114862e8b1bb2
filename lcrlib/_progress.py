"""A progress bar for terminals and live notebooks that leaves nothing behind."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf
from threading import RLock
from typing import Any

from tqdm.std import TqdmDefaultWriteLock, tqdm

_DELAY = 0.5  # seconds; quick work shows no bar
_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
_CLOCK = "{desc}: {elapsed} so far"

_deadline = ContextVar("deadline", default=inf)


class OutOfTime(Exception):
    """Work under `time_limit` reported progress after its time was up."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Stop this thread's work at its first report of progress after so many seconds."""
    token = _deadline.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


class _TerminalBar(tqdm):
    """Takes only the half of tqdm's lock that is for threads.

    The other half is shared with forked workers, and one that is killed never gives it back.
    """

    monitor_interval = 0
    _lock = TqdmDefaultWriteLock.th_lock


if hasattr(os, "register_at_fork"):  # the thread that held the lock does not follow into a child
    os.register_at_fork(after_in_child=lambda: _TerminalBar.set_lock(RLock()))


def _watched_notebook() -> bool:
    """Whether a person ran this cell: papermill and nbval do not offer keyboard input."""
    ipython = sys.modules.get("IPython")
    kernel = getattr(ipython and ipython.get_ipython(), "kernel", None)
    return bool(kernel and kernel.get_parent().get("content", {}).get("allow_stdin"))


class _NotebookBar:
    """An HTML bar that is emptied at the end. A widget would stay in the saved notebook."""

    def __init__(self, label: str, total: float | None) -> None:
        from IPython.display import DisplayHandle

        self.label, self.total, self.done = label, total, 0.0
        self.handle, self.shown = DisplayHandle(), False
        self.began = time.monotonic()
        self.due = self.began + _DELAY

    def update(self, amount: float) -> None:
        self.done += amount
        if time.monotonic() >= self.due:
            if self.total is None:
                html = f"{self.label} <progress></progress> {time.monotonic() - self.began:.0f} s"
            else:
                share = self.done / self.total
                html = f'{self.label} <progress value="{share:.3f}"></progress> {share:.0%}'
            send = self.handle.update if self.shown else self.handle.display
            send({"text/html": html}, raw=True)
            self.shown, self.due = True, time.monotonic() + 0.2

    def close(self) -> None:
        if self.shown:
            self.handle.update({}, raw=True)


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[float], Any]]:
    """Yield a function that advances a bar by a part of `total`.

    Where the amount of work is not known, pass None: the bar then shows only the time so far,
    which each call brings up to date.
    """
    if _watched_notebook():
        bar = _NotebookBar(label, total)
    else:
        bar = _TerminalBar(
            desc=label,
            total=total and total * (1 + 1e-9),  # tqdm warns if rounding takes it past the end
            bar_format=_CLOCK if total is None else _FORMAT,
            delay=_DELAY,
            leave=False,
            miniters=0,
            disable=None if sys.stderr else True,  # None: only on a terminal
        )

    def advance(amount: float) -> None:
        if time.monotonic() > _deadline.get():
            raise OutOfTime
        bar.update(amount)

    try:
        yield advance
    finally:
        bar.close()
