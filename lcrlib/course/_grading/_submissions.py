"""Reading what a class handed in. Zips are read in memory, so none can write anywhere."""

import ast
import io
import json
import os
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import yaml

from lcrlib._rules import Game
from lcrlib.course._problems import PROBLEM_SETS

MAX_NOTEBOOK = 20_000_000  # bytes
MAX_UNPACKED = 500_000_000  # bytes, of all the zips together
MAX_FILES = 20_000
_DEPTH = 3  # of zips within zips
_LITTER = re.compile(r"(^|/)(\.[^./][^/]*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini)(/|$)")
_GRADESCOPE = "submission_metadata.yml"

HEADING = re.compile(r"^#+ *(\d\.\d)\b *(.*)", re.M)
CHECK = re.compile(r"""^check\(["'](\d\.\d)["'], *(\w+)\)""", re.M)


class Cell(NamedTuple):
    is_code: bool
    source: str
    id: str = ""
    points: float | None = None  # from nbgrader's metadata


@dataclass
class Submission:
    """One file. Nothing in it is trusted but as a clue to whose it is."""

    path: str
    cells: list[Cell] = field(default_factory=list)
    fault: str = ""  # why it cannot be marked
    submitters: list[dict[str, str]] = field(default_factory=list)  # as Gradescope lists them

    @property
    def problem_set(self) -> str | None:
        """The set that most of its problems are in, or that a broken file is named for."""
        found = (
            m[1][0]
            for c in self.cells
            for m in (CHECK if c.is_code else HEADING).finditer(c.source)
        )
        text = "\n".join(cell.source for cell in self.cells) if self.cells else self.path
        votes = Counter(found if re.search(r"lcrlib|\bcheck\(", text) else ())
        votes.update(name[0] for name in PROBLEM_SETS if name in text)
        return max(
            (n for n in PROBLEM_SETS if votes[n[0]]), key=lambda n: votes[n[0]], default=None
        )

    @property
    def prepared_for(self) -> str | None:
        found = (re.search(r"Prepared for (`+) (.*) \1", cell.source) for cell in self.cells)
        return next((match[2] for match in found if match), None)

    @property
    def game(self) -> Game | None:
        return game_of(parameters_in(self.cells))


def parameters_in(cells: Sequence[Cell]) -> dict[str, Any]:
    """The constants that a notebook sets before it starts."""
    found = {}
    for cell in cells:
        if cell.is_code and ".start(" in cell.source:
            break
        lines = re.findall(r"^(\w+) *(?::[^=\n]*)?= *(.{1,200})", cell.source * cell.is_code, re.M)
        for name, text in lines:
            with suppress(SyntaxError, TypeError, ValueError):
                found[name] = ast.literal_eval(text)
    return found


def game_of(values: dict[str, Any]) -> Game | None:
    with suppress(KeyError, TypeError, ValueError):
        return Game(**{name: values[name] for name in ("players", "chips", "max_dice", "faces")})
    return None


def cells_of(content: bytes) -> list[Cell]:
    """A notebook's sources. Its outputs count for nothing, and it need not meet the schema."""
    try:
        return [
            Cell(
                cell["cell_type"] == "code",
                "".join(cell["source"]).replace("\r\n", "\n").encode(errors="replace").decode(),
                str(cell.get("id", "")),
                cell.get("metadata", {}).get("nbgrader", {}).get("points"),
            )
            for cell in json.loads(content)["cells"]
        ]
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise ValueError("is corrupt, or not a notebook") from None


class _TooLarge(ValueError):
    pass


class _Reader:
    def __init__(self) -> None:
        self.files, self.unpacked = 0, 0
        self.submitters: dict[str, list[dict[str, str]]] = {}

    def _admit(self, files: int, size: int) -> None:
        if self.files + files > MAX_FILES:
            raise _TooLarge(f"takes the submissions past {MAX_FILES:,} files")
        if self.unpacked + size > MAX_UNPACKED:
            raise _TooLarge(f"unpacks past the limit of {MAX_UNPACKED // 10**6} MB")
        self.files, self.unpacked = self.files + files, self.unpacked + size

    def folder(self, root: Path, leave: Sequence[Path]) -> Iterator[Submission]:
        unread: list[OSError] = []
        paths = []
        for parent, folders, names in os.walk(root, onerror=unread.append):
            here = Path(parent)
            folders[:] = [f for f in folders if f[0] != "." and (here / f).resolve() not in leave]
            links = [name for name in folders if (here / name).is_symlink()]
            self._admit(len(names), 0)
            paths += [here / name for name in names + links]
        for path in sorted(paths + [Path(error.filename) for error in unread]):
            name = path.relative_to(root).as_posix().encode(errors="replace").decode()
            if path.is_file():
                yield from self.file(name, partial(path.open, "rb"), 1)
            else:
                yield Submission(name, fault="is a link or a folder that could not be read")

    def zip(self, prefix: str, file: IO[bytes], depth: int) -> Iterator[Submission]:
        with zipfile.ZipFile(file) as archive:
            parts = [part for part in archive.infolist() if not part.is_dir()]
            self._admit(len(parts), sum(part.file_size for part in parts))
            for part in sorted(parts, key=lambda part: part.filename):
                name = prefix + part.filename.replace("\\", "/")
                yield from self.file(name, partial(archive.open, part), depth + 1)

    def file(self, name: str, open_: Callable[[], Any], depth: int) -> Iterator[Submission]:
        if _LITTER.search(name):
            return
        try:
            with open_() as file:
                if name.lower().endswith(".zip") and depth < _DEPTH:
                    yield from self.zip(f"{name}/", io.BytesIO(file.read(MAX_UNPACKED)), depth)
                    return
                content = file.read(MAX_NOTEBOOK + 1)
            if name.endswith(_GRADESCOPE):
                self._gradescope(name.removesuffix(_GRADESCOPE), content.decode(errors="replace"))
            elif ".ipynb" not in name.lower() and b'"cells"' not in content:
                yield Submission(name, fault="is not a notebook")
            elif len(content) > MAX_NOTEBOOK:
                yield Submission(name, fault=f"is over the limit of {MAX_NOTEBOOK // 10**6} MB")
            else:
                yield Submission(name, cells_of(content))
        except ValueError as error:
            yield Submission(name, fault=str(error))
        except Exception as error:  # a damaged or locked zip raises whatever its codec does
            yield Submission(name, fault=f"could not be read ({str(error)[:80]})")

    def _gradescope(self, prefix: str, text: str) -> None:
        for folder, entry in yaml.load(text, yaml.BaseLoader).items():  # all values stay text
            self.submitters[f"{prefix}{folder}"] = [
                {key.lstrip(":"): value for key, value in person.items() if isinstance(value, str)}
                for person in entry.get(":submitters", [])
            ]


def read_submissions(source: Path, leave: Sequence[Path]) -> list[Submission]:
    """Every file in a folder or a zip, apart from litter and the folders in `leave`."""
    reader = _Reader()
    try:
        if source.is_dir():
            found = list(reader.folder(source, [path.resolve() for path in leave]))
        elif source.suffix.lower() == ".ipynb" and source.is_file():
            found = list(reader.file(source.name, partial(source.open, "rb"), 1))
        else:
            with source.open("rb") as file:
                found = list(reader.zip("", file, 0))
    except _TooLarge as error:
        raise ValueError(f"{source} {error}. Mark it in parts.") from None
    except (zipfile.BadZipFile, NotImplementedError):
        raise ValueError(f"{source} is neither a folder nor a zip that can be read") from None
    except OSError as error:
        raise ValueError(f"cannot read the submissions {source}: {error.strerror}") from None
    for submission in found:
        parts = submission.path.split("/")
        folders = ("/".join(parts[:n]) for n in range(1, len(parts) + 1))
        submission.submitters = next(filter(None, map(reader.submitters.get, folders)), [])
    return found
