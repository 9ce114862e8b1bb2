"""The folder into which one notebook saves its results, and the bytes of its files."""

from collections.abc import Collection, Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from lcrlib._support._files import notebook_folder
from lcrlib._support._output import OutputFolder
from lcrlib._support._typed import ParameterError
from lcrlib.notebook._floats import DOCUMENT, DOCUMENT_NAME
from lcrlib.notebook._parameters import BOX_RULES
from lcrlib.paper._manifest import as_published, paper_run

_DPI = 200


def csv_bytes(data: pd.DataFrame | pd.Series) -> bytes:
    """Round to 13 decimal places and at most ten significant digits: machines agree that far."""
    text = data.to_csv(float_format=lambda x: f"{round(x, 13):z.10g}", lineterminator="\n")
    return text.encode()


def figure_bytes(figure: Figure, kind: str) -> bytes:
    """A figure's file, without the dates and versions that would change from run to run."""
    file = BytesIO()
    unwanted = ["Software"] if kind == "png" else ["CreationDate", "Creator", "Producer"]
    figure.savefig(file, format=kind, dpi=_DPI, metadata=dict.fromkeys(unwanted))
    return file.getvalue()


class ResultFolder:
    """Refuses, as early as it can know, a place where results could not or should not go."""

    def __init__(self, path: str, notebook: str, parameters: dict[str, Any], force: bool) -> None:
        self.path, self.parameters = Path(path).absolute(), parameters
        self.output = OutputFolder(
            self.path, force, f"{notebook}.json", "output_dir", "set the parameter force to true"
        )
        shipped = notebook_folder() / f"{notebook}.ipynb"
        published = as_published(shipped) if shipped.exists() else {}
        # A run from before a parameter was added had that parameter's default.
        defaults = BOX_RULES | published.get("parameters", {})
        kept = paper_run(self.path)
        if kept is not None and defaults | kept.get(notebook, {}) != defaults | parameters:
            raise ParameterError(
                f"output_dir must not be {path}, which holds the paper's own results; "
                "choose another folder for new parameters"
            )
        self.claim(published.get("files", []))

    def claim(self, names: Collection[str]) -> None:
        # Lessons share the document, and one that runs beside this may not have recorded it yet.
        if not self.output.changed({DOCUMENT_NAME: DOCUMENT}):
            names = [name for name in names if name != DOCUMENT_NAME]
        try:
            self.output.check(names)
        except (OSError, ValueError) as error:
            raise ParameterError(str(error)) from None

    def write(self, files: Mapping[str, bytes], checks: list[dict]) -> None:
        self.claim(files)
        with self.output.locked():
            self.output.write(files, {"parameters": self.parameters, "paper_check": checks})
