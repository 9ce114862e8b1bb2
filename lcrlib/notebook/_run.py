"""One run of a notebook: what it was asked, what it shows, and what it saves."""

from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display
from matplotlib.axes import Axes

from lcrlib import __version__, paper
from lcrlib._support._files import TRANSIENT, check_folder, json_bytes, write_files
from lcrlib._support._records import FORMAT, fingerprint, paper_run
from lcrlib._typed import ParameterError
from lcrlib.notebook._display import latex, say, show
from lcrlib.notebook._parameters import understand
from lcrlib.plots._style import RC

_DPI = 150


def csv_bytes(data: pd.DataFrame | pd.Series) -> bytes:
    """Ten significant digits: more than any use needs, and fewer than differ between machines."""
    text = data.to_csv(float_format=lambda x: f"{round(x, 13):z.10g}", lineterminator="\n")
    return text.encode()


class Run:
    """What `start` returns. It keeps results in memory, and `finish` writes them all together.

    Attributes
    ----------
    game : Game or None
        The game that the parameters describe.
    position : State or None
        The position that they describe.
    """

    def __init__(self, notebook: str, namespace: dict[str, Any]) -> None:
        values, self.game, self.position = understand(notebook, namespace)
        namespace.update(values)
        folder = values.pop("output_dir", "")
        self._notebook, self._folder = notebook, Path(folder).absolute() if folder else None
        self._values = {k: list(v) if isinstance(v, tuple) else v for k, v in values.items()}
        self._files: dict[str, bytes] = {}
        self._checks = paper.compare({})
        if self._folder:
            try:
                check_folder("output_dir", self._folder)
            except (OSError, ValueError) as error:
                raise ParameterError(str(error)) from None
            kept = paper_run(self._folder)
            if kept is not None and kept.get(notebook) != self._values:
                raise ParameterError(
                    f"output_dir must not be {folder}, which holds the paper's own results; "
                    "choose another folder for new parameters"
                )

    def _echo(self) -> None:
        listed = ", ".join(
            f"`{name}` = {value:,}" if name == "games" else f"`{name}` = {value}"
            for name, value in self._values.items()
        )
        most = self._values.get("max_players")
        game = self.game or f"2 to {most} players, 3 chips each, up to 3 dice with faces LCRHHH"
        where = ""
        if self.position:
            stacks = ", ".join(map(str, self.position.chips))
            where = f" Position: stacks {stacks}, with seat {self.position.seat} to play."
            if self._values.get("modified_start"):
                where += " The opening turn is past, so the modified start plays no part."
        say(f"**Game:** {game}.{where}\n\n**Parameters:** {listed}.")

    def data(self, name: str, data: pd.DataFrame | pd.Series) -> None:
        """Keep `data` as `name`.csv."""
        self._files[f"{name}.csv"] = csv_bytes(data)

    def table(self, name: str, shown: pd.DataFrame, *, data: pd.DataFrame, digits: int = 4) -> None:
        """Show a table. Keep it as `name`.tex, and the numbers behind it as `name`.csv."""
        self.data(name, data)
        self._files[f"{name}.tex"] = latex(shown, digits).encode()
        show(shown, digits=digits)

    def figure(
        self, ax: Axes, caption: str, *, data: pd.DataFrame | pd.Series, name: str = ""
    ) -> None:
        """Show a figure with its caption. With a `name`, keep it as PNG, PDF and CSV."""
        figure, png, pdf = ax.get_figure(root=True), BytesIO(), BytesIO()
        assert figure is not None
        figure.savefig(png, format="png", dpi=_DPI, metadata={"Software": None})
        if name and self._folder:
            bare = dict.fromkeys(["CreationDate", "Creator", "Producer"])
            figure.savefig(pdf, format="pdf", dpi=_DPI, metadata=bare)
            self._files |= {f"{name}.png": png.getvalue(), f"{name}.pdf": pdf.getvalue()}
        if name:
            self.data(name, data)
        plt.close(figure)
        # nbval ignores images, so the text form carries a digest of the numbers drawn.
        text = f"<{name or 'figure'}, from data {fingerprint(csv_bytes(data))}>"
        size = {"width": round(figure.get_figwidth() * 96), "alt": caption}
        display(
            {"image/png": png.getvalue(), "text/plain": text},
            metadata={"image/png": size},
            raw=True,
        )
        say(caption)

    def check(self, ours: Mapping[str, Any], *, stderr: Mapping[str, float] | None = None) -> None:
        """Compare with the paper, as `paper.compare` does, and show what stands out."""
        if not ours:
            return
        checks = paper.compare(ours, stderr=stderr)
        self._checks = pd.concat([self._checks.drop(checks.index, errors="ignore"), checks])
        notable = checks[checks.verdict != "agrees"]
        say(f"Against the paper: {len(checks) - len(notable)} of {len(checks)} agree.")
        shown = checks if len(checks) <= 12 else notable
        if len(shown):
            show(shown.set_index("place").drop(columns="allowed"))

    def finish(self) -> None:
        """Fail on an unexpected difference from the paper; otherwise write the results."""
        surprises = self._checks[self._checks.verdict == "UNEXPECTED"]
        if len(surprises):
            listed = (
                f"{c.place}, {c.quantity}: printed {c.printed}, ours {c.ours}"
                for c in surprises.itertuples()
            )
            raise AssertionError(f"unexpected difference from the paper: {'; '.join(listed)}")
        texts = {
            name: text for name, text in self._files.items() if name.endswith((".csv", ".tex"))
        }
        if len(self._checks):
            texts["paper_check.csv"] = csv_bytes(self._checks)
        # nbval holds these digests to a fresh run, and a test holds figures/ to the digests.
        digests = "\n".join(f"{fingerprint(text)}  {name}" for name, text in texts.items())
        if digests:
            summary = "<summary>Digests of this run's data</summary>"
            html = f"<details>{summary}<pre>{digests}</pre></details>"
            display({"text/html": html, "text/plain": digests}, raw=True)
        if self._folder:
            record = {
                "format": FORMAT,
                "lcrlib": __version__,
                "parameters": self._values,
                "files": list(self._files),
                "paper_check": self._checks.reset_index().to_dict("records"),
            }
            write_files(self._folder, {**self._files, f"{self._notebook}.json": json_bytes(record)})
            note = {"text/plain": f"Results are in {self._folder}"}
            display(note, metadata={TRANSIENT: True}, raw=True)


def start(notebook: str, namespace: dict[str, Any]) -> Run:
    """Begin a notebook, in the cell that follows its parameters.

    This checks the parameters in `namespace` (the notebook's ``globals()``), replaces each with
    the value that it stands for, echoes them, and sets the house style for figures.

    Raises
    ------
    ParameterError
        With one line that names the parameter and what is allowed.
    """
    run = Run(notebook, namespace)
    plt.style.use(["default", RC])
    run._echo()
    return run
