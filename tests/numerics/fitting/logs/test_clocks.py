import numpy as np
import pytest

import numerics as nm
from tests.numerics.fitting.synthetic import SAMPLES

POINT = {"draws": 0, "starts": 8}
BATCHES = sorted(SAMPLES.glob("batch_*.csv"))


def test_runs_of_different_batches_are_counted_in_tokens():
    fit = nm.fit(BATCHES, **POINT)
    assert (fit.unit, fit.parameters["c2"].value) == ("tokens", pytest.approx(480, rel=1e-3))
    assert nm.read_runs(BATCHES[0]).attrs["unit"] == "step"


def test_steps_of_different_batches_are_warned_of():
    assert "'batch_size'" in nm.fit(nm.read_runs(BATCHES, columns={"step": "step"}), **POINT).warnings[1]
    runs = {"step": [1, 2, 1, 2], "bs": [8, 8, 16, 16], "val_loss": [4, 3, 3, 2]}
    assert "'bs'" in nm.read_runs(runs).attrs["warnings"][0]
    assert nm.read_runs(runs, columns={"tokens_per_step": "bs"})["step"].tolist() == [8, 16, 16, 32]


def test_an_unusable_count_does_not_hide_a_change_of_batch():
    runs = {"step": [1, 2, 3, np.inf, 1, 2, 3], "tokens": [8, 16, np.nan, 32, 64, 128, 192], "val_loss": 3}
    assert nm.read_runs(runs | {"run": list("aaaabbb")})["step"].tolist() == [8, 16, 32, 64, 128, 192]


def test_a_budget_of_tokens_is_no_clock():
    runs = nm.read_runs({"step": [1, 2, 3], "total_tokens": 1e9, "val_loss": [4, 3, 2]})
    assert (runs["step"].tolist(), runs.attrs["tokens_per_step"]) == ([1, 2, 3], None)


def test_wandbs_own_axis_is_the_clock():
    assert nm.fit(SAMPLES / "wandb_own_axis.csv", **POINT).best_stop().step.value == pytest.approx(1e4, rel=1e-3)


@pytest.mark.parametrize(
    ("header", "unit"),
    [
        ("samples,a - _step,a - val/loss", "step"),
        ("train/tokens,a - _step,a - val/loss", "tokens"),
        ("epoch,a - _step,a - val/loss", "epoch"),
        ("iter,_step,val/loss", "step"),
        ("a - trainer/global_step,Step,a - val/loss", "step"),
    ],
)
def test_wandbs_count_of_calls_is_the_last_resort(file, header, unit):
    runs = nm.read_runs(file(f"{header}\n50,1,3\n100,2,2\n"))
    assert (runs["step"].tolist(), runs.attrs["unit"]) == ([50, 100], unit)


def test_a_time_axis_is_no_clock(file):
    runs = nm.read_runs(file("Relative Time (Process),a - _step,a - val/loss\n5.5,1,3\n9.5,2,2\n"))
    assert runs["step"].tolist() == [1, 2]
    assert "_step" in runs.attrs["warnings"][0]


def test_lightnings_steps_are_updates_done():
    fit = nm.fit(nm.read_runs(SAMPLES / "lightning_metrics.csv"), **POINT)
    assert fit.parameters["delta_s1"].value == pytest.approx(-0.5, abs=1e-3)
    stop = fit.best_stop()
    assert stop.epochs.value == pytest.approx(stop.step.value / 4)


@pytest.mark.parametrize(
    ("columns", "steps"),
    [
        ({"step": [99, 199, 299]}, [100, 200, 300]),
        ({"step": [100, 200, 300]}, [100, 200, 300]),
        ({"step": [1, 3, 5]}, [1, 3, 5]),
        ({"step": [1, 3, 5], "epoch": [0, 1, 2]}, [2, 4, 6]),
        ({"step": [4, 8, 12], "epoch": [0, 1, 2]}, [4, 8, 12]),
        ({"step": [49, 62, 112, 125], "epoch": [0, 0, 1, 1], "val_loss": [3, 2, 1, np.nan]}, [50, 63, 113]),
    ],
)
def test_steps_are_raised_only_if_they_count_from_zero(columns, steps):
    assert nm.read_runs({"val_loss": [3, 2, 1]} | columns)["step"].tolist() == steps


def test_data_that_are_added_to_a_table_of_runs_do_not_distort_its_epochs():
    runs = nm.read_runs(SAMPLES / "lightning_metrics.csv").assign(unique_tokens=1000)
    assert np.isnan(nm.fit(runs, **POINT).best_stop().epochs.value)


def test_epochs_come_from_their_column_when_the_data_are_not_in_tokens():
    step = np.arange(1, 9) * 50
    runs = nm.read_runs({"step": step, "tokens": 4096 * step, "epoch": step / 125, "data": 1000, "val_loss": 1 / step})
    assert (runs.attrs["tokens_per_step"], runs.attrs["data_per_step"]) == pytest.approx((4096, 8))
