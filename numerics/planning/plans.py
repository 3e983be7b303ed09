"""What `plan` returns."""

from dataclasses import dataclass

from numerics.results.display import Sheet, Tabular


@dataclass(frozen=True)
class Point:
    """The best way to spend at most `compute`. `edges` names the choices that sit on the edge of the search."""

    compute: float
    width: int
    ensemble: int
    steps: int
    weight_decay: float
    loss: float
    edges: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Plan(Tabular):
    """`frontier` has a point for each budget, ascending, and `floor` is the lowest loss with unlimited compute.

    `enough` is the cheapest plan whose loss less σ² is `within` the floor's, or None if no budget gets there.
    `warnings` and `notes` are about the best plan.
    """

    frontier: tuple[Point, ...]
    floor: float
    enough: Point | None
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def best(self) -> Point:
        """The plan for the largest budget."""
        return self.frontier[-1]

    def _sheet(self) -> Sheet:
        header = ("compute", "width", "ensemble", "steps", "weight decay", "test", "edge")
        rows = [
            (at.compute, at.width, at.ensemble, at.steps, f"{at.weight_decay:.3g}", at.loss, ", ".join(at.edges))
            for at in self.frontier
        ]
        summary = f"With unlimited compute the loss is {self.floor:.6g}."
        if self.enough:
            summary += f" More compute stops paying at {self.enough.compute:.3g}."
        return Sheet("Plan", header, rows, [summary, *self.notes, *(f"warning: {line}" for line in self.warnings)])
