"""Running a student's code in a scratch folder, within limits, and bringing back its answers."""

import asyncio
import json
import os
import re
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
import psutil
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError

from lcrlib._support._execute import OwnKernel
from lcrlib.course._check import Evidence
from lcrlib.course._programs import PROGRAMS

MAX_MEMORY = 2 * 10**9  # bytes, for one notebook
_ATTEMPTS = 3
_MAX_TEXT, _MAX_IMAGE = 3_000, 400_000  # characters kept of one problem's output
_INSTALL = re.compile(r"^([ \t]*)[%!]*(\S+ -m )?(pip3?|uv pip|conda|mamba) +install\b.*", re.M)
_RECORDER = "__import__('lcrlib.course._grading._recorder', fromlist=['_'])"
# Kernels run side by side, so each gets one thread. And pip, however called, installs nothing.
_ENVIRONMENT = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PIP_DRY_RUN", "PIP_NO_INDEX"], "1"
)


class Step(NamedTuple):
    problem: str  # "" above the first
    source: str


def collecting(problem: str, variable: str) -> Step:
    return Step(problem, f"{_RECORDER}.current.collect({problem!r}, {variable!r})")


@dataclass
class Outcome:
    """What running a notebook gave, each by problem."""

    answers: dict[str, Evidence] = field(default_factory=dict)
    printed: dict[str, str] = field(default_factory=dict)
    images: dict[str, str] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    stopped: list[tuple[str, str]] = field(default_factory=list)  # a problem, and what it did
    finished: bool = False


class _Client(NotebookClient):
    """Keeps a little of each problem's output, so that an endless print fills no memory."""

    outcome: Outcome
    problem = ""

    def process_message(self, msg: dict, cell: Any, cell_index: int) -> Any:
        kind, content, outcome = msg["msg_type"], msg["content"], self.outcome
        data = content.get("data", {}) if kind in ("display_data", "execute_result") else {}
        if kind == "status":
            return super().process_message(msg, cell, cell_index)
        if kind == "error":
            outcome.errors.setdefault(
                self.problem, f"{content['ename']}: {content['evalue']}"[:300]
            )
        elif isinstance(image := data.get("image/png"), str) and len(image) < _MAX_IMAGE:
            outcome.images[self.problem] = image
        elif kind == "stream" or "text/plain" in data:
            text = content["text"] if kind == "stream" else f"{data['text/plain']}\n"
            before = outcome.printed.get(self.problem, "")
            outcome.printed[self.problem] = (before + text[:_MAX_TEXT])[:_MAX_TEXT]
        return None


class _Kernel(OwnKernel):
    async def _async_launch_kernel(self, kernel_cmd: list[str], **options: Any) -> None:
        quiet = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
        home = {"IPYTHONDIR": str(Path(options["cwd"]).with_name("ipython"))}
        options["env"] = {**options.get("env", os.environ), **_ENVIRONMENT, **home}
        await super()._async_launch_kernel(kernel_cmd, **options | quiet)


async def _run_cell(client: _Client, source: str) -> None:
    client.nb.cells = [cell := nbformat.v4.new_code_cell(_INSTALL.sub(r"\1pass", source))]
    await client.async_execute_cell(cell, 0)


async def _watch(running: asyncio.Task, kernel: psutil.Process, deadline: float) -> str | None:
    """Wait for the cells to end, or return what they did that must stop them."""
    try:
        while not (await asyncio.wait([running], timeout=0.1))[0]:
            if time.monotonic() > deadline:
                return "ran out of time"
            if kernel.memory_info().rss > MAX_MEMORY:
                return f"used over {MAX_MEMORY // 10**9} GB of memory"
        running.result()
    except (DeadKernelError, psutil.Error):
        return "ended the kernel"
    return None


async def _attempt(
    steps: list[Step], dealt: dict[str, Any], scratch: Path, timeout: float, outcome: Outcome
) -> Step | None:
    """Run the steps in a new kernel. Return the one that was to blame, if they had to stop."""
    manager = _Kernel(kernel_name="python3", connection_file=str(scratch / "kernel.json"))
    client = _Client(nbformat.v4.new_notebook(), manager, allow_errors=True, record_timing=False)
    client.outcome, client.startup_timeout = outcome, 300
    began: list[float] = []

    async def run_steps() -> None:
        for step in steps:
            began.append(time.monotonic())
            client.problem = step.problem
            await _run_cell(client, step.source)

    running = None
    try:
        await client.async_start_new_kernel(cwd=tempfile.mkdtemp(dir=scratch))
        await client.async_start_new_kernel_client()
        arguments = f"{str(scratch / 'answers')!r}, {dealt!r}, globals()"
        await _run_cell(client, f"{_RECORDER}.current = {_RECORDER}.Recorder({arguments})")
        if outcome.errors:
            raise RuntimeError(f"a kernel could not be set up for marking: {outcome.errors['']}")
        kernel = psutil.Process(getattr(manager.provisioner, "pid"))  # noqa: B009
        running = asyncio.create_task(run_steps())
        if not (trouble := await _watch(running, kernel, time.monotonic() + timeout)):
            return None
        spent = [b - a for a, b in zip(began, [*began[1:], time.monotonic()], strict=True)]
        culprit = steps[spent.index(max(spent)) if "time" in trouble else len(began) - 1]
        outcome.stopped.append((culprit.problem, trouble))
        return culprit
    finally:
        if running:
            running.cancel()
            await asyncio.gather(running, return_exceptions=True)
        if client.kc:
            client.kc.stop_channels()
        if manager.has_kernel:
            await manager.shutdown_kernel(now=True)


def _answers(path: Path) -> dict[str, Evidence]:
    """The last answer to each problem. The student's code could reach this file, so check it."""
    answers: dict[str, Evidence] = {}
    with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
        for line in file.read(10**7).splitlines():
            with suppress(TypeError, ValueError):
                problem, found = json.loads(line)
                if isinstance(found, str):
                    answers[problem] = found[:300].encode(errors="replace").decode()
                else:
                    answers[problem] = (
                        list(map(float, found)) if problem in PROGRAMS else float(found)
                    )
    return answers


async def run(steps: list[Step], dealt: dict[str, Any], timeout: float) -> Outcome:
    """Run the steps. A step that has to be stopped is left out, and the rest begin again."""
    stopped: list[tuple[str, str]] = []
    with tempfile.TemporaryDirectory(prefix="lcrlib-", ignore_cleanup_errors=True) as folder:
        for _ in range(_ATTEMPTS):
            outcome = Outcome(stopped=stopped)
            culprit = await _attempt(steps, dealt, Path(folder), timeout, outcome)
            if culprit is None:
                outcome.finished = True
                break
            # A program that hangs when it is checked would hang again when it is collected.
            is_trial = culprit.problem in PROGRAMS
            steps = [
                s for s in steps if s != culprit and not (is_trial and s.problem == culprit.problem)
            ]
        outcome.answers = _answers(Path(folder, "answers"))
    return outcome
