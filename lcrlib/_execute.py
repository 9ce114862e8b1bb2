"""Running a notebook with papermill on this interpreter, and storing it in a stable form."""

import logging
import os
import sys
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode

from lcrlib._files import TRANSIENT, write_files

_WIDGET = "application/vnd.jupyter.widget-view+json"


class _OwnKernel(AsyncKernelManager):
    """With no folders to search, "python3" means this interpreter, whatever else is installed."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        # A backend chosen outside has no bearing on stored figures, and may not exist here.
        environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
        await super().start_kernel(**{**options, "env": environment})


def execute(source: Path, parameters: dict[str, Any]) -> NotebookNode:
    """Run a notebook. A failing cell raises RuntimeError with the cell's own message."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    bar = {"desc": source.stem, "leave": False, "disable": None}
    try:
        done = papermill.execute_notebook(
            source, None, parameters, kernel_name="python3", progress_bar=bar,
            kernel_manager_class=_OwnKernel, shutdown_kernel="immediate",
            extra_arguments=["--log-level=ERROR"],
        )  # fmt: skip
    except papermill.PapermillExecutionError as error:
        raise RuntimeError(f"{source.name} failed: {error.ename}: {error.evalue}") from None
    # papermill answers Ctrl-C by returning the part that it has run.
    if any(cell.metadata.papermill.status != "completed" for cell in done.cells):
        raise KeyboardInterrupt
    return done


def _stable_outputs(outputs: list[NotebookNode]) -> list[NotebookNode]:
    kept: list[NotebookNode] = []
    for output in outputs:
        if _WIDGET in output.get("data", {}) or output.get("metadata", {}).get(TRANSIENT):
            continue
        if kept and output.output_type == "stream" and kept[-1].get("name") == output.name:
            kept[-1].text += output.text
        else:
            kept.append(output)
    return kept


def stored(source: Path, done: NotebookNode, parameters: dict[str, Any]) -> bytes:
    """The source notebook with the outputs of `done`, and no times, paths or widget views.

    `parameters` are those that changed the results. They stay, in papermill's usual cell.
    """
    notebook = nbformat.read(source, as_version=4)
    if parameters:
        notebook = papermill.parameterize.parameterize_notebook(
            papermill.iorw.load_notebook_node(str(source)), parameters
        )
        notebook.metadata.pop("papermill")
    ran = [c for c in done.cells if parameters or "injected-parameters" not in c.metadata.tags]
    count = 0
    for cell, result in zip(notebook.cells, ran, strict=True):
        cell.metadata = {
            k: v for k, v in cell.metadata.items() if v and k not in ("papermill", "execution")
        }
        if "injected-parameters" in cell.metadata.get("tags", []):
            cell.id = "injected"
        if cell.cell_type == "code":
            cell.execution_count = count = count + 1
            cell.outputs = _stable_outputs(result.outputs)
            for output in cell.outputs:
                if "execution_count" in output:
                    output.execution_count = count
    return (nbformat.writes(notebook) + "\n").encode()


if __name__ == "__main__":  # refresh the stored outputs of the notebooks named
    for path in map(Path, sys.argv[1:]):
        write_files(path.parent, {path.name: stored(path, execute(path, {}), {})})
        print("refreshed", path)
