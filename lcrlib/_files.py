"""Finding the notebooks, and writing files so that none is ever half-written."""

import json
import os
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

FORMAT = 1  # of manifest.json and of each notebook's record
MANIFEST = "manifest.json"
TRANSIENT = "lcrlib_transient"  # marks an output that is left out of a stored notebook


def notebook_folder() -> Path:
    """The notebooks inside an installed package, or else those of the checkout."""
    package = Path(__file__).resolve().parent
    return (
        package / "_notebooks"
        if (package / "_notebooks").is_dir()
        else package.parent / "notebooks"
    )


def check_folder(name: str, folder: Path) -> None:
    """Make sure, before any long work, that `folder` could be created and written to."""
    folder = folder.absolute()
    nearest = next((path for path in (folder, *folder.parents) if path.exists()), folder)
    if not nearest.is_dir():
        raise ValueError(f"{name} must be a folder, but {nearest} is not one")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise ValueError(f"{name} must be a folder that you can write to, and {nearest} is not")


def write_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Write every file under a temporary name, and only then move them all into place."""
    staged = {}
    try:
        for name, content in contents.items():
            path = folder / name
            if path.is_dir():
                raise IsADirectoryError(f"cannot write {path}: a folder has that name")
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path] = path.with_name(f".{uuid.uuid4().hex[:12]}.tmp")
            staged[path].write_bytes(content)
        for path, temporary in staged.items():
            temporary.replace(path)
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)


def write_new_files(folder: Path, contents: Mapping[str, bytes], force: bool) -> None:
    """As `write_files`, but unless forced, write nothing if any existing file would change."""
    check_folder("the output", folder)
    present = (name for name in contents if (folder / name).is_file())
    edited = [name for name in present if (folder / name).read_bytes() != contents[name]]
    if edited and not force:
        more = f" and {len(edited) - 3} more" if len(edited) > 3 else ""
        raise FileExistsError(
            f"nothing was written, because it would overwrite different work in {folder}: "
            f"{', '.join(edited[:3])}{more}. Choose another folder, or pass --force."
        )
    write_files(folder, contents)


def json_bytes(content: Any, sort_keys: bool = False) -> bytes:
    return (json.dumps(content, indent=1, ensure_ascii=False, sort_keys=sort_keys) + "\n").encode()


def paper_run(folder: Path) -> dict[str, Any] | None:
    """If `folder` holds a run at the paper's scale, the parameters of each of its notebooks."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        return manifest["notebooks"] if manifest["paper_scale"] else None
    except (OSError, ValueError, KeyError, TypeError):
        return None
