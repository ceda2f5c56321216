"""Invariant load hoisting: a load that reads the same value throughout is made once, before the SCoP.

Its value can then be a loop's bound, a condition or a base pointer. The early load may run only if the original
would have, so we must know that from the parameters and from the loads before it.
"""

from __future__ import annotations

from mssa_kit.ir import Value
from mssa_kit.polly.building import build
from mssa_kit.polly.model import Preload, Scop
from mssa_kit.polly.regions import Refused, Region
from mssa_kit.polly.sets import PARAM, isl


def build_with_hoisting(region: Region) -> Scop:
    """Hope that every load of a fixed address is invariant, and start again without those that are not."""
    not_hoisted: dict[Value, str] = {}
    while True:
        try:
            scop = build(region, True, frozenset(not_hoisted))
        except Refused as refusal:
            culprit = next(
                (load for load in not_hoisted if load.ref in refusal.reason.replace("`", " ").split()), None
            )
            if culprit is None:
                raise
            raise Refused(
                refusal.at, f"it depends on {culprit.ref}, which cannot be hoisted: {not_hoisted[culprit]}"
            ) from None
        rank = region.shape.tree.graph.rank
        scop.preloads.sort(key=lambda preload: rank[preload.load.block])
        obstacles = {
            p.load: why for n, p in enumerate(scop.preloads) if (why := _obstacle(p, scop.preloads[n:], scop))
        }
        if not obstacles:
            return scop
        not_hoisted.update(obstacles.items())


def _obstacle(preload: Preload, not_yet_loaded: list[Preload], scop: Scop) -> str | None:
    read = preload.access
    element = read.original.range().intersect_params(scop.assumed)
    for write in scop.accesses:
        if (
            write.is_write
            and write.array is read.array
            and not write.relation.range().intersect(element).is_empty()
        ):
            return f"{write.statement} may write to the same element"
    runs, assumed = read.statement.domain.params().intersect(scop.assumed), scop.assumed
    if not without(runs, unknown_until(not_yet_loaded, scop)).intersect(assumed).is_subset(runs):
        return "whether it runs depends on a value that is loaded later"
    return None


def unknown_until(preloads: list[Preload], scop: Scop) -> list[str]:
    """The parameters that cannot be worked out before these loads."""
    pending: list[Value] = [preload.load for preload in preloads]
    tainted = set(pending)
    while pending:
        users = [
            user
            for user in getattr(pending.pop(), "users", ())
            if user not in tainted and user in scop.region
        ]
        tainted.update(users)
        pending += users
    return [name for name, value in scop.parameters.items() if value in tainted]


def without(values: isl.Set, names: list[str]) -> isl.Set:
    """Those values of the other parameters that go with some values of these."""
    for name in names:
        if (position := values.find_dim_by_name(PARAM, name)) >= 0:
            values = values.eliminate(PARAM, position, 1)
    return values
