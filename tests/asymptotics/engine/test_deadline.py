import cProfile
from concurrent.futures import ThreadPoolExecutor

import mpmath
import pytest

import asymptotics as asy
from asymptotics.engine import deadline
from asymptotics.engine.deadline import within
from asymptotics.engine.errors import OutOfTime


def endless():
    while True:
        try:  # noqa: SIM105 (as sympy does)
            sum(range(1000))
        except Exception:
            pass


def test_endless_work_is_stopped_in_any_thread_and_under_a_profiler():
    with ThreadPoolExecutor(1) as pool, pytest.raises(OutOfTime, match="the cause"):
        pool.submit(cProfile.Profile().runcall, within, 0.05, endless, "the cause").result()


def test_each_limit_gives_its_own_cause():
    with pytest.raises(OutOfTime, match="outer"):
        within(0.05, lambda: within(60, endless, "inner"), "outer")
    with pytest.raises(OutOfTime, match="inner"):
        within(60, lambda: within(0.05, endless, "inner"), "outer")


def test_a_request_that_is_stopped_says_what_to_change_and_leaves_the_engine_sound(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(deadline, "SECONDS", 0.2)
        with pytest.raises(asy.Unsupported, match=r"did not finish.*fewer terms"):
            asy.expand_sum("k^-a/(1 + r k^-b)", large="r", terms=40)
    assert asy.expand_sum("k^-2/(1 + r k^-3)", large="r").check(r=[10, 100, 1e4])


def test_checks_in_threads_neither_change_nor_read_mpmaths_precision():
    result = asy.expand_sum("k^-3/(1 + r k^-2)", large="r", terms=1)
    with mpmath.workdps(5), ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda r: result.check(r=[r, r * r]), [10, 20, 30, 40]))
        assert mpmath.mp.dps == 5
