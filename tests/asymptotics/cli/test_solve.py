import csv
import math

import numpy as np
import pytest

import numerics as nm

SMALL = ("--width", 16, "--data", 24)
MODEL = nm.Model(nm.PowerLaw(2, 1.5), 16, 24)


@pytest.mark.parametrize(
    ("flags", "dynamics"),
    [
        ("--weight-decay 0.1", nm.GradientFlow(0.1)),
        ("--epoch-time 0.5", nm.ContinuumSGD(0.5)),
        ("--lr 0.2 --batch 4 --momentum 0.5", nm.SGD(0.2, 4, momentum=0.5)),
        ("--batch 4 --order Reshuffle --no-shared-order", nm.SGD(0.1, 4, order="reshuffle", shared_order=False)),
        (
            "--lr 0.3 --batch 4 --schedule warmup-stable-decay --warmup-steps 2 --decay-steps 4 --final 0.1",
            nm.SGD(nm.schedules.warmup_stable_decay(0.3, 9, warmup_steps=2, decay_steps=4, final=0.1), 4),
        ),
    ],
)
def test_json_holds_the_librarys_curve(tauberian, flags, dynamics):
    given = ("--at", 0, "--at", "1:9:3", "--ensemble", "1,inf", "--rtol", 1e-4, "--json")
    document = tauberian("solve", *SMALL, *flags.split(), *given).json
    curve = nm.solve(MODEL, dynamics, [0, 1, 3, 9], rtol=1e-4)
    assert document["at"] == [0, 1, 3, 9]
    assert document["test"] == {"1": pytest.approx(curve.test()), "inf": pytest.approx(curve.test(math.inf))}
    assert document["train"]["inf"] == pytest.approx(curve.train(math.inf))
    assert document["minibatch"] == pytest.approx(curve.minibatch())
    assert document["error"]["test"].keys() == {"1", "inf"}
    assert document["input"]["dynamics"] == type(dynamics).__name__


def test_the_table_the_csv_and_the_plot(tauberian, tmp_path):
    files = ("--csv", tmp_path / "new" / "loss.csv", "--plot", tmp_path / "loss.png")
    outcome = tauberian("solve", *SMALL, "--at", "0,1,10,inf", "--ensemble", "1,4", *files)
    expected = nm.solve(MODEL, nm.GradientFlow(), [0, 1, 10, math.inf]).test(4)
    assert "test E=4" in outcome.out
    assert f"{expected[-1]:.6g}" in outcome.out
    rows = csv.DictReader((tmp_path / "new" / "loss.csv").read_text().splitlines())
    assert [float(row["test_4"]) for row in rows] == pytest.approx(expected, rel=1e-12)
    assert (tmp_path / "loss.png").read_bytes().startswith(b"\x89PNG")


def test_a_spectrum_file_gives_the_curve_of_its_power_law(tauberian, tmp_path):
    k = np.arange(1.0, 41)
    np.savez(tmp_path / "task.npz", eigenvalues=k**-2, target=k**-0.5)
    read = tauberian("solve", *SMALL, "--spectrum", tmp_path / "task.npz", "--json").json
    named = tauberian("solve", *SMALL, "--a", 3, "--b", 2, "--modes", 40, "--json").json
    assert read["test"]["1"] == pytest.approx(named["test"]["1"], rel=1e-5)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--at ten", "cannot read 'ten'"),
        ("--at 10,000", "cannot read '000'"),
        ("--at 0:100", "0 < FIRST"),
        ("--at 1:100:1e9", "COUNT"),
        ("--ensemble 0", "at least 1"),
        ("--batch 500", "more than data"),
        ("--at 1ep,200", "cannot mix"),
        ("--at 1 --epochs 3", "takes the place"),
        ("--data inf --epochs 3", "no epochs"),
        ("--momentum 0.5,1.2", "less than 1"),
        ("--momentum 0.5,0.9 --at 1e12", "limit"),
        ("--lr 0.1 --epoch-time 1", "continuum"),
        ("--schedule step", "must be one of"),
        ("--schedule warmup", "needs --warmup-steps"),
        ("--schedule cosine --decay-steps 3", "takes no --decay-steps"),
        ("--warmup-steps 3", "needs a --schedule"),
        ("--spectrum task.csv --a 2", "one or the other"),
        ("--spectrum task.csv", "No such file"),
        ("--spectrum task.csv --csv task.csv", "overwrite"),
        ("--plot loss.doc", ".pdf"),
        ("--csv .", "folder"),
        ("--csv loss.png --plot loss.png", "its own file"),
        ("--noise-std 1e200", "rescale"),
        ("--a -500 --modes 1000", "larger a"),
        ("--batch 2.5", "whole number"),
        ("--at 1:10:2000 --ensemble 1:10:2000", "list fewer"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(tauberian, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    outcome = tauberian("solve", *flags.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err
