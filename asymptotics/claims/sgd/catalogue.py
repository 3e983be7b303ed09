"""The claims about SGD. What the literature states is data here; what holds is derived elsewhere."""

from dataclasses import replace
from functools import partial

from asymptotics.claims.listing import VALUE, YES_OR_NO, Amplitude, Listed
from asymptotics.claims.sgd import matrices, one_pass, repeats, simulated
from asymptotics.theory.sgd.process import FixedOrder, SGDProcess, sgd

PAQUETTE = "4+3 Phases of Compute-Optimal Neural Scaling Laws, by Paquette et al., with b = 2α and a = 2α + 2β"
_STEPS, _COMPUTE, _DATA, _LOSS, _STOP = "$s$", "$C$", "$P$", r"$\mathcal{L}$", r"$s_\star$"
_literature = partial(Listed, source="literature", citation=PAQUETTE)
_value = partial(Listed, stated=None, kind=VALUE, noisy=True)

RESAMPLED = (
    _literature(
        "sgd-tail-s",
        "-min((a - 1)/b, 2 - 1/b)",
        one_pass.tail,
        (_STEPS, _LOSS),
        Amplitude("sgd-tail", witness=one_pass.small_rate_tail),
        about="how fast one pass learns, with clean labels",
        simulated=simulated.tail,
    ),
    _literature(
        "sgd-compute-N",
        "min(max(1/(b + 1), (a - b)/a), 1/2)",
        one_pass.best_width,
        (_COMPUTE, r"$N_\star$"),
        about="how the best width grows with compute",
        simulated=partial(simulated.compute_optimal, False),
    ),
    _literature(
        "sgd-compute-L",
        "-min((a - 1)/(b + 1), (a - 1)/a, 1 - 1/(2b))",
        one_pass.least_loss,
        (_COMPUTE, _LOSS),
        about="how the least loss falls with compute",
        simulated=partial(simulated.compute_optimal, True),
    ),
    _value(
        "sgd-threshold",
        witness=one_pass.threshold,
        about="the largest stable rate, by the small-rate law",
        simulated=simulated.threshold,
    ),
    _value(
        "sgd-rho-step",
        witness=one_pass.step_feedback,
        about="SGD's own share of the final loss, at a large rate",
        simulated=simulated.feedback,
    ),
    _value("sgd-floor", witness=one_pass.floor, about="the final loss of one pass", simulated=simulated.floor),
    Listed(
        "sgd-rate-s",
        None,
        one_pass.best_rate,
        (_STEPS, r"$\eta_\star$"),
        Amplitude("sgd-rate"),
        about="how the best rate falls with the steps",
        noisy=True,
        simulated=simulated.best_rate,
    ),
    Listed(
        "sgd-batch-D",
        None,
        one_pass.best_batch,
        ("$D$", r"$B_\star$"),
        Amplitude("sgd-best-batch"),
        about="how the best batch grows with the examples",
        noisy=True,
    ),
    Listed(
        "train-s",
        None,
        partial(repeats.late_loss, True),
        (_STEPS, r"$\mathcal{L}_{train}$"),
        Amplitude("train-law"),
        about="how the late train loss falls at N = P",
        simulated=partial(simulated.late_loss, True),
    ),
    Listed(
        "sgd-growth-s",
        None,
        partial(repeats.late_loss, False),
        (_STEPS, _LOSS),
        Amplitude("sgd-growth"),
        about="how the late test loss grows at N = P",
        simulated=partial(simulated.late_loss, False),
    ),
    _value("sgd-stop-threshold", witness=repeats.stop_threshold, about="the noise above which a run overfits late"),
    Listed(
        "sgd-stop-P",
        None,
        partial(repeats.stop_in_data, False),
        (_DATA, _STOP),
        about="how the best stop grows with data, in a cold run",
        noisy=True,
        simulated=partial(simulated.overfitting, False),
    ),
    Listed(
        "sgd-stop-P-hot",
        None,
        partial(repeats.stop_in_data, True),
        (_DATA, _STOP),
        about="the same in a hot run",
        step="sgd-stop-P",
        noisy=True,
        simulated=partial(simulated.overfitting, True),
    ),
)

# Each step of the fixed order that has a matrix of the solver's on its left, and whether the paper states it.
_EQUATIONS = {
    "site-responses": (True, "the responses, from those of the modes"),
    "H": (True, "each mode's transfer matrix"),
    "R1": (True, "an example's response"),
    "R3": (True, "a random feature's response"),
    "theorem-1": (True, "the error of each mode, and its noises"),
    "C0": (True, "the test errors' correlation, through C1 to C3"),
    "C1": (True, "the loss on each batch"),
    "C0-cross": (True, "the correlation between two members"),
    "ensemble": (True, "the correlation of an ensemble"),
    "series-responses": (None, "the responses as power series"),
    "series-loss": (None, "the test loss as a power series"),
    "series-loss-cross": (None, "the same for two members"),
}
FIXED_ORDER = tuple(
    Listed(
        id,
        stated,
        partial(matrices.holds, id),
        kind=YES_OR_NO,
        read=lambda result, sizes: True,  # a derived equation claims to hold
        about=about,
        source="paper" if stated else "ours",
        noisy=True,
    )
    for id, (stated, about) in _EQUATIONS.items()
)


def catalogue_of(process: SGDProcess) -> dict[str, Listed]:
    """The literature states nothing about a changed process."""
    if isinstance(process, FixedOrder):
        return {item.id: item for item in FIXED_ORDER}
    if process == sgd():
        return {item.id: item for item in RESAMPLED}
    return {item.id: replace(item, stated=None, source="process", citation="") for item in RESAMPLED}
