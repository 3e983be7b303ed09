"""The laws that can be asked for by name."""

from numerics.fitting.laws import published, slowrunning
from numerics.fitting.laws.forms import Law, Term, free
from numerics.fitting.points import Points

LAW_NAMES = ("global", "coupled", "ensemble", "chinchilla", "muennighoff", "power")


def law_for(law: str | Law, points: Points, *, separate_floors: bool = False) -> Law:
    """The law of that name, with the knots, strategies and units of these points."""
    if isinstance(law, Law):
        return law
    match law:
        case "global":
            return slowrunning.additive()
        case "coupled":
            return slowrunning.additive(coupled=True)
        case "ensemble":
            return slowrunning.ensemble(points, separate_floors)
        case "chinchilla":
            return published.chinchilla(points)
        case "muennighoff":
            return published.muennighoff(points)
        case "power":
            return Law(law, (Term("c", "c", {"x": free("exponent", "p")}),), {"exponent": (-20.0, 20.0)})
        case "tied":
            raise ValueError("the tied law comes from the symbolic side: pass law=asymptotics.tied_law()")
    raise ValueError(f"unknown law {law!r}; choose from {', '.join(LAW_NAMES)} and tied")
