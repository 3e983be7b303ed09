"""The engine's one limit on time.

Much of the time goes inside sympy, which has no point at which to ask it to stop. So a second thread watches the
processor's clock, and interrupts the work as Ctrl-C would. This needs no signal and no hook, and works in any thread.
"""

import ctypes
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec, TypeVar

from asymptotics.engine.errors import OutOfTime

SECONDS = 10.0  # of processor time, so that a busy machine refuses nothing that an idle one answers
POLL = 0.05
# sympy changes mpmath's global precision as it goes, and puts it back: two threads at once would leave it changed.
ONE_AT_A_TIME = threading.RLock()

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")
_in_request = ContextVar("in_request", default=False)


def _interrupt(thread: int, error: type[BaseException]) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(error))


def within(seconds: float, work: Callable[[], Outcome], cause: str) -> Outcome:
    """What `work` returns, or OutOfTime(cause) once it has used `seconds` of processor time. Calls may be nested."""

    class Interrupted(BaseException):
        """Not an Exception, which sympy would catch and carry on. Each call has its own, and catches no other."""

    worker, end = threading.get_ident(), time.process_time() + seconds
    finished, deciding = threading.Event(), threading.Lock()

    def watch() -> None:
        # Python drops an exception that arrives while a generator closes, so it is sent until it is heard.
        while not finished.wait(POLL):
            with deciding:
                if not finished.is_set() and time.process_time() > end:
                    _interrupt(worker, Interrupted)

    def stop_watching() -> None:
        with deciding:
            finished.set()

    try:
        try:
            threading.Thread(target=watch, daemon=True).start()
            return work()
        finally:
            stop_watching()
    except Interrupted:
        stop_watching()
        raise OutOfTime(cause) from None


def bounded(remedy: str) -> Callable[[Callable[Arguments, Outcome]], Callable[Arguments, Outcome]]:
    """Make a function one request, which finishes or is refused in `SECONDS`, with the requests that it makes."""

    def decorate(function: Callable[Arguments, Outcome]) -> Callable[Arguments, Outcome]:
        @wraps(function)
        def request(*arguments: Arguments.args, **named: Arguments.kwargs) -> Outcome:
            if _in_request.get():
                return function(*arguments, **named)
            with ONE_AT_A_TIME:
                token = _in_request.set(True)
                try:
                    cause = f"the work did not finish in {SECONDS:g} s; {remedy}"
                    return within(SECONDS, lambda: function(*arguments, **named), cause)
                finally:
                    _in_request.reset(token)

        return request

    return decorate
