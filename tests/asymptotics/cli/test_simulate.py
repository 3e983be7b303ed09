import pytest

import numerics as nm

FLAGS = ("simulate", "--width", 8, "--data", 12, "--noise-std", 0.3, "--no-shared-noise", "--batch", 4)


@pytest.mark.parametrize("workers", [1, 2])
def test_json_holds_the_librarys_runs_whatever_the_workers(tauberian, workers):
    document = tauberian(*FLAGS, "--at", "0,5,1e9", "--ensemble", 4, "--seed", 7, "--workers", workers, "--json").json
    model = nm.Model(nm.PowerLaw(2, 1.5), 8, 12, 0.3, shared_noise=False)
    runs = nm.simulate(model, nm.SGD(0.1, 4), [0, 5, 10**9], seed=7)
    assert document["test"] == {"4": runs.test(4).tolist()}
    assert document["stderr"]["train"] == {"4": runs.stderr.train(4).tolist()}
    assert document["stderr"]["minibatch"] == runs.stderr.minibatch().tolist()


def test_the_table_shows_standard_errors_and_the_files_are_written(tauberian, tmp_path):
    outcome = tauberian(*FLAGS, "--trials", 5, "--csv", tmp_path / "runs.csv", "--plot", tmp_path / "runs.pdf")
    assert "±" in outcome.out
    assert "test_1_stderr" in (tmp_path / "runs.csv").read_text()
    assert (tmp_path / "runs.pdf").read_bytes().startswith(b"%PDF")


def test_one_trial_has_a_null_standard_error(tauberian):
    assert tauberian(*FLAGS, "--trials", 1, "--at", 3, "--json").json["stderr"]["minibatch"] == [None]


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--lr 50", 1, "largest stable rate"),
        ("--width 1e8", 2, "GB"),
        ("--members 1 --ensemble 2", 2, "--members 2"),
        ("--workers 0", 2, "at least 1"),
    ],
)
def test_a_failure_leaves_an_earlier_result_alone(tauberian, tmp_path, flags, status, message):
    (tmp_path / "runs.csv").write_text("earlier")
    outcome = tauberian(*FLAGS, *flags.split(), "--csv", tmp_path / "runs.csv")
    assert (outcome.status, outcome.out) == (status, "")
    assert message in outcome.err
    assert (tmp_path / "runs.csv").read_text() == "earlier"


@pytest.mark.parametrize(
    ("flags", "sgd"),
    [
        ("--momentum 0.5 --nesterov --average 0.8", nm.SGD(0.1, 4, momentum=0.5, nesterov=True, average=0.8)),
        ("--momentum 0.5 --weight-decay 0.1 --coupled-decay", nm.SGD(0.1, 4, 0.1, 0.5, coupled_decay=True)),
        ("--momentum 0.8,0.4,0.8", nm.SGD(0.1, 4, momentum=[0.8, 0.6, 0.4, 0.6, 0.8])),
        (
            "--torch --momentum 0.9 --weight-decay 0.1 --schedule cosine --final 0.02",
            nm.SGD.from_torch(nm.schedules.cosine(0.1, 5, final=0.02), 4, 0.9, 0.1),
        ),
    ],
)
def test_each_setting_of_sgd_has_its_flag(tauberian, flags, sgd):
    document = tauberian(*FLAGS, *flags.split(), "--at", 5, "--trials", 2, "--json").json
    runs = nm.simulate(nm.Model(nm.PowerLaw(2, 1.5), 8, 12, 0.3, shared_noise=False), sgd, 5, trials=2)
    assert document["test"]["1"] == pytest.approx(runs.test(), rel=1e-12)


@pytest.mark.parametrize(("flags", "epochs"), [("--at 0.5,3ep", [0.5, 3]), ("--epochs 2.5", [0, 1, 2, 2.5])])
def test_epochs_leave_out_the_short_batch_and_say_so(tauberian, tmp_path, flags, epochs):
    request = (*FLAGS, "--data", 18, "--trials", 2, *flags.split())
    document = tauberian(*request, "--json", "--csv", tmp_path / "runs.csv").json
    assert (document["epoch"], document["at"]) == (epochs, [4 * epoch for epoch in epochs])
    assert (tmp_path / "runs.csv").read_text().startswith("at,epoch,test_1")
    assert f"note: {document['notes'][0]}" in tauberian(*request).out
