import re
from pathlib import Path

import asymptotics as asy

PAGE = Path(__file__).parents[3] / "docs" / "equations.md"


def test_the_manual_takes_every_numbered_equation_to_a_step():
    steps = {
        name: {id for ids in asy.derive(process).sections.values() for id in ids}
        for name, process in (("flow", asy.gradient_flow()), ("fixed order", asy.sgd(order="fixed")))
    }
    numbers = []
    for equation, process, ids in re.findall(
        r"^\| (.*?) \|.*\| (flow|fixed order) \| (.*) \|$", PAGE.read_text("utf-8"), re.M
    ):
        assert set(re.findall("`(.*?)`", ids)) <= steps[process], equation
        if ends := re.findall(r"\((\d+)\)", equation):
            numbers += range(int(ends[0]), int(ends[-1]) + 1)
    assert numbers == list(range(1, 30))
