import pytest

import numerics as nm
from asymptotics.claims.verdicts import agrees, doubt
from asymptotics.claims.witnesses import reshuffled
from asymptotics.claims.witnesses.lab import Lab
from asymptotics.claims.witnesses.reshuffled import Ladder, reshuffled_witness

# The paper's amplitude of the growth has the exponent −3.25 here, and the corrected one −2.25.
LAB = Lab(nm.PowerLaw(3.5, 1.5), 0.0)


@pytest.mark.parametrize(
    ("claim", "right", "wrong"),
    [
        ("stop-P", 1.5, 1.35),
        ("epochs-P", 0.5, 0.65),
        ("growth-s", 0.5, 0.47),
        ("growth-E", -1, -0.97),
        ("growth-P", -2.25, -3.25),
    ],
)
@pytest.mark.slow
def test_reshuffled_sgd_decides_each_exponent_at_one_batch(claim, right, wrong):
    witness = reshuffled_witness(claim, LAB)
    assert witness.sizes["batch"] == reshuffled.LARGEST_BATCH
    assert not doubt(witness)
    assert agrees(witness, right)
    assert not agrees(witness, wrong)


def test_label_noise_leaves_the_stopping_time_to_other_witnesses():
    witness = reshuffled_witness("stop-P", Lab(LAB.spectrum, 0.5))
    assert witness.measured is None
    assert "own noise" in witness.note


def test_the_spline_finds_the_best_stop():
    ladder = Ladder.of(LAB)
    size = ladder.sizes[0]
    assert ladder.stop(size) == pytest.approx(nm.best_stop(LAB.square(size), ladder.sgd).at, rel=0.01)
