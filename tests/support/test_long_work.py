"""Progress bars and Ctrl-C. The work here would take hours, so any exit shows that it stopped."""

import os
import signal
import subprocess
import sys

import nbformat
import psutil
import pytest
from jupyter_client.manager import start_new_kernel

from lcrlib._support._execute import execute_all


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(
    "call",
    [
        "simulate(Game(50), games=10**12)",
        "simulate(Game(10_000, faces='C' + 'H' * 119), games=10**12)",
        "solve(Game(3, chips=400))",
        "length_distribution(Game(3, chips=100, faces='LRC' + 'H' * 100))",
    ],
)
def test_a_terminal_shows_a_bar_and_ctrl_c_stops_the_work(call):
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
            while b"%|" not in text:
                text += shown.read(1024)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=60) == -signal.SIGINT
        finally:
            process.kill()


@pytest.mark.parametrize("watched", [True, False])
def test_a_notebook_shows_a_bar_only_to_a_person_and_keeps_none(watched):
    manager, client = start_new_kernel()
    code = "import lcrlib._support._progress as p, lcrlib as l; p._DELAY = 0; l.solve(l.Game(3));"
    messages = []
    try:
        reply = client.execute_interactive(code, allow_stdin=watched, output_hook=messages.append)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["content"]["status"] == "ok"
    outputs = [m["content"] for m in messages if m["msg_type"] not in ("status", "execute_input")]
    if watched:
        assert "<progress" in outputs[0]["data"]["text/html"]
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
