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

from lcrlib import __version__
from lcrlib._support import _typed


def _path(text: str) -> Path:
    if not text.strip():
        raise argparse.ArgumentTypeError("must not be empty")
    return Path(text).expanduser()


def _reproduce(options: argparse.Namespace) -> None:
    from lcrlib._limits import MAX_GAMES

    games = (
        None if options.games is None else _typed.integer("--games", options.games, 1, MAX_GAMES)
    )
    if games is not None and options.output is None:
        raise ValueError("--games needs --output DIR, so that figures/ keeps the paper's own scale")
    from lcrlib.paper._reproduce import reproduce

    reproduce(options.output or Path("figures"), games, options.force)


def _notebooks(options: argparse.Namespace) -> None:
    from lcrlib._support._output import OutputFolder
    from lcrlib.notebook._links import notebooks_to_copy

    files = notebooks_to_copy()
    with OutputFolder(options.folder, options.force, option="DIR").locked() as folder:
        folder.write(files)
    print(f"Copied the notebooks, their parameter files and the manual to {options.folder}")


def _set_number(text: str | None) -> str | None:
    return None if text is None else str(_typed.integer("--set", text, 0, 999))


def _assign(options: argparse.Namespace) -> None:
    seed = _typed.integer("--seed", options.seed, 0, 10**39)
    timeout = _typed.integer("--timeout", options.timeout, 1, 86_400)
    only = _set_number(options.set)
    from lcrlib._support._files import notebook_folder
    from lcrlib._support._output import OutputFolder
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
    output = OutputFolder(options.output, options.force)
    sets = options.sets or notebook_folder() / "exercises"
    print(*assign(students, seed, output, sets, only, options.install, timeout), sep="\n")


def _grade(options: argparse.Namespace) -> None:
    timeout = _typed.integer("--timeout", options.timeout, 1, 86_400)
    only = _set_number(options.set)
    from lcrlib._support._output import OutputFolder
    from lcrlib.course._grading._grade import grade
    from lcrlib.course._grading._gradebook import Gradebook

    gradebook = None
    columns = options.gradebook_column, options.name_column, options.id_column
    if options.gradebook:
        gradebook = Gradebook(options.gradebook, *columns)
    elif any(columns):
        raise ValueError("the options for columns describe a --gradebook; give one")
    output = OutputFolder(options.output, options.force)
    print(*grade(options.submissions, options.handouts, output, only, gradebook, timeout), sep="\n")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lcrlib",
        description="A companion to Richeson and Richeson's paper on Left, Center, Right.",
    )
    parser.add_argument("--version", action="version", version=f"lcrlib {__version__}")
    commands = parser.add_subparsers(required=True, title="commands")

    def command(name: str, text: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=text, description=text, allow_abbrev=False)

    reproduce = command("reproduce", "regenerate every table and figure, and check the paper")
    reproduce.add_argument(
        "--games",
        metavar="N",
        help="games in each simulation, such as 1e5 (default: the paper's 1e8)",
    )
    reproduce.add_argument(
        "--output", metavar="DIR", type=_path, help="where to write (default: figures)"
    )
    reproduce.set_defaults(run=_reproduce)

    notebooks = command("notebooks", "copy the notebooks, parameter files and manual to a folder")
    notebooks.add_argument("folder", metavar="DIR", type=_path)
    notebooks.set_defaults(run=_notebooks)

    assign = command("assign", "write problem sets, keys and an answer sheet for a class")
    assign.add_argument(
        "--roster",
        metavar="FILE",
        type=_path,
        help="the class list, as CSV or .xlsx (default: one common edition)",
    )
    assign.add_argument(
        "--sets",
        metavar="DIR",
        type=_path,
        help="your own problem sets, such as an edited copy of exercises/ (default: lcrlib's)",
    )
    assign.add_argument(
        "--encoding",
        metavar="NAME",
        help="the roster's encoding, such as cp1250 (default: Unicode or Windows-1252)",
    )
    assign.add_argument(
        "--install",
        metavar="SOURCE",
        help="begin each set with a cell that installs lcrlib, if it is missing, from this "
        "git+https address, wheel or folder",
    )
    assign.add_argument(
        "--seed", metavar="N", default="1", help="another seed deals other games (default: 1)"
    )
    assign.set_defaults(run=_assign)

    grade = command("grade", "mark a class's problem sets, and write grades and feedback")
    grade.epilog = (
        "This runs the students' code with your own rights: it can read, change and send whatever "
        "you can. If that matters, mark in a container or under a spare account."
    )
    grade.add_argument(
        "submissions", metavar="SUBMISSIONS", type=_path, help="a folder or a zip of notebooks"
    )
    grade.add_argument(
        "--handouts", metavar="DIR", type=_path, required=True, help="the folder that assign wrote"
    )
    grade.add_argument(
        "--gradebook",
        metavar="EXPORT",
        type=_path,
        help="your course system's gradebook export; writes gradebook.csv, to import there",
    )
    grade.add_argument(
        "--gradebook-column",
        metavar="HEADING",
        action="append",
        default=[],
        help='an existing column to fill; with several sets, say which, as in "2=Homework 4"',
    )
    grade.set_defaults(run=_grade)

    for each, table in {assign: "roster", grade: "gradebook"}.items():
        each.add_argument(
            "--name-column",
            metavar="HEADING",
            action="append",
            default=[],
            help=f"the {table}'s column of names; give it twice for first and last names",
        )
        each.add_argument("--id-column", metavar="HEADING", help=f"the {table}'s column of IDs")
        each.add_argument("--set", metavar="N", help="only this problem set (default: all)")
        each.add_argument(
            "--timeout", metavar="SECONDS", default="60", help="time for one notebook (default: 60)"
        )
        each.add_argument(
            "--output", metavar="DIR", type=_path, required=True, help="where to write"
        )

    for writer in (reproduce, notebooks, assign, grade):
        writer.add_argument("--force", action="store_true", help="overwrite files in the way")
    return parser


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
    return run_command("lcrlib", lambda: options.run(options))
