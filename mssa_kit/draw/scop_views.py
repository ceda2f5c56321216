"""The views of a function's SCoP."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mssa_kit.draw import scops
from mssa_kit.draw.iterations import iteration_space
from mssa_kit.draw.lifetimes import lifetime_chart
from mssa_kit.draw.picture import Picture
from mssa_kit.errors import KitError
from mssa_kit.polly.dependences import Dependences
from mssa_kit.polly.plan import Plan
from mssa_kit.steps import Step

if TYPE_CHECKING:
    from mssa_kit.draw.views import Scene


def draw(view: str, scene: Scene) -> Picture:
    plan, step = scene.plan() if scene.plan else Plan(scene.function), Step("")
    if view == "schedule":
        return iteration_space(plan)
    if view == "lifetimes":
        return lifetime_chart(plan)
    if view == "scop":
        diagram, relations = scops.statements(plan.scop)
        return scene.drawn(step, relations, ("", diagram))
    if view == "generated":
        titled = [(name, scops.generated_code(plan.code(name), name, True)) for name in ("alloca", "ssa")]
        return scene.drawn(step, {}, *titled)
    if not plan.scop.running:
        raise KitError("The SCoP has no statement that does anything.")
    graphs = {"after": plan.model.dependences}
    if any(access.new or access.removed for each in plan.scop.statements for access in each.accesses):
        graphs = {"before": Dependences(plan.model.source)} | graphs
    return scene.drawn(
        step, {}, *((title, scops.dependence_graph(each, title)) for title, each in graphs.items())
    )
