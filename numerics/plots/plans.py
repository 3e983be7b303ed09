"""What a plan reaches with each budget, and how it spends it."""

from typing import TYPE_CHECKING

from numerics.plots.style import finish, guide, panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from numerics.planning import Plan

CHOICES = {"width": ("width $N$", "o"), "steps": ("steps $s$", "s"), "ensemble": ("members $E$", "^")}


def frontier(plan: "Plan", ax: "Axes | None" = None) -> "Axes":
    """The lowest loss against compute. A new figure also has the plan's `choices`, in a second panel."""
    if ax is None:
        _, (ax, beside) = panels(2)
        choices(plan, beside)
    compute, losses = zip(*((point.compute, point.loss) for point in plan.frontier), strict=True)
    (line,) = ax.plot(compute, losses, "o-", markersize=3, linewidth=1.4, label="best plan")
    if plan.floor > 0:
        ax.axhline(plan.floor, label="unlimited compute", **guide(0))
    if plan.enough is not None:
        enough = plan.enough
        ax.plot(enough.compute, enough.loss, "s", color=line.get_color(), fillstyle="none", label="more stops paying")
    ax.margins(0.1)
    return finish(ax, "compute $C$", r"test loss $\mathcal{L}$")


def choices(plan: "Plan", ax: "Axes | None" = None) -> "Axes":
    """The best width, number of steps and ensemble size against compute."""
    ax = ax or panels()[1][0]
    compute = [point.compute for point in plan.frontier]
    for name, (label, marker) in CHOICES.items():
        sizes = [float(getattr(point, name)) for point in plan.frontier]
        ax.plot(compute, sizes, marker=marker, markersize=3, linewidth=1.4, label=label)
    return finish(ax, "compute $C$", "best choice")
