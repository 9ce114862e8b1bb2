"""Running notebooks with papermill on this interpreter, and storing them in a stable form."""

import logging
import os
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode
from tqdm import tqdm

from lcrlib._limits import cores, free_memory
from lcrlib._support._files import TRANSIENT, write_files

_WIDGET = "application/vnd.jupyter.widget-view+json"
_MEMORY_FOR_TWO = 3e9  # bytes; each notebook may be solving eight players


class OwnKernel(AsyncKernelManager):
    """With no folders to search, "python3" means this interpreter, whatever else is installed."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        # A backend chosen outside has no bearing on stored figures, and may not exist here.
        environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
        await super().start_kernel(**{**options, "env": environment})


def _execute(source: Path, parameters: dict[str, Any], kernels: list[OwnKernel]) -> NotebookNode:
    """Run a notebook, adding its kernel to `kernels` so that another thread can stop it."""

    class Listed(OwnKernel):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options)
            kernels.append(self)

    notebook = nbformat.read(source, as_version=4)  # papermill takes {braces} in a path for a blank
    bar = {"desc": source.stem, "leave": False, "disable": None}
    try:
        return papermill.execute_notebook(
            notebook, None, parameters, kernel_name="python3", progress_bar=bar,
            kernel_manager_class=Listed, shutdown_kernel="immediate",
            extra_arguments=["--log-level=ERROR"],
        )  # fmt: skip
    except papermill.PapermillExecutionError as error:
        raise RuntimeError(f"{source.name} failed: {error.ename}: {error.evalue}") from None
    except RuntimeError as error:  # the kernel died
        raise RuntimeError(f"{source.name} failed: {error}") from None


def execute_all(jobs: dict[Path, dict[str, Any]]) -> dict[Path, NotebookNode]:
    """Run each notebook with its parameters. A failure or Ctrl-C stops them all.

    Two run at a time where there is room, since starting up and drawing use only one core.
    """
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    kernels: list[OwnKernel] = []
    with ThreadPoolExecutor(2 if cores() > 1 and free_memory() > _MEMORY_FOR_TWO else 1) as pool:
        runs = {pool.submit(_execute, *job, kernels): job[0] for job in jobs.items()}
        try:
            for number, run in enumerate(as_completed(runs), 1):
                seconds = run.result().metadata.papermill.duration
                tqdm.write(f"[{number}/{len(runs)}] {runs[run].stem}: {seconds:.0f} s")
                sys.stdout.flush()
        finally:
            running = [run for run in runs if not run.cancel()]
            while wait(running, timeout=0.05).not_done:
                for kernel in kernels:
                    if process := getattr(kernel.provisioner, "process", None):
                        process.kill()
    return {source: run.result() for run, source in runs.items()}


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


def stored(source: Path, done: NotebookNode, parameters: dict[str, Any], **metadata: Any) -> bytes:
    """The source notebook with the outputs of `done`, and no times, paths or widget views.

    `parameters` are those that changed the results. They stay, in papermill's usual cell.
    """
    notebook = nbformat.read(source, as_version=4)
    if parameters:
        notebook = papermill.parameterize.parameterize_notebook(
            papermill.iorw.load_notebook_node(str(source)), parameters
        )
        notebook.metadata.pop("papermill")
    notebook.metadata.update(metadata)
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
    for path, result in execute_all({Path(name): {} for name in sys.argv[1:]}).items():
        write_files(path.parent, {path.name: stored(path, result, {})})
