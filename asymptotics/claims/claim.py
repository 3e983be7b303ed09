"""A user's own claim."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from asymptotics.claims.witnesses.witness import FEWEST_POINTS, Witness, slope
from asymptotics.engine import parsing
from asymptotics.engine.parsing import Formula
from asymptotics.engine.regimes.branching import Answer, answer, in_every_regime
from asymptotics.engine.regimes.regions import EVERYWHERE, Region
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Expander, Limit
from numerics.io.progress import track
from numerics.validation import vector

Stated = Formula | Result | bool | None
X = parsing.symbol("x")


@dataclass(frozen=True, eq=False)
class Claim:
    """`measure(x)` goes as x^stated as x → `limit`, which is inf or 0.

    `stated` and `derived` are exponents: numbers, or formulas in a, b, sigma and the process's parameters. Either may
    instead be a whole law, as a formula in x or an expansion, and its constant is then judged too. `at` lists the x at
    which to measure, by default 13 from 10² to 10⁸, or their inverses.
    Without `measure`, `id` names a claim of the ledger, whose witnesses then judge your values.
    """

    id: str
    stated: Stated = None
    measure: Callable[[float], Any] | None = None
    _: KW_ONLY
    derived: Stated = None
    at: ArrayLike | None = None
    limit: float = math.inf
    title: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.id, str) or not self.id.strip():
            raise ValueError(f"a claim needs a name as its id, got {self.id!r}")
        if self.stated is None and self.derived is None:
            raise ValueError(f"the claim {self.id!r} needs a stated or a derived exponent")
        if self.measure is not None and not callable(self.measure):
            raise ValueError(f"measure must be a function of one number, got {type(self.measure).__name__}")
        if self.limit not in (0, math.inf):
            raise ValueError(f"limit must be 0 or math.inf, got {self.limit!r}")


def read_law(claim: Claim, value: Stated) -> Result | bool | None:
    """An exponent as an exact result, or a whole law as an expansion in its limit."""
    if value is None or isinstance(value, bool | Result):
        return value
    formula = parsing.formula(value)
    if not formula.has(X):
        return Result.exact(formula, identity=True)
    if claim.measure is None:
        raise ValueError(f"the claim {claim.id!r} gives a law in x, so it needs a measure to say what x is")
    limit = Limit(X, 1 if claim.limit else -1)

    def leading(region: Region) -> Answer:
        return answer(limit, Expander(limit, region, 1).deepen(lambda deeper: deeper.expand(region.resolve(formula))))

    return Result(in_every_regime(leading, [EVERYWHERE]), limit=limit)


def own_witness(claim: Claim, measure: Callable[[float], Any]) -> Witness:
    default = np.logspace(2, 8, 13) ** (1 if claim.limit else -1)
    x = default if claim.at is None else vector("at", claim.at, least=0)
    if np.unique(x).size < FEWEST_POINTS:
        raise ValueError(f"the claim {claim.id!r} needs at least {FEWEST_POINTS} distinct values in at")
    y = np.concatenate(
        [vector(f"what {claim.id!r} measures at {at:g}", measure(float(at))) for at in track(x, claim.id)]
    )
    if y.size != x.size or not (np.all(y > 0) or np.all(y < 0)):
        raise ValueError(f"the measure of {claim.id!r} must return one number at each x, all of one sign and none zero")
    return replace(slope("user", "x", x, np.abs(y), claim.limit), sign=float(np.sign(y[0])))
