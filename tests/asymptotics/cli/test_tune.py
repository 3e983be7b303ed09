import pytest

import numerics as nm

SMALL = ("tune", "--width", 32, "--data", 16, "--noise-std", 0.5, "--batch", 8)
MODEL = nm.Model(nm.PowerLaw(2, 1.5), 32, 16, 0.5)


def test_the_best_recipe_is_given_in_the_conventions_that_were_asked_for(tauberian):
    found = tauberian(*SMALL, "--torch", "--over", "lr,weight-decay", "--schedule", "cosine", "--json").json
    sgd = nm.SGD.from_torch(nm.schedules.cosine(found["lr"], 20), 8, weight_decay=found["weight_decay"])
    assert (found["input"]["examples"], found["steps"], found["edges"]) == (160, 20, [])
    assert found["loss"] == pytest.approx(nm.solve(MODEL, sgd, 20).test()[0])


def test_text_names_an_edge(tauberian):
    outcome = tauberian(*SMALL, "--over", "batch", "--lr", 0.001, "--examples", 16)
    assert "The batch is on an edge" in outcome.out
    assert outcome.out.splitlines()[3].split()[:4] == ["0.001", "1", "0", "16"]


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--examples 100 --epochs 2", 2, "give one"),
        ("--data inf", 2, "--examples"),
        ("--over momentum", 2, "one or more of"),
        ("--epochs 0.1", 2, "one batch"),
        ("--over weight-decay --lr 9 --order fixed", 1, "unstable"),
    ],
)
def test_failures_take_one_line(tauberian, flags, status, message):
    outcome = tauberian(*SMALL, *flags.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (status, "", 1)
    assert message in outcome.err
