"""Signals, code pages, narrow terminals and failed writes."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from asymptotics.cli.output import print_table
from asymptotics.cli.workers import pool
from numerics.io.files import replacing, together

ROOT = Path(__file__).parents[3]

# Each task says that it has begun, and would then outlast the test.
BUSY_COMMAND = """
import os, sys, time
from asymptotics.cli.main import app, main
from asymptotics.cli.workers import pool

def task():
    os.write(1, b"begun\\n")
    time.sleep(60)

@app.command()
def busy():
    with pool(2) as executor:
        futures = [executor.submit(task) for _ in range(20)]
        os.write(1, b"submitted\\n")
        try:
            futures[0].result()
        finally:
            for future in futures:
                future.cancel()

if __name__ == "__main__":
    main()
"""


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
@pytest.mark.parametrize(
    ("send", "name", "after", "status"),
    [
        ("killpg", "SIGINT", b"submitted\n", 130),
        ("killpg", "SIGINT", b"begun\n", 130),
        ("kill", "SIGTERM", b"begun\n", 143),
        ("killpg", "SIGTERM", b"begun\n", 143),
        ("kill", "SIGKILL", b"begun\n", -9),
    ],
)
@pytest.mark.slow
def test_a_signal_ends_the_workers_with_no_traceback(tmp_path, send, name, after, status):
    (script := tmp_path / "busy.py").write_text(BUSY_COMMAND)
    with subprocess.Popen(
        [sys.executable, script, "busy"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a job in the background ignores it
    ) as command:
        assert after in iter(command.stdout.readline, b"")
        getattr(os, send)(command.pid, getattr(signal, name))
        _, errors = command.communicate(timeout=30)  # the pipes close only when every worker is gone
    assert command.returncode == status
    assert b"Traceback" not in errors if name == "SIGKILL" else errors == b""


def test_a_signal_that_comes_while_the_workers_start_is_not_lost(monkeypatch):
    submitted = []

    def submit(executor, task):
        signal.raise_signal(signal.SIGTERM)
        submitted.append(task)

    monkeypatch.setattr("concurrent.futures.ProcessPoolExecutor.submit", submit)
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), pool(2):
            pytest.fail("the command went on")
    finally:
        signal.signal(signal.SIGTERM, earlier)
    assert submitted


def test_a_pipe_with_a_windows_code_page_gets_utf_8():
    command = [sys.executable, "-c", "from asymptotics.cli.main import main; main()", "solve"]
    settings = {"cwd": ROOT, "env": os.environ | {"PYTHONIOENCODING": "cp1252"}, "capture_output": True}
    shown, refused = (subprocess.run([*command, *flags], **settings) for flags in (["--help"], ["--λ"]))
    assert (shown.returncode, refused.returncode) == (0, 2)
    assert "λ_k" in shown.stdout.decode()
    assert "--λ" in refused.stderr.decode()


@pytest.fixture
def terminal(monkeypatch, capsys):
    def resize(columns):
        monkeypatch.setattr(type(sys.stdout), "isatty", lambda self: True)
        monkeypatch.setenv("COLUMNS", str(columns))

    return resize


@pytest.mark.parametrize(
    "command",
    [
        "solve --ensemble 1,4,inf",
        "simulate --width 8 --data 8 --trials 3 --ensemble 1,4",
        "plan --data 32 --width 16,32 --weight-decay 0 --compute 1e6 --max-steps 1e4",
    ],
)
def test_a_narrow_terminal_breaks_no_number(tauberian, terminal, command):
    def numbers(text):
        return set(re.findall(r"\d[\d.e+-]*(?: ± \S+)?", text))

    piped = tauberian(*command.split()).out
    terminal(40)
    narrow = tauberian(*command.split()).out
    assert max(map(len, narrow.splitlines())) <= 40 < max(map(len, piped.splitlines()))
    assert numbers(narrow) == numbers(piped)


def test_help_cuts_no_summary(tauberian, terminal):
    terminal(80)
    assert "..." not in tauberian("--help").out.partition("Commands:")[2]


def test_prose_in_a_table_wraps_before_a_column_moves(terminal, capsys):
    terminal(24)
    print_table(["value", "flag"], [["-1.25e-07", "not shown by the data"]])
    assert capsys.readouterr().out.splitlines()[2:] == ["-1.25e-07   not shown by", "            the data"]


def test_a_failed_figure_leaves_the_earlier_table(tauberian, tmp_path, monkeypatch):
    def disk_full(*arguments, **settings):
        raise OSError("No space left on device")

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", disk_full)
    (tmp_path / "loss.csv").write_text("earlier")
    outcome = tauberian("solve", "--at", "1,2", "--csv", tmp_path / "loss.csv", "--plot", tmp_path / "loss.png")
    assert (outcome.status, outcome.out) == (2, "")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_an_interrupt_between_two_files_replaces_neither(tmp_path):
    with pytest.raises(KeyboardInterrupt), together():
        with replacing(tmp_path / "first") as draft:
            draft.write_text("new")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(os.name != "posix", reason="needs links, modes and named pipes")
def test_a_link_and_a_mode_survive_and_a_pipe_is_refused(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (link := tmp_path / "link").symlink_to(real)
    with replacing(link) as draft:
        draft.write_text("new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o600)
    os.mkfifo(tmp_path / "pipe")
    for path, cause in ((tmp_path / "pipe", "a pipe"), (real / "inside", "not a folder")):
        with pytest.raises(ValueError, match=cause), replacing(path):
            pass
