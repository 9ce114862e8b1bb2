"""What a run of `lcrlib reproduce` says about itself, in its manifest and in its notebooks."""

import json
from pathlib import Path
from typing import Any

from lcrlib._support._output import read_record

MANIFEST = "manifest.json"
VERDICTS = "paper_check.csv"


def as_published(notebook: Path) -> dict[str, Any]:
    """The `parameters` and `files` of a notebook's stored run, which its metadata keeps."""
    return json.loads(notebook.read_bytes())["metadata"].get("lcrlib", {})


def paper_run(folder: Path) -> dict[str, Any] | None:
    """If `folder` holds a run at the paper's scale, the parameters of each of its notebooks."""
    manifest = read_record(folder / MANIFEST)
    return manifest["notebooks"] if manifest.get("paper_scale") else None
