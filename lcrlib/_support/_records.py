"""What a result folder says about itself: which files lcrlib wrote, and from what parameters."""

import json
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from lcrlib._support._files import some_of

FORMAT = 1  # of manifest.json and of each notebook's record
MANIFEST = "manifest.json"
VERDICTS = "paper_check.csv"
_LARGEST = 10**7  # bytes; a larger JSON file is somebody's data, not a record


def fingerprint(content: bytes) -> str:
    return sha256(content).hexdigest()[:12]


def digests(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: fingerprint(content) for name, content in files.items()}


def read_record(path: Path) -> dict[str, Any]:
    """A manifest or a notebook's record; empty if the file is missing or is something else."""
    try:
        record = json.loads(path.read_bytes()) if path.stat().st_size < _LARGEST else {}
        ours = "lcrlib" in record.get("versions", record) and {"format", "files"} <= record.keys()
    except (OSError, ValueError, AttributeError, TypeError):
        return {}
    return record if ours else {}


def as_published(notebook: Path) -> dict[str, Any]:
    """The `parameters` and `files` of a notebook's stored run, which its metadata keeps."""
    return json.loads(notebook.read_bytes())["metadata"].get("lcrlib", {})


def paper_run(folder: Path) -> dict[str, Any] | None:
    """If `folder` holds a run at the paper's scale, the parameters of each of its notebooks."""
    manifest = read_record(folder / MANIFEST)
    return manifest["notebooks"] if manifest.get("paper_scale") else None


def _written(folder: Path) -> Iterator[tuple[str, str | None]]:
    """Each file that a record in `folder` claims, with its digest if the record keeps them."""
    for path in folder.glob("*.json"):
        if record := read_record(path):
            yield path.name, None
            names = list(record["files"])
            if "notebooks" in record:
                names += [VERDICTS, *(f"executed/{name}.ipynb" for name in record["notebooks"])]
            yield from record.get("digests", dict.fromkeys(names)).items()


def refuse_foreign(folder: Path, names: Iterable[str], how_to_force: str) -> None:
    """Refuse to go on if one of these files exists, and is not as lcrlib wrote it."""
    present = {name: folder / name for name in names if (folder / name).exists()}
    written = set(_written(folder)) if present else set()
    foreign = [
        name
        for name, path in present.items()
        if (name, None) not in written
        and (path.is_dir() or (name, fingerprint(path.read_bytes())) not in written)
    ]
    if foreign:
        raise FileExistsError(
            f"nothing was written, because {folder} holds files that lcrlib did not write, or that "
            f"were edited since: {some_of(foreign)}. Choose another folder, or {how_to_force}."
        )
