"""JSON Lines and printed logs."""

import pytest

import numerics as nm
from tests.numerics.fitting.synthetic import SAMPLES


def curve(path):
    return nm.read_runs(path)[["step", "val_loss"]].to_numpy().tolist()


@pytest.mark.parametrize("name", ["log.jsonl", "printed.log"])
def test_the_samples_give_their_law(name):
    found = nm.fit(SAMPLES / name, draws=0, starts=4).parameters
    assert [found[name].value for name in ("sigma2", "c1", "delta_s1")] == pytest.approx([2, 10, -0.5], rel=1e-3)


@pytest.mark.parametrize(
    "line",
    [
        '{{"step": {0}, "loss": 9}}\n{{"step": {0}, "val": {{"loss": {1}}}, "lrs": [1, 2]}}\n',
        "iter {0}: loss 9.1, time 12.3ms, mfu -100.00%\nstep {0}: train loss 9.0, val loss {1}\nsaving to out-2",
        "step:{0}/5100 val_loss:{1} train_time:1234ms step_avg:nanms\nstep:{0}/5100 train_loss:9.5",
        "Step {0:05} | Validation bpb: {1}",
        "2024-03-01 12:00:07,123 - trainer - INFO - step={0} val/loss={1} best val loss=1.0 lr=3e-4",
        "INFO:root:Evaluation at step {0:,}: loss = {1}\nINFO:root:step {0:,}: loss = 9.5",
        "[train] step {0} loss 9.5\n[eval] step {0} loss {1}",
        "{{'eval_loss': {1}, 'eval_runtime': 1.5, 'step': {0}}}",
        "step {0}/9000 | loss 9.5 | 1000 tok/s\nval loss {1}",
        "\x1b[32mstep {0}\x1b[0m: val loss tensor({1}, device='cuda:0')",
        "Epoch {0}/9000\n10/10 - 2s - loss: 9.5 - val_loss: {1} - 2s/epoch - 5ms/step",
        "| end of epoch {0} | time: 30.1s | valid loss {1} | valid ppl 33.1",
    ],
)
def test_each_way_to_print_a_log(file, line):
    preamble = "" if line.startswith('{{"') else "number of parameters: 10.65M\nval_loss_every = 125\n"
    text = preamble + "\n".join(line.format(*point) for point in [(500, 3.5), (1500, 3.25)])
    assert curve(file(text, "out.txt")) == [[500, 3.5], [1500, 3.25]]


@pytest.mark.parametrize("line", ["run={} split=val step={} loss={}", "run: {}, step: {}, val loss: {}"])
def test_a_printed_label_names_its_run(file, line):
    text = "\n".join(line.format(*row) for row in [("gpt-2", 1, 4), ("gpt-2", 2, 3), ("tiny", 1, 5), ("tiny", 2, 4)])
    runs = nm.read_runs(file(text, "out.log"), params={"gpt-2": 9, "tiny": 1})
    assert runs[["step", "val_loss", "params"]].to_numpy().tolist() == [[1, 4, 9], [2, 3, 9], [1, 5, 1], [2, 4, 1]]


def test_a_list_for_each_column(file):
    assert curve(file({"epoch": [1, 2], "loss": [9, 8], "val_loss": [3.5, 3]}, "history.json")) == [[1, 3.5], [2, 3]]


def test_a_line_that_is_cut_short_is_dropped_only_at_the_end(file):
    whole, cut = '{"step": 1, "val_loss": 3}\n', '{"step": 2, "val_lo\n'
    assert "dropped line 2" in nm.read_runs(file(whole + cut, "log.jsonl")).attrs["notes"][1]
    with pytest.raises(ValueError, match="line 2 is not valid JSON"):
        nm.read_runs(file(whole + cut + whole, "log.jsonl"))


@pytest.mark.parametrize(
    "text", ["Dear all,\nthe runs are done.\n", "we ran 3 models\nfor 12 days each\n", "<a>1</a>\n"]
)
def test_a_file_in_no_known_form_is_refused_as_such(file, text):
    with pytest.raises(ValueError, match="no known form"):
        nm.read_runs(file(text, "notes.txt"))


def test_two_losses_of_one_name_on_a_line_are_not_guessed(file):
    with pytest.raises(ValueError, match="ambiguous"):
        nm.read_runs(file("step 1: val loss 3, val loss 4\nstep 2: val loss 2, val loss 3\n", "out.log"))
