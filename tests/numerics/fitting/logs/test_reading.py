import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import numerics as nm
from numerics.fitting.logs.columns import size


def curve(runs):
    return runs[["step", "val_loss"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        "Step;Train Loss;Val Loss\n1;9;3,5\n2;8;3,25\n",
        "Wall time,Step,Value\n1.7e9,1,3.5\n1.8e9,2,3.25\n",
        "epoch,step,train_loss,val_loss\n0,1,9,\n0,1,,3.5\n1,2,8,\n1,2,,3.25\n",
        "epoch,accuracy,loss,val_accuracy,val_loss\n0,0.1,9,0.2,3.5\n1,0.2,8,0.3,3.25\n",
        "Step,a - val/loss,a - val/loss__MIN,a - val/loss__MAX\n1,3.5,0.1,9\n2,3.25,0.1,9\n",
    ],
    ids=["tidy", "tensorboard", "lightning", "keras", "wandb"],
)
def test_each_trackers_layout(file, text):
    assert curve(nm.read_runs(file(text))) == [[1, 3.5], [2, 3.25]]


def test_a_trainer_state(file):
    history = [{"step": 1, "loss": 9}, {"step": 1, "eval_loss": 3.5}, {"step": 2, "eval_loss": math.nan}]
    assert curve(nm.read_runs(file({"log_history": history}, "trainer_state.json"))) == [[1, 3.5]]
    with pytest.raises(ValueError, match=r"only a train loss.*'loss'"):
        nm.read_runs(file({"log_history": history[:1]}, "trainer_state.json"))
    with pytest.raises(ValueError, match="no log_history"):
        nm.read_runs(file({"step": 1}, "config.json"))


def test_sizes_are_given_by_file_or_by_run(file):
    files = [file("step,val_loss\n1,3\n", name) for name in ("a.csv", "b.csv")]
    runs = nm.read_runs(files, params=["10M", 2e7], unique_tokens="1.5B")
    assert runs[["params", "unique_tokens", "members"]].to_numpy().tolist() == [[1e7, 1.5e9, 1], [2e7, 1.5e9, 1]]
    assert runs["run"].nunique() == 2
    wide = file("Step,small - val/loss,big - x - val/loss\n1,3,2\n2,,1\n")
    assert nm.read_runs(wide, params={"small": "1k", "big - x": "2k"})["params"].tolist() == [1e3, 2e3, 2e3]
    with pytest.raises(ValueError, match="big - x"):
        nm.read_runs(wide, params={"small": 1})
    with pytest.raises(ValueError, match="3 values for 2 files"):
        nm.read_runs(files, params=[1, 2, 3])


def test_columns_can_be_mapped_and_rows_chosen(file):
    path = file("t,weights,corpus,score\n1,10M,web,3\n2,1e7,web,2\n1,10M,code,5\n")
    runs = nm.read_runs(path, loss="Score", columns={"step": "t", "params": "weights"}, where={"corpus": "web"})
    assert (curve(runs), runs["params"].tolist(), runs["run"].nunique()) == ([[1, 3], [2, 2]], [1e7, 1e7], 1)


def test_a_name_typed_another_way_is_the_same_name(file):
    runs = nm.read_runs(file("run,strategy,step,val_loss\nbig,init,1,3\nBIG,Init.,2,2\nbig-2,init,1,3\n"))
    assert (runs["run"].nunique(), set(runs["strategy"])) == (2, {"init"})


def test_unusable_values_are_counted(file):
    notes = nm.read_runs(file("step,val_loss\n0,9\n1,\n2,nan\n3,inf\n4,2\n")).attrs["notes"]
    assert notes[1:] == (
        "dropped 1 of 5 rows: step is zero or negative",
        "dropped 2 of 4 rows: val_loss is missing",
        "dropped 1 of 4 rows: val_loss is infinite",
    )


def test_pooling_unlike_runs_is_noted(file):
    notes = nm.read_runs(file("run,lr,step,val_loss\na,0.1,1,3\na,0.1,2,2\nb,0.2,1,4\nb,0.2,2,3\n")).attrs["notes"]
    assert "'lr' are pooled" in notes[-1]


def test_every_pooled_column_is_named_across_files(file):
    header = "step,lr,decay,optimiser,train_loss,wall_time,val_loss\n"
    first = file(header + "1,0.1,0,sgd,5,10,3\n2,0.05,0,sgd,4,20,2\n", "a.csv")
    second = file(header + "1,0.2,0,adam,6,11,4\n2,0.1,0,adam,5,22,3\n", "b.csv")
    pooled = [note.split("'")[1] for note in nm.read_runs([first, second]).attrs["notes"] if "are pooled" in note]
    assert pooled == ["lr", "optimiser"]


def test_a_dropped_summary_reaches_the_notes_of_any_law(file):
    path = file("run,step,val_loss\na,1,8\nb,2,4\nc,4,2\nd,8,1\naverage,3.75,3.75\n")
    assert "named 'average'" in nm.read_runs(path).attrs["notes"][1]
    assert "named 'average'" in nm.fit(path, "power", x="step", y="val_loss", draws=0, starts=2).notes[0]


def test_epochs_over_known_data_become_tokens(file):
    runs = nm.read_runs(file("epoch,val_loss\n0,3\n1,2\n"), unique_tokens="1k")
    assert (runs["step"].tolist(), runs.attrs["unit"]) == ([1000, 2000], "tokens")
    assert curve(nm.read_runs(runs)) == curve(runs)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("step,val_loss,test_loss\n1,2,3\n", {}, "ambiguous.*'val_loss', 'test_loss'"),
        ("step,train_loss\n1,2\n", {}, "only a train loss.*'train_loss'"),
        ("step,accuracy\n1,2\n", {}, "`loss` from 'step', 'accuracy'"),
        ("time,val_loss\n1,2\n", {}, "'step': NAME"),
        ("step,val_loss\n1,2\n2,oops\n", {}, "line 3, column 'val_loss': 'oops'"),
        ("step;val_loss\n1;2,125\n", {}, "thousands"),
        ("step,val_loss\n1,\n", {}, "no usable rows"),
        ("step,N,val_loss\n1,5,2\n", {"params": 5}, "given twice"),
        ("step,val_loss\n1,2\n", {"members": 0}, "members must"),
        ("step,val_loss\n1,2\n", {"columns": {"depth": "step"}}, "cannot be mapped"),
        ("step,val_loss\n1,2\n", {"where": {"step": 4}}, "no row has"),
    ],
)
def test_refusals_name_the_cause_and_the_choices(file, text, options, cause):
    with pytest.raises(ValueError, match=cause):
        nm.read_runs(file(text), **options)


def test_files_must_agree(file):
    steps = file("step,val_loss\n1,2\n", "steps.csv")
    with pytest.raises(ValueError, match="different units"):
        nm.read_runs([steps, file("tokens,val_loss\n1,2\n")])
    with pytest.raises(ValueError, match="only some of the files give params"):
        nm.read_runs([steps, file("step,params,val_loss\n1,5,2\n")])


@given(st.integers(1, 99_999), st.sampled_from([("k", 3), ("M", 6), ("B", 9), ("T", 12)]))
def test_a_suffix_is_exactly_its_power_of_ten(hundredths, suffix):
    assert size(f"{hundredths / 100}{suffix[0]}") == hundredths * 10 ** (suffix[1] - 2)
