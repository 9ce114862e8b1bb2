"""Progress bars, Ctrl-C and forks. Long work here would take hours, so an exit shows a stop."""

import os
import select
import signal
import subprocess
import sys

import nbformat
import psutil
import pytest
from helpers import python
from jupyter_client.manager import start_new_kernel

from lcrlib._support._execute import execute_all

pytestmark = pytest.mark.timeout(180)


def read(screen):
    assert select.select([screen], [], [], 120)[0], "the terminal stayed silent"
    text = screen.read(1024)
    assert text, "the terminal was closed"
    return text


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(
    ("call", "measured"),
    [
        ("simulate(Game(50), games=10**12)", True),
        ("simulate(Game(10_000, faces='C' + 'H' * 119), games=10**12)", True),
        ("solve(Game(3, chips=400))", True),
        ("solve_large(Game(500, chips=[11] + [12] * 499))", True),
        ("length_distribution(Game(5, chips=12, faces='LRC' + 'H' * 117))", False),
    ],
)
def test_a_terminal_shows_a_bar_and_ctrl_c_stops_the_work(call, measured):
    import pty
    import termios

    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", f"{listen}; from lcrlib import *; {call}"]
    with subprocess.Popen(command, stderr=terminal) as process, os.fdopen(screen, "rb", 0) as shown:
        os.close(terminal)
        try:
            text = b""
            while b"%|" not in text and b"so far" not in text:
                text += read(shown)
            assert (b"%" in text) == measured
            process.send_signal(signal.SIGINT)
            while b"KeyboardInterrupt" not in text:
                text += read(shown)
            # Python exits with 1, not by the signal, if a thread was still compiling a kernel.
            assert process.wait(timeout=60) in (-signal.SIGINT, 1)
        finally:
            process.kill()


@pytest.mark.parametrize("watched", [True, False])
def test_a_notebook_shows_a_bar_only_to_a_person_and_keeps_none(watched):
    manager, client = start_new_kernel()
    code = "import lcrlib._progress as p, lcrlib as l; p._DELAY = 0; l.solve(l.Game(3));"
    messages = []
    try:
        reply = client.execute_interactive(code, allow_stdin=watched, output_hook=messages.append)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["content"]["status"] == "ok"
    outputs = [m["content"] for m in messages if m["msg_type"] not in ("status", "execute_input")]
    if watched:
        assert outputs[0]["data"]["text/plain"].endswith("so far")  # with no percentage
        assert outputs[-1]["data"] == {}
    else:
        assert outputs == []


@pytest.mark.parametrize(
    ("code", "cause"), [("1 / 0", "ZeroDivisionError"), ("import os; os._exit(1)", "Kernel died")]
)
def test_a_failing_notebook_stops_the_others(code, cause, tmp_path):
    forever = "import time; time.sleep(1e5)"
    jobs = {}
    for name, source in {"first": code, "second": forever, "third": forever}.items():
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
        notebook.metadata.language_info = {"name": "python"}
        nbformat.write(notebook, tmp_path / f"{name}.ipynb")
        jobs[tmp_path / f"{name}.ipynb"] = {}
    before = set(psutil.Process().children())
    with pytest.raises(RuntimeError, match=f"first.ipynb failed: {cause}"):
        execute_all(jobs)
    assert set(psutil.Process().children()) <= before


FORKED = """
import multiprocessing, os, signal
import tqdm
import lcrlib as lcr
from lcrlib._engines.exact import _stepper
from lcrlib._progress import _Bar, progress

def solve():
    return lcr.solve(lcr.Game(4, chips=2, faces="LCCR")).mean_turns

def die_holding_the_locks():
    assert solve() == before
    with progress("", 1), _Bar.get_lock(), tqdm.tqdm.get_lock():
        os.kill(os.getpid(), signal.SIGKILL)

_stepper._PART = 1000  # so that there are threads
tqdm.tqdm.get_lock()
before = solve()
worker = multiprocessing.get_context("fork").Process(target=die_holding_the_locks)
worker.start()
worker.join()
signal.alarm(30)
print(worker.exitcode, solve() == before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_forked_worker_can_solve_and_killing_it_blocks_nobody():
    assert python("-c", FORKED).stdout.split() == [str(-signal.SIGKILL.value), "True"]
