"""The folder into which one notebook saves its results."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from lcrlib import __version__
from lcrlib._support._files import check_folder, json_bytes, notebook_folder, write_files
from lcrlib._support._records import (
    FORMAT,
    as_published,
    digests,
    paper_run,
    read_record,
    refuse_foreign,
)
from lcrlib._typed import ParameterError
from lcrlib.notebook._parameters import BOX_RULES


class ResultFolder:
    """Refuses, as early as it can know, a place where results could not or should not go."""

    def __init__(self, path: str, notebook: str, parameters: dict[str, Any], force: bool) -> None:
        self.path, self.record = Path(path).absolute(), f"{notebook}.json"
        self.parameters, self.force = parameters, force
        try:
            check_folder("output_dir", self.path)
        except (OSError, ValueError) as error:
            raise ParameterError(str(error)) from None
        kept = paper_run(self.path)
        if kept is not None and BOX_RULES | kept.get(notebook, {}) != BOX_RULES | parameters:
            raise ParameterError(
                f"output_dir must not be {path}, which holds the paper's own results; "
                "choose another folder for new parameters"
            )
        shipped = notebook_folder() / f"{notebook}.ipynb"
        self.claim(
            [self.record, *(as_published(shipped).get("files", []) if shipped.exists() else [])]
        )

    def claim(self, names: Iterable[str]) -> None:
        try:
            if not self.force:
                refuse_foreign(self.path, names, "set the parameter force to true")
        except FileExistsError as error:
            raise ParameterError(str(error)) from None

    def write(self, files: Mapping[str, bytes], checks: list[dict]) -> None:
        self.claim([*files, self.record])
        record = {
            "format": FORMAT,
            "lcrlib": __version__,
            "parameters": self.parameters,
            "files": list(files),
            "digests": read_record(self.path / self.record).get("digests", {}) | digests(files),
            "paper_check": checks,
        }
        write_files(self.path, {**files, self.record: json_bytes(record)})
