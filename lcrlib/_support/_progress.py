"""A progress bar for terminals and live notebooks that leaves nothing behind."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

_DELAY = 0.5  # seconds; quick work shows no bar
_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


def _watched_notebook() -> bool:
    """Whether a person ran this cell: papermill and nbval do not offer keyboard input."""
    ipython = sys.modules.get("IPython")
    kernel = getattr(ipython and ipython.get_ipython(), "kernel", None)
    return bool(kernel and kernel.get_parent().get("content", {}).get("allow_stdin"))


class _NotebookBar:
    """An HTML bar that is emptied at the end. A widget would stay in the saved notebook."""

    def __init__(self, label: str, total: float) -> None:
        from IPython.display import DisplayHandle

        self.label, self.total, self.done = label, total, 0.0
        self.handle, self.shown = DisplayHandle(), False
        self.due = time.monotonic() + _DELAY

    def update(self, amount: float) -> None:
        self.done += amount
        if time.monotonic() >= self.due:
            share = self.done / self.total
            html = f'{self.label} <progress value="{share:.3f}"></progress> {share:.0%}'
            send = self.handle.update if self.shown else self.handle.display
            send({"text/html": html}, raw=True)
            self.shown, self.due = True, time.monotonic() + 0.2

    def close(self) -> None:
        if self.shown:
            self.handle.update({}, raw=True)


@contextmanager
def progress(label: str, total: float) -> Iterator[Callable[[float], Any]]:
    """Yield a function that advances a bar by a part of `total`."""
    if _watched_notebook():
        bar = _NotebookBar(label, total)
    else:
        bar = tqdm(
            desc=label,
            total=total * (1 + 1e-9),  # tqdm warns if rounding takes it past the end
            bar_format=_FORMAT,
            delay=_DELAY,
            leave=False,
            miniters=0,
            disable=None if sys.stderr else True,  # None: only on a terminal
        )
    try:
        yield bar.update
    finally:
        bar.close()
