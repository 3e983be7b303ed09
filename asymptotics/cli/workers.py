"""Worker processes that end with the command, however it ends."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.process import BaseProcess

GRACE_SECONDS = 0.5
STOPS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def pool(workers: int) -> Iterator[Executor | None]:
    """An executor with at most one process a core, or None for a single worker."""
    if workers == 1:
        yield None
        return
    workers = min(workers, os.cpu_count() or 1)
    others = set(multiprocessing.active_children())
    executor = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        with _signals_deferred():
            for _ in range(workers):
                executor.submit(int)  # a process starts for each task that finds none idle
        yield executor
    except BrokenExecutor:
        raise MemoryError("a worker was killed, most likely for lack of memory; use fewer --workers") from None
    finally:
        # The executor would wait for the trials that are running, and one of them can take minutes.
        deadline = threading.Timer(GRACE_SECONDS, _kill, [set(multiprocessing.active_children()) - others])
        deadline.start()
        executor.shutdown(cancel_futures=True)
        deadline.cancel()


def _kill(processes: set[BaseProcess]) -> None:
    for process in processes:
        process.kill()


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Ctrl-C reaches every process of the command. One that starts in this block is born deaf to it."""
    received: list[int] = []
    handlers = {number: signal.signal(number, lambda number, frame: received.append(number)) for number in STOPS}
    if os.name == "posix":  # a child inherits the mask, but not the handlers
        signal.pthread_sigmask(signal.SIG_BLOCK, STOPS)
    try:
        yield
    finally:
        if os.name == "posix":
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPS)
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


def _follow_parent() -> None:
    """In a worker: leave signals to the parent, and exit when it does, even if it was killed outright."""
    for number in STOPS:
        signal.signal(number, signal.SIG_IGN)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
