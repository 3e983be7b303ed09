"""The claims of the ledger. What the paper states is data here; what holds is derived elsewhere."""

import math
from functools import partial

from asymptotics.claims.listing import VALUE, YES_OR_NO, Amplitude, Listed, Sizes
from asymptotics.claims.stopped_gain import stopped_gain
from asymptotics.claims.witnesses import beyond, curves, frequency
from asymptotics.engine.results.result import Result

_OMEGA, _DATA, _TIME, _MEMBERS = r"$|\omega|$", "$P$", "$u$", "$E$"
_LOSS, _RISE, _STOP = r"$\mathcal{L}$", r"$\mathcal{L}(u) - \mathcal{L}(u/4)$", r"$u_\star$"
_GAP = r"$|\nu - 1|$"
_BIAS = "-min(a - 1, 2b)"


def _root_p(sizes: Sizes) -> float:
    return math.sqrt(sizes["p"])


def _over_p_squared(sizes: Sizes) -> float:
    return sizes["p"] ** -2


PAPER = (
    Listed("response-omega", "1/2", partial(frequency.in_frequency, "R1"), (_OMEGA, "$R$"), Amplitude("response")),
    Listed("r-P", "b/2", partial(frequency.in_data, "R1"), (_DATA, "$R$"), Amplitude("r", _root_p)),
    Listed("trace-P", "1 - b", partial(frequency.in_data, "T1"), (_DATA, "$T_1$"), Amplitude("trace", _over_p_squared)),
    Listed("bias-P", _BIAS, partial(frequency.in_data, "B0"), (_DATA, "$B_0$"), Amplitude("bias", _over_p_squared)),
    Listed("det-omega", "1/2", partial(frequency.in_frequency, "det_G"), (_OMEGA, r"$\det G$"), Amplitude("det-G-low")),
    Listed(
        "det-P", "b/2", partial(frequency.in_data, "det_G"), (_DATA, r"$\det G$"), Amplitude("det-G-amplitude", _root_p)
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
        Amplitude("growth-amplitude", lambda sizes: math.sqrt(sizes["u"]) / 2),
        True,
    ),
    Listed("stop-P", "b", partial(curves.stop_in_data, False), (_DATA, _STOP), curve=True),
    Listed("epochs-P", "b - 1", partial(curves.stop_in_data, True), (_DATA, r"$\mathcal{E}_\star$"), curve=True),
    Listed("stop-E", "2b/(2(a - 1) + b)", curves.stop_in_members, (_MEMBERS, _STOP), curve=True),
    Listed(
        "cross-monotone", True, curves.cross_monotone, (_TIME, r"$\mathcal{L}_{cross}$"), curve=True, kind=YES_OR_NO
    ),
)

OURS = (
    Listed("final-P", None, beyond.final_in_data, (_DATA, _LOSS), Amplitude("final-law")),
    Listed("final-nu", None, beyond.divergence, (_GAP, _LOSS), Amplitude("divergence")),
    Listed("growth-end-nu", None, beyond.growth_end, (_GAP, "$u$ at half the final loss")),
    Listed("plateau-gamma", None, beyond.plateau, (r"$\gamma$", _LOSS), Amplitude("plateau-law")),
    Listed("decay-P", None, beyond.best_decay, (_DATA, r"$\gamma_\star$")),
    Listed("growth-correction", None, beyond.growth_constant, kind=VALUE, read=Result.estimate),
    Listed("floor-correction", None, beyond.floor_approach, kind=VALUE, read=Result.estimate),
    Listed(
        "stop-law",
        None,
        beyond.stop_time,
        kind=VALUE,
        read=lambda result, sizes: math.log(result.estimate(sizes)),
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
        title="the logarithm of the wide model's final loss over the ensemble's, at E = 2 and `E N` = 0.9 P",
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

CATALOGUE = {item.id: item for item in (*PAPER, *OURS)}
