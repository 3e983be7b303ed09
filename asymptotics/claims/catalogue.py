"""The claims of the ledger. What the paper states is data here; what holds is derived elsewhere."""

import math
from dataclasses import replace
from functools import partial

from asymptotics.claims.listing import VALUE, YES_OR_NO, Amplitude, Listed, Sizes
from asymptotics.claims.stopped_gain import stopped_gain
from asymptotics.claims.witnesses import beyond, curves, frequency
from asymptotics.engine.results.result import Result

_OMEGA, _DATA, _TIME, _MEMBERS = r"$|\omega|$", "$P$", "$u$", "$E$"
_LOSS, _RISE, _STOP = r"$\mathcal{L}$", r"$\mathcal{L}(u) - \mathcal{L}(u/4)$", r"$u_\star$"
_GAP = r"$|\nu - 1|$"
_BIAS = "-min(a - 1, 2b)"


def _logarithm(result: Result, sizes: Sizes) -> float:
    return math.log(result.estimate(sizes))


def _of_logarithm(_: float) -> float:
    """A difference of logarithms is relative already."""
    return 1.0


_STATED = (
    Listed("response-omega", "1/2", partial(frequency.in_frequency, "R1"), (_OMEGA, "$R$"), Amplitude("response")),
    Listed("r-P", "b/2", partial(frequency.in_data, "R1"), (_DATA, "$R$"), Amplitude("r", lambda at: at["Θ"] ** -0.5)),
    Listed(
        "trace-P",
        "1 - b",
        partial(frequency.in_data, "T1"),
        (_DATA, "$T_1$"),
        Amplitude("trace", lambda at: at["Θ"] ** 2),
    ),
    Listed(
        "bias-P", _BIAS, partial(frequency.in_data, "B0"), (_DATA, "$B_0$"), Amplitude("bias", lambda at: at["Θ"] ** 2)
    ),
    Listed("det-omega", "1/2", partial(frequency.in_frequency, "det_G"), (_OMEGA, r"$\det G$"), Amplitude("det-G-low")),
    Listed(
        "det-P",
        "b/2",
        partial(frequency.in_data, "det_G"),
        (_DATA, r"$\det G$"),
        Amplitude("det-G-amplitude", lambda at: at["p"] ** (at["α"] / 2)),
    ),
    Listed("onset-P", "b", frequency.onset, (_DATA, r"$1/|\omega|$ at $\det G = 1/2$")),
    Listed(
        "early-s", "-(a - 1)/b", curves.early_decay, (_TIME, r"$\mathcal{L} - \sigma^2$"), Amplitude("early-law"), True
    ),
    Listed("data-P", _BIAS, partial(curves.bottleneck, "P"), (_DATA, _LOSS), Amplitude("data-limit"), True),
    Listed("width-N", "-(a - 1)", partial(curves.bottleneck, "N"), ("$N$", _LOSS), Amplitude("width-limit"), True),
    Listed("growth-s", "1/2", curves.growth_in_time, (_TIME, _LOSS), Amplitude("growth-law"), True),
    Listed("growth-E", "-1", curves.growth_in_members, (_MEMBERS, _RISE), curve=True),
    Listed(
        "growth-P",
        f"{_BIAS} - b/2",
        curves.growth_in_data,
        (_DATA, _RISE),
        Amplitude("growth-amplitude", lambda at: at["u"] ** (at["α"] / 2) / 2),
        True,
    ),
    Listed("stop-P", "b", partial(curves.stop_in_data, False), (_DATA, _STOP), curve=True),
    Listed("epochs-P", "b - 1", partial(curves.stop_in_data, True), (_DATA, r"$\mathcal{E}_\star$"), curve=True),
    Listed("stop-E", "2b/(2(a - 1) + b)", curves.stop_in_members, (_MEMBERS, _STOP), curve=True),
    Listed(
        "cross-monotone", True, curves.cross_monotone, (_TIME, r"$\mathcal{L}_{cross}$"), curve=True, kind=YES_OR_NO
    ),
)

_FURTHER = (
    Listed("train-s", None, curves.train_in_time, (_TIME, r"$\mathcal{L}_{train}$"), Amplitude("train-law")),
    Listed(
        "final-P", None, beyond.final_in_data, (_DATA, _LOSS), Amplitude("final-law"), near={"nu": beyond.WIDTH_RATIO}
    ),
    Listed(
        "final-gap",
        None,
        beyond.final_gap,
        near={"nu": 1 / beyond.WIDTH_RATIO},
        kind=VALUE,
        read=_logarithm,
        size=_of_logarithm,
        title="the logarithm of the final test loss less the train loss, at half the threshold's width",
    ),
    Listed("final-nu", None, beyond.divergence, (_GAP, _LOSS), Amplitude("divergence")),
    Listed(
        "growth-end-nu",
        None,
        beyond.growth_end,
        (_GAP, "$u$ at half the final loss"),
        Amplitude("growth-end", witness=beyond.growth_end_time),
    ),
    Listed("plateau-gamma", None, beyond.plateau, (r"$\gamma$", _LOSS), Amplitude("plateau-law")),
    Listed("decay-P", None, beyond.best_decay, (_DATA, r"$\gamma_\star$")),
    Listed("growth-correction", None, beyond.growth_constant, kind=VALUE, read=Result.estimate),
    Listed("floor-correction", None, beyond.floor_approach, kind=VALUE, read=Result.estimate),
    Listed(
        "stop-law",
        None,
        beyond.stop_time,
        kind=VALUE,
        read=_logarithm,
        size=_of_logarithm,
        title="the logarithm of `u_star` at one large E, from the law with its constant",
    ),
    Listed(
        "crossover",
        None,
        beyond.collapse,
        kind=VALUE,
        read=Result.estimate,
        title="Φ(1), onto which the curves for different P collapse",
    ),
    Listed("crossover-x", None, beyond.crossover_start, ("$x$", r"$\Phi$")),
    Listed(
        "ensemble-ratio",
        None,
        beyond.ensemble_gain,
        kind=VALUE,
        near=beyond.NEAR_THRESHOLD,
        read=lambda result, sizes: -math.log(result.estimate(sizes)),
        title="the logarithm of the wide model's final loss over the ensemble's, at E = 2 and `E nu` = 0.9",
    ),
    Listed("ensemble-wide", None, beyond.wins_when_wide, kind=YES_OR_NO),
    Listed("ensemble-tuned", None, beyond.wins_when_tuned, kind=YES_OR_NO),
    Listed(
        "ensemble-stopped",
        None,
        beyond.stopped_gain,
        kind=VALUE,
        read=stopped_gain,
        title="ensemble-ratio with each model stopped at its best time, without noise",
    ),
)

ABOUT = {
    "response-omega": "how the response fades at low frequency",
    "r-P": "how the scale r grows with the data",
    "trace-P": "the variance of the modes not learned",
    "bias-P": "the part of the target not learned",
    "det-omega": "how slow noise is amplified",
    "det-P": "how that amplification falls with the data",
    "onset-P": "when overfitting sets in, against the data",
    "early-s": "the early fall of the test loss",
    "data-P": "the final loss, against the data",
    "width-N": "the final loss, against the width",
    "growth-s": "the late rise of the test loss",
    "growth-E": "how an ensemble shrinks that rise",
    "growth-P": "how more data shrink that rise",
    "stop-P": "when to stop, against the data",
    "epochs-P": "how many epochs, against the data",
    "stop-E": "when to stop, against the ensemble's size",
    "cross-monotone": "whether an infinite ensemble never overfits",
    "train-s": "the late fall of the train loss",
    "final-P": "a wide model's final loss, against the data",
    "final-gap": "the final train–test gap (its logarithm)",
    "final-nu": "the peak of the final loss at the threshold",
    "growth-end-nu": "when the rise ends, near the threshold",
    "plateau-gamma": "the final loss, against the weight decay",
    "decay-P": "the best weight decay, against the data",
    "growth-correction": "the constant under the late rise",
    "floor-correction": "how an infinite ensemble nears its floor",
    "stop-law": "a large ensemble's best time (its logarithm)",
    "crossover": "the rise at the onset, for any large P",
    "crossover-x": "how the rise begins, before the onset",
    "ensemble-ratio": "two models' gain over one twice as wide",
    "ensemble-wide": "whether wide members beat one wider model",
    "ensemble-tuned": "whether they do with the best weight decay",
    "ensemble-stopped": "two models' gain when stopped early",
}
PAPER = tuple(replace(item, source="paper", about=ABOUT[item.id]) for item in _STATED)
OURS = tuple(replace(item, about=ABOUT[item.id]) for item in _FURTHER)
CATALOGUE = {item.id: item for item in (*PAPER, *OURS)}
