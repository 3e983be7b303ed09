import math
import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numerics as nm
from tests.numerics.simulator.literal import Literal

TASK = nm.PowerLaw(2, 1.5)
MODEL = nm.Model(TASK, 12, 16, 0.2)
SHUFFLED = nm.SGD(0.2, 4, order="reshuffle", shared_order=False)


def table(executor=None, seed=3, trials=21):
    runs = nm.simulate(MODEL, SHUFFLED, [0, 3, 20], trials=trials, seed=seed, executor=executor)
    return np.hstack([runs.samples.test(4), runs.samples.train(), runs.samples.minibatch()])


def test_draws_have_the_distribution_of_the_papers_model():
    k, sgd, steps = np.arange(1.0, 31), nm.SGD(0.2, 4), [2, 10]
    rng, literal = np.random.default_rng(0), []
    for _ in range(1500):
        one = Literal(k**-1.5, k**-0.25, 6, 8, 0.3, 1, rng)
        path = [one.predictor(0, w) for w in one.descend(0, sgd, [slice(0, 4), slice(4, 8)] * 5)]
        literal.append([loss(path[step]) for loss in (one.test, one.train) for step in steps])
    runs = nm.simulate(nm.Model(nm.PowerLaw(2, 1.5, 30), 6, 8, 0.3), sgd, steps, members=1, trials=1500)
    difference = np.log(literal) - np.log(np.hstack([runs.samples.test(), runs.samples.train()]))
    assert np.all(np.abs(difference.mean(axis=0)) < 3.5 * difference.std(axis=0) / math.sqrt(1500))


def test_pairs_predict_the_loss_of_really_averaged_members():
    runs = nm.simulate(MODEL, nm.GradientFlow(), [3, 30], members=5, trials=200)
    assert_allclose(runs.averaged.samples.test(5), runs.samples.test(5))
    assert_allclose(runs.averaged.train(5), runs.train(5))
    for ensemble in (1, 2, 3):
        assert np.all(
            np.abs(runs.averaged.test(ensemble) - runs.test(ensemble)) < 3 * runs.averaged.stderr.test(ensemble)
        )
    assert runs.test(1)[1] - runs.test(2)[1] > 6 * runs.averaged.stderr.test(2)[1]


def test_the_standard_error_is_the_scatter_between_seeds():
    repeats = [nm.simulate(MODEL, nm.GradientFlow(), 5, trials=10, seed=seed) for seed in range(50)]
    claimed = math.sqrt(np.mean([runs.stderr.test(4) ** 2 for runs in repeats]))
    assert np.std([runs.test(4) for runs in repeats]) == pytest.approx(claimed, rel=0.25)


def test_times_keep_their_order_and_leave_the_draws_alone():
    sgd = nm.SGD(0.2, 4)
    late = nm.simulate(MODEL, sgd, [10**8, 6.8, 0, 7], trials=2)
    assert late.at.tolist() == [10**8, 7, 0, 7]
    assert_allclose(late.minibatch()[1:], nm.simulate(MODEL, sgd, [7, 0, 7], trials=2).minibatch())
    assert late.test()[2] == pytest.approx(math.pi**2 / 6 + 0.04)


def test_more_trials_extend_a_run_and_another_seed_changes_it():
    assert_array_equal(table(trials=5), table()[:5])
    assert not np.isin(table(seed=2**60), table(seed=2**60 + 1))[:, 1].any()


def test_threads_and_processes_give_the_same_bits():
    with ThreadPoolExecutor(3) as threads, ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        assert_array_equal(table(threads), table())
        assert_array_equal(table(processes), table())


def test_a_dask_cluster_gives_the_same_bits(tmp_path):
    distributed = pytest.importorskip("distributed")
    import dask

    # Dask opens its HTTP servers even with no dashboard, on every interface unless told otherwise.
    loopback = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"temporary-directory": str(tmp_path)}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=False,
            host="127.0.0.1",
            protocol="tcp://",
            dashboard_address=None,
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs=loopback,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        assert cluster.scheduler_address.startswith("tcp://127.0.0.1:")
        assert_array_equal(table(client.get_executor()), table())


def test_an_unstable_rate_gives_the_growing_loss_until_it_overflows():
    model = nm.Model(nm.Spectrum([1.0], [1.0]), 32, 32)
    loss = nm.simulate(model, nm.SGD(4, 32), [10, 20], members=1, trials=1).test()
    assert loss[1] == pytest.approx(loss[0] ** 2)
    assert loss[0] > 1e6
    for order, last in (("fixed", 10**9), ("reshuffle", 10**4)):
        with pytest.raises(nm.Diverged, match="largest stable rate") as raised:
            nm.simulate(model, nm.SGD(4, 32, order=order), [10, last], members=1, trials=1)
        # The one curvature of this draw follows from the growth, and 2 over it is the edge.
        curvature = (1 + loss[0] ** (1 / 20)) / 4
        assert float(re.search(r"about ([\d.]+)", str(raised.value))[1]) == pytest.approx(2 / curvature, rel=0.06)


def test_flow_declines_times_that_rounding_decides():
    with pytest.raises(nm.NotConverged, match="lost in rounding"):
        nm.simulate(nm.Model(nm.PowerLaw(2, 20), 64, 64), nm.GradientFlow(), math.inf)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": nm.Model(TASK, math.inf, 16)}, "finite, whole width"),
        ({"model": nm.Model(TASK, 10**6, 10**6)}, r"needs about .* GB"),
        ({"model": nm.Model(TASK, 1e300, 1e300), "dynamics": nm.GradientFlow()}, r"needs about .* GB"),
        ({"dynamics": nm.ContinuumSGD()}, "simulate SGD with"),
        ({"model": nm.Model(TASK, 12, math.inf), "dynamics": nm.GradientFlow()}, "finite, whole data"),
        ({"model": nm.Model(TASK, 12, math.inf), "dynamics": nm.SGD(0.1, 10**10)}, r"needs about .* GB"),
        ({"model": nm.Model(TASK, 10**6, math.inf)}, r"needs about .* GB"),
        ({"model": nm.Model(TASK, 12, math.inf), "at": 10**10}, r"about .* hours.*fewer steps, or use solve"),
        ({"at": 10**9}, r"about .* hours.*fixed order"),
        ({"at": 10**15, "dynamics": nm.SGD(0.1, 4)}, "use GradientFlow"),
        ({"trials": 10**10}, "GB"),
        ({"trials": 0}, "trials"),
        ({"members": 1.5}, "members"),
        ({"seed": -1}, "seed"),
        ({"executor": 4}, "concurrent.futures"),
    ],
)
def test_bad_and_oversized_requests_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        nm.simulate(**{"model": MODEL, "dynamics": SHUFFLED, "at": 1} | change)


def test_one_member_and_one_trial_claim_no_more_than_they_know():
    runs = nm.simulate(MODEL, SHUFFLED, [1], members=1, trials=1)
    assert np.isnan(runs.stderr.test()).all()
    with pytest.raises(ValueError, match="members = 2"):
        runs.test(2)
    with pytest.raises(ValueError, match="members = 3"):
        runs.averaged.test(3)


def test_a_dropped_batch_is_noted():
    assert "drops its last 1 examples" in nm.simulate(MODEL, nm.SGD(0.2, 5, order="reshuffle"), 4, trials=1).notes[0]
    assert nm.simulate(MODEL, SHUFFLED, 4, trials=1).notes == ()
