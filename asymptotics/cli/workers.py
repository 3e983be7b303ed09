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
        _start(executor, workers)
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


def _start(executor: Executor, workers: int) -> None:
    """Ctrl-C reaches every process of the command. The workers are born ignoring it, and the parent ends them."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        for _ in range(workers):
            executor.submit(int)  # a process starts for each task that finds none idle
    finally:
        signal.signal(signal.SIGINT, handler)


def _follow_parent() -> None:
    """In a worker: leave signals to the parent, and exit when it does, even if it was killed outright."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
