"""The phase diagram of a result: its regimes over one or two parameters."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import sympy as sp
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from asymptotics.engine.parsing import spelled
from asymptotics.engine.regimes.merging import Case
from asymptotics.engine.results.printing import Latex
from asymptotics.engine.results.statement import Statement

COLOURS = ("#56B4E9", "#E69F00", "#009E73", "#CC79A7", "#F0E442", "#0072B2", "#D55E00", "#999999")  # Okabe and Ito
HATCHES = ("", "//", "..", "xx")
DEFAULT_RANGE = (0.0, 5.0)
RESOLUTION = 500
NUDGE = 1e-9  # it closes the seams between the pieces of one phase

Ranges = Mapping[str, tuple[float, float]]


def phase_diagram(result: Statement, ax: Axes | None, ranges: Ranges) -> Axes:
    """With two parameters, a map of the phases. With one, the exponent against it."""
    ranges = {spelled(name): ends for name, ends in ranges.items()}
    cases = _without_standing_conditions(result, [case for case in result.cases if not case.region.pinned])
    axes = _parameters(result, cases, ranges)
    ax = ax or plt.subplots(figsize=(6.4, 3.6), layout="constrained")[1]
    grid = np.meshgrid(*(np.linspace(*ranges.get(item.name, DEFAULT_RANGE), RESOLUTION) for item in axes))
    printer, legend = Latex(result.notation), list[Patch]()
    styles = product(HATCHES, COLOURS)
    for label, case, depth in _phases(result, cases, axes, grid, printer):
        hatch, colour = next(styles)
        if len(axes) == 2:
            ax.contourf(*grid, depth, levels=[0, np.inf], colors=[colour], hatches=[hatch], alpha=0.6)
            ax.contour(*grid, depth, levels=[0], colors="black", linewidths=0.7)
        else:
            with np.errstate(all="ignore"):
                height = sp.lambdify(axes, _exponent(result, case))(*grid) + 0 * grid[0]
            ax.plot(grid[0], np.where(depth > 0, height, np.nan), color=colour, linewidth=2.5)
        legend.append(Patch(facecolor=colour, hatch=hatch, alpha=0.6 if len(axes) == 2 else 1, label=label))
    names = [f"${printer.doprint(item)}$" for item in axes]
    names.append(f"exponent of ${printer.doprint(result.limit.variable)}$" if result.limit else "value")
    ax.set(xlabel=names[0], ylabel=names[1])
    ax.legend(handles=legend, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def _without_standing_conditions(result: Statement, cases: list[Case]) -> list[Case]:
    """A condition that every case shares, on symbols that nothing else in the picture depends on, is no boundary."""
    if not cases or not all(isinstance(case.value, sp.Expr | sp.logic.boolalg.BooleanAtom) for case in cases):
        raise ValueError("this result is an equation, or holds on a boundary only, and has no phases")
    shared = set.intersection(*(set(case.region.decisions) for case in cases))
    drawn = set().union(*(_exponent(result, case).free_symbols for case in cases))
    drawn = drawn.union(*(item[0].free_symbols for case in cases for item in set(case.region.decisions) - shared))
    standing = {item for item in shared if not item[0].free_symbols & drawn}
    kept = (tuple(item for item in case.region.decisions if item not in standing) for case in cases)
    return [replace(case, region=replace(case.region, decisions=own)) for case, own in zip(cases, kept, strict=True)]


def _exponent(result: Statement, case: Case) -> sp.Expr:
    """The power of the limit variable in the leading term. A result with no limit is an exponent itself."""
    if result.limit is None:
        return sp.Integer(bool(case.value)) if case.value in (sp.true, sp.false) else case.value
    powers = (result.limit.order(term).power for term in sp.Add.make_args(case.value))
    return result.limit.direction * case.region.largest(powers)


def _parameters(result: Statement, cases: list[Case], ranges: Ranges) -> list[sp.Symbol]:
    """The parameters that decide the regime or set the exponent, in the order in which their ranges were given."""
    deciding = {item for case in cases for boundary, _ in case.region.decisions for item in boundary.free_symbols}
    found = deciding.union(*(_exponent(result, case).free_symbols for case in cases))
    if len(found) not in (1, 2) or not set(ranges) <= set(map(str, found)):
        names = ", ".join(sorted(map(str, found))) or "none"
        raise ValueError(
            f"a phase diagram needs one or two parameters, and ranges for those only; here there are {names}"
            + ("; fix the others with subs" if len(found) > 2 else "")
        )
    order = list(ranges) if len(ranges) == len(found) else sorted(map(str, found))
    return sorted(found, key=lambda item: order.index(item.name))


def _phases(
    result: Statement, cases: list[Case], axes: list[sp.Symbol], grid: tuple[np.ndarray, ...], printer: Latex
) -> Iterator[tuple[str, Case, np.ndarray]]:
    """The label of each phase that is in view, one of its cases, and a depth that is positive inside it."""
    phases: dict[tuple[str, sp.Expr], tuple[Case, np.ndarray]] = {}
    for case in cases:
        margins = [sign * sp.lambdify(axes, boundary)(*grid) for boundary, sign in case.region.decisions]
        depth = np.min([*grid, *margins], axis=0) + NUDGE
        key = ",  ".join(_law(printer, *law) for law in result._phase(case)), _exponent(result, case)
        phases[key] = case, np.maximum(phases.get(key, (case, depth))[1], depth)
    return ((label, case, depth) for (label, _), (case, depth) in phases.items() if depth.max() > 1000 * NUDGE)


def _law(printer: Latex, name: sp.Symbol | None, size: sp.Basic) -> str:
    start = "" if name is None else rf"{printer.doprint(name)} \sim "
    return f"${start}{printer.doprint(size)}$"
