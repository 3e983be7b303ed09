"""The claims of the ledger. What the paper states is data here; what holds is derived elsewhere."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from scipy.optimize import minimize_scalar

from asymptotics.claims.witnesses import beyond, curves, frequency
from asymptotics.claims.witnesses.lab import Lab
from asymptotics.claims.witnesses.witness import Witness
from asymptotics.engine.results.result import Result

EXPONENT, YES_OR_NO, VALUE = "exponent", "yes-or-no", "value"
Sizes = dict[str, float]


@dataclass(frozen=True)
class Amplitude:
    """The step that predicts the measured y with its constant. `scale` turns the step's value into that y."""

    step: str
    scale: Callable[[Sizes], float] = lambda sizes: 1.0


@dataclass(frozen=True)
class Listed:
    """`axes` label the witness's points. A claim about a `curve` gets the other solvers as witnesses too."""

    id: str
    stated: str | bool | None
    witness: Callable[[Lab], Witness]
    axes: tuple[str, str] | None = None
    amplitude: Amplitude | None = None
    curve: bool = False
    kind: str = EXPONENT
    # A value is read from its step at the witness's sizes.
    read: Callable[[Result, Sizes], float] = lambda result, sizes: result.evaluate(sizes)
    title: str = ""
    near: Sizes = field(default_factory=dict)  # only the regime of these values is derived

    @property
    def correction(self) -> str:
        return _CORRECTIONS.get(self.id, "")


# Where the paper's argument goes astray. Whether it matters for given a, b and σ is for the ledger to find.
_CORRECTIONS = {
    "width-N": "The random projection also spoils the modes that are learned, "
    "and for `a > b + 1` that outweighs the tail.",
    "growth-P": "The paper keeps the source B0 and drops B2, which is as large, and larger for `a > b + 1`. "
    "Label noise is amplified as well, and is not just a floor.",
    "stop-P": "Label noise is being fitted long before the onset, so the loss turns up earlier.",
    "epochs-P": "It follows the stopping time, which label noise brings forward.",
    "stop-E": "The stated value does follow from the additive form. But past the onset the ensemble no longer "
    "decays at its early rate: it nears its floor as `c/sqrt(u)`, "
    "and c has the sign of `a - b`, or is negative with noise.",
    "cross-monotone": "The members share their data, so the infinite ensemble overfits it too "
    "when `a < b` or the labels are noisy.",
}


_OMEGA, _DATA, _TIME, _MEMBERS = r"$|\omega|$", "$P$", "$u$", "$E$"
_LOSS, _RISE, _STOP = r"$\mathcal{L}$", r"$\mathcal{L}(u) - \mathcal{L}(u/4)$", r"$u_\star$"
_GAP = r"$|\nu - 1|$"
_BIAS = "-min(a - 1, 2b)"


def _root_p(sizes: Sizes) -> float:
    return math.sqrt(sizes["p"])


def _over_p_squared(sizes: Sizes) -> float:
    return sizes["p"] ** -2


def _stopped_gain(curve: Result, sizes: Sizes) -> float:
    def lowest(**shape: float) -> float:
        def height(log: float) -> float:
            return curve.estimate({"a": sizes["a"], "b": sizes["b"], "x": math.exp(log), **shape})

        # A curve that never turns up is flat at its end, so the search starts where it still falls.
        start, lowest = -6, height(-6)
        while start < 9 and (ahead := height(start + 3)) < lowest:
            start, lowest = start + 3, ahead
        if start == 9:
            return lowest
        return minimize_scalar(height, bounds=(start - 3, start + 3), method="bounded", options={"xatol": 0.25}).fun

    return math.log(lowest(nu=sizes["E"] * sizes["nu"], E=1) / lowest(nu=sizes["nu"], E=sizes["E"]))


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
        read=_stopped_gain,
        title="ensemble-ratio with each model stopped at its best time, without noise",
    ),
)

CATALOGUE = {item.id: item for item in (*PAPER, *OURS)}
