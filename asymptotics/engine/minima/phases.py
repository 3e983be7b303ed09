"""The phase diagram of a minimum, in the plane of two parameters."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import sympy as sp
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from asymptotics.engine.results.printing import Latex
from asymptotics.engine.results.result import Result

COLOURS = ("#56B4E9", "#E69F00", "#009E73", "#CC79A7", "#F0E442", "#0072B2", "#D55E00", "#999999")  # Okabe and Ito
HATCHES = ("", "//", "..", "xx")
DEFAULT_RANGE = (0.0, 5.0)
RESOLUTION = 500


def phase_diagram(
    result: Result, variables: tuple[sp.Symbol, ...], ax: Axes | None, ranges: Mapping[str, tuple[float, float]]
) -> Axes:
    cases = [case for case in result.cases if not case.region.pinned]
    deciding = {item for case in cases for boundary, _ in case.region.decisions for item in boundary.free_symbols}
    axes = sorted(deciding.union(*(case.details[1].free_symbols for case in cases)), key=str)
    if len(axes) != 2 or result.limit is None or not set(ranges) <= set(map(str, axes)):
        names = ", ".join(map(str, axes)) or "none"
        raise ValueError(
            f"a phase diagram needs exactly two parameters, and ranges for those only; here there are {names}"
        )
    ax = ax or plt.subplots(figsize=(6.4, 3.6), layout="constrained")[1]
    grid = np.meshgrid(*(np.linspace(*ranges.get(item.name, DEFAULT_RANGE), RESOLUTION) for item in axes))
    phases: dict[sp.Tuple, np.ndarray] = {}
    for case in cases:
        # Positive inside the piece, and zero on its edge. The nudge closes the seams between pieces of one phase.
        margins = [sign * sp.lambdify(axes, boundary)(*grid) for boundary, sign in case.region.decisions]
        depth = np.min([*grid, *margins], axis=0) + 1e-9
        phases[case.details[:2]] = np.maximum(phases.get(case.details[:2], depth), depth)
    printer, legend = Latex(result.notation), list[Patch]()
    for (_, exponents), depth in phases.items():
        if depth.max() <= 1e-6:
            continue
        colour, hatch = COLOURS[len(legend) % len(COLOURS)], HATCHES[len(legend) // len(COLOURS) % len(HATCHES)]
        ax.contourf(*grid, depth, levels=[0, np.inf], colors=[colour], hatches=[hatch], alpha=0.6)
        ax.contour(*grid, depth, levels=[0], colors="black", linewidths=0.7)
        laws = (
            rf"${printer.doprint(item)} \sim {printer.doprint(sp.Pow(result.limit.variable, power, evaluate=False))}$"
            for item, power in zip(variables, exponents, strict=True)
        )
        legend.append(Patch(facecolor=colour, hatch=hatch, alpha=0.6, label=",  ".join(laws)))
    ax.set(xlabel=f"${printer.doprint(axes[0])}$", ylabel=f"${printer.doprint(axes[1])}$")
    ax.legend(handles=legend, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax
