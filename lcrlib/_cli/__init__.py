"""The `lcrlib` command. Each subcommand imports what it needs, so that --help is instant."""

import argparse
import io
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any

from lcrlib import __version__
from lcrlib._cli._copies import notebooks_to_copy
from lcrlib._limits import MAX_GAMES
from lcrlib._support._files import notebook_folder
from lcrlib._support._output import MANIFEST, OutputFolder
from lcrlib._support._typed import integer

# The options that are whole numbers. Some notebooks cannot work with fewer than 1,000 games.
_RANGES = {"games": (1000, MAX_GAMES), "seed": (0, 10**39), "timeout": (1, 86_400), "set": (0, 999)}


def _path(text: str) -> Path:
    if not text.strip():
        raise argparse.ArgumentTypeError("must not be empty")
    return Path(text).expanduser()


def _reproduce(options: argparse.Namespace) -> None:
    from lcrlib.paper import GAMES
    from lcrlib.paper._reproduce import reproduce

    games = None if options.games == GAMES else options.games
    if games is not None and options.output is None:
        raise ValueError("--games needs --output DIR, so that figures/ keeps the paper's own scale")
    output = OutputFolder(options.output or Path("figures"), options.force, MANIFEST)
    with output.locked() as folder:
        reproduce(folder, games, only_paper=options.only == "paper")


def _notebooks(options: argparse.Namespace) -> None:
    with OutputFolder(options.folder, options.force, option="DIR").locked() as folder:
        folder.write(notebooks_to_copy())
    print(f"Copied the notebooks, their parameter files and the manual to {options.folder}")


def _assign(options: argparse.Namespace) -> None:
    from lcrlib.course._assign import assign
    from lcrlib.course._roster import read_roster

    students = None
    how_to_read = options.name_column, options.id_column, options.encoding
    if options.roster:
        students, notes = read_roster(options.roster, *how_to_read)
        for note in notes:
            print(note, flush=True)
    elif any(how_to_read):
        raise ValueError("--name-column, --id-column and --encoding describe a --roster; give one")
    output, only = OutputFolder(options.output, options.force), options.set
    sets = options.sets or notebook_folder() / "exercises"
    report = assign(students, options.seed, output, sets, only, options.install, options.timeout)
    print(*report, sep="\n")


def _grade(options: argparse.Namespace) -> None:
    from lcrlib.course._grading._grade import grade
    from lcrlib.course._grading._gradebook import Gradebook

    gradebook = None
    columns = options.gradebook_column, options.name_column, options.id_column
    if options.gradebook:
        gradebook = Gradebook(options.gradebook, *columns)
    elif any(columns):
        raise ValueError("the options for columns describe a --gradebook; give one")
    output, only = OutputFolder(options.output, options.force), options.set
    report = grade(options.submissions, options.handouts, output, only, gradebook, options.timeout)
    print(*report, sep="\n")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lcrlib",
        description="A companion to Richeson and Richeson's paper on Left, Center, Right.",
    )
    parser.add_argument("--version", action="version", version=f"lcrlib {__version__}")
    commands = parser.add_subparsers(required=True, title="commands")

    def command(name: str, run: Callable, text: str, epilog: str = "") -> Callable[..., None]:
        """Add a command. Return a function that adds an argument, such as "--output DIR", to it."""
        own = commands.add_parser(
            name, help=text, description=text, epilog=epilog, allow_abbrev=False
        )
        own.set_defaults(run=run)
        own.add_argument("--force", action="store_true", help="overwrite files in the way")

        def add(usage: str, meaning: str, **more: Any) -> None:
            name, value = usage.split()
            kind = _path if value in ("DIR", "FILE", "EXPORT", "SUBMISSIONS") else str
            own.add_argument(name, metavar=value, type=kind, help=meaning, **more)

        return add

    add = command("reproduce", _reproduce, "regenerate every table and figure, and check the paper")
    add("--only paper", "run only lessons 1 to 6, which give the whole verdict", choices=["paper"])
    add("--games N", "games in each of the paper's simulations, 1,000 or more (default: 1e8)")
    add("--output DIR", "where to write (default: figures)")

    add = command("notebooks", _notebooks, "copy the notebooks, parameter files and manual")
    add("folder DIR", "where to write")

    assign = command("assign", _assign, "write problem sets, keys and an answer sheet for a class")
    assign("--roster FILE", "the class list, as CSV or .xlsx (default: one common edition)")
    assign("--sets DIR", "your own sets, such as an edited copy of exercises/ (default: lcrlib's)")
    assign("--encoding NAME", "the roster's, such as cp1250 (default: Unicode or Windows-1252)")
    assign(
        "--install SOURCE",
        "begin each set with a cell that installs lcrlib, if it is missing, from this "
        "git+https address, wheel or folder",
    )
    assign("--seed N", "another seed deals other games (default: 1)", default="1")

    grade = command(
        "grade",
        _grade,
        "mark a class's problem sets, and write grades and feedback",
        "This runs the students' code with your own rights: it can read, change and send whatever "
        "you can. If that matters, mark in a container or under a spare account.",
    )
    grade("submissions SUBMISSIONS", "a folder or a zip of notebooks")
    grade("--handouts DIR", "the folder that assign wrote", required=True)
    grade(
        "--gradebook EXPORT", "your course system's export; writes gradebook.csv, to import there"
    )
    repeated = {"action": "append", "default": []}
    column = 'an existing column to fill; with several sets, say which, as in "2=Homework 4"'
    grade("--gradebook-column HEADING", column, **repeated)

    for add, table in [(assign, "roster"), (grade, "gradebook")]:
        column = f"the {table}'s column of names; give it twice for first and last names"
        add("--name-column HEADING", column, **repeated)
        add("--id-column HEADING", f"the {table}'s column of IDs")
        add("--set N", "only this problem set (default: all)")
        add("--timeout SECONDS", "time for one notebook (default: 60)", default="60")
        add("--output DIR", "where to write", required=True)
    return parser


def _run(options: argparse.Namespace) -> None:
    for name, (low, high) in _RANGES.items():
        if (text := getattr(options, name, None)) is not None:
            value = integer(f"--{name}", text, low, high)
            setattr(options, name, str(value) if name == "set" else value)  # a set's number is text
    # nbformat's validator would spend seconds compiling this grammar, and no notebook needs it.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    options.run(options)


def _press_ctrl_c(number: int, frame: FrameType | None) -> None:
    signal.signal(number, signal.SIG_IGN)  # a closing terminal repeats it, during our tidying up
    handler = signal.getsignal(signal.SIGINT)  # asyncio's own, while it is running
    if not callable(handler):
        raise KeyboardInterrupt
    handler(signal.SIGINT, frame)


def run_command(name: str, work: Callable[[], None]) -> int:
    """Do a command's work, and return its exit status. SIGTERM and SIGHUP act as Ctrl-C does."""
    stops = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    stops = [each for each in stops if signal.getsignal(each) == signal.SIG_DFL]  # obey nohup
    if threading.current_thread() is not threading.main_thread():
        stops = []
    try:
        for each in stops:
            signal.signal(each, _press_ctrl_c)
        work()
    except (OSError, RuntimeError, ValueError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        with suppress(OSError):  # the terminal may be gone
            print(f"{name}: interrupted", file=sys.stderr)
        return 130
    finally:
        for each in stops:
            signal.signal(each, signal.SIG_DFL)
    return 0


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names, on a narrow Windows code page
    options = _parser().parse_args(arguments)
    return run_command("lcrlib", lambda: _run(options))
