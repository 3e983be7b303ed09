"""The minimum of any formula in one variable: with logarithms, exponentials, differences or sums over modes."""

from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp

from asymptotics.engine.algebra import monomial
from asymptotics.engine.errors import Divergent, Unsupported
from asymptotics.engine.minima.programme import Minimisation
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.roots.solving import scaled_root
from asymptotics.engine.series import Expander, Limit, Series
from asymptotics.engine.series.ranges import INFINITY, ORIGIN, Along
from asymptotics.engine.series.settling import settled
from asymptotics.engine.sums.expander import SumExpander

ROOT_TERMS = 3  # an exponential of the root needs it up to terms that vanish


@dataclass(frozen=True)
class OneVariable:
    """An objective along the one variable that its equations leave. `places` gives every variable in terms of it."""

    total: sp.Expr
    bounds: sp.Tuple
    variable: sp.Symbol
    places: sp.Tuple

    @classmethod
    def of(cls, objective: Minimisation) -> "OneVariable | None":
        total, equations, bounds, places = objective
        free = list(objective.over)
        while equations:
            sides = sp.Add.make_args(equations[0])
            name = next((item for item in reversed(free) if equations[0].has(item)), None)
            found = monomial(-sides[0] / sides[1], name) if name and len(sides) == 2 else None
            if not found or found[1] == 0:
                return None
            free.remove(name)
            solved = {name: found[0] ** (-1 / found[1])}
            total, equations, bounds, places = sp.Tuple(total, equations[1:], bounds, places).xreplace(solved)
        smooth = len(free) == 1 and not any(item.has(*free) for item in total.atoms(sp.Min, sp.Max, sp.Abs))
        return cls(total, bounds, free[0], places) if smooth else None

    @cached_property
    def slope(self) -> sp.Expr:
        return sp.Add(*(self.variable * term for term in sp.Add.make_args(self.total.diff(self.variable))))

    def minimum(self, limit: Limit, region: Region) -> tuple[Series, list[Series]]:
        """The series of the minimum, as far as the first term that the variable can change, and of each variable."""
        numeric = all(power.exp.is_number for power in self.total.atoms(sp.Pow))
        expander = SumExpander(limit, region, 1, sharp=numeric)
        total, slope = (settled(item, (self.variable, limit.variable), expander) for item in (self.total, self.slope))
        fixed = replace(expander, region=Along.eventually(expander))
        if [end.sign(slope, self.variable, fixed) for end in (ORIGIN, INFINITY)] != [-1, 1]:
            if not self.bounds and Along.of(fixed, self.variable).known_sign(slope):
                raise Divergent(f"there is no minimum: the formula keeps falling towards an end of {self.variable}")
            raise Unsupported(f"the formula falls towards an end of {self.variable}, and needs a single inner minimum")
        root = expander.in_powers(scaled_root(slope, self.variable, expander))
        if root.errors and root.errors[0].power == root.lead.power:
            root = expander.in_powers(scaled_root(slope, self.variable, replace(expander, keep=ROOT_TERMS)))

        def at_root(expr: sp.Expr) -> Series:
            return expander.deepen(lambda deeper: deeper.expand(region.resolve(expr), {self.variable: root}))

        if any(expander.sign(at_root(bound).lead.coefficient) > 0 for bound in self.bounds):
            raise Unsupported("the minimum lies on a bound, which is followed for power laws only; put the bound in")
        constant, moving = total.as_independent(self.variable, as_Add=True)
        wide: Expander = replace(expander, keep=ROOT_TERMS + 1)
        return wide.add(wide.expand(constant), at_root(moving)), [at_root(place) for place in self.places]
