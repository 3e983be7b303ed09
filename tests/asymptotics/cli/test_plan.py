import numpy as np
import pytest

import numerics as nm

SMALL = ("plan", "--data", 64, "--width", "16,32,64", "--weight-decay", "0,0.01", "--max-steps", 1e5)


def test_json_is_the_library_s_frontier(tauberian):
    document = tauberian(*SMALL, "--compute", "1e5:1e7:3", "--lr", 0.5, "--batch", 4, "--noise-std", 0.2, "--json").json
    choices = {"widths": [16, 32, 64], "weight_decays": [0, 0.01], "compute": [1e5, 1e6, 1e7]}
    expected = nm.plan(nm.PowerLaw(2, 1.5), nm.SGD(0.5, 4), data=64, noise_std=0.2, max_steps=1e5, **choices)
    assert document["frontier"] == [vars(point) | {"edges": list(point.edges)} for point in expected.frontier]
    assert (document["floor"], document["enough"]["compute"]) == (expected.floor, expected.enough.compute)
    assert document["best"] == document["frontier"][-1]
    assert document["input"]["flow"] is True


def test_text_tells_the_lowest_loss_from_enough_compute_and_warns_of_an_edge(tauberian, tmp_path):
    outcome = tauberian(*SMALL, "--ensemble", "1,2", "--compute", "1e10", "--plot", tmp_path / "frontier.svg")
    for phrase in ("Lowest loss at compute 1e+10", "stops paying at", "edge of the search in width and ensemble"):
        assert phrase in outcome.out
    assert (tmp_path / "frontier.svg").read_text().count("<svg") == 1


def test_a_spectrum_file_plans_like_the_law_it_holds(tauberian, tmp_path):
    k = np.arange(1.0, 201)
    np.savez(tmp_path / "task.npz", eigenvalues=k**-1.5, target=k**-0.25)
    tasks = [("--spectrum", tmp_path / "task.npz"), ("--modes", 200)]
    measured, law = (tauberian(*SMALL, *task, "--compute", "1e7", "--json").json["best"] for task in tasks)
    assert measured == law | {"loss": pytest.approx(law["loss"])}


def test_an_order_selects_sgd(tauberian):
    fixed = ("--data", 32, "--batch", 8, "--width", 32, "--ensemble", 1, "--weight-decay", 0, "--max-steps", 20)
    document = tauberian("plan", *fixed, "--order", "resample", "--compute", "1e4", "--json").json
    exact = nm.solve(nm.Model(nm.PowerLaw(2, 1.5), 32, 32), nm.SGD(0.1, 8, order="resample"), 20).test()[0]
    assert document["best"]["loss"] == pytest.approx(exact)


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (("--compute", "5"), 2, "compute"),
        (("--compute", "lots"), 2, "--compute"),
        (("--flow", "--order", "reshuffle"), 2, "no data order"),
        (("--plot", "frontier.doc"), 2, ".pdf"),
        (("--lr", 3), 1, "unstable"),
    ],
)
def test_failures_take_one_line(tauberian, flags, status, message):
    outcome = tauberian("plan", *flags)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (status, "", 1)
    assert message in outcome.err


@pytest.mark.parametrize(("lr", "warned"), [(1.9, True), (0.1, False)])
def test_a_plan_under_gradient_flow_says_if_sgd_would_diverge(tauberian, lr, warned):
    choices = ("--width", 32, "--ensemble", 1, "--weight-decay", 0, "--compute", 1e4)
    assert ("SGD would diverge" in tauberian("plan", "--data", 16, "--batch", 1, "--lr", lr, *choices).out) == warned


def test_pytorch_s_rates_and_decays_go_in_and_come_out(tauberian):
    choices = ("plan", "--data", 64, "--width", 64, "--ensemble", 1, "--compute", "1e9", "--momentum", 0.5, "--json")
    theirs = tauberian(*choices, "--torch", "--lr", 0.05, "--weight-decay", 0.02).json["best"]
    ours = tauberian(*choices, "--coupled-decay", "--lr", 0.1, "--weight-decay", 0.01).json["best"]
    assert theirs == ours | {"weight_decay": 0.02}
