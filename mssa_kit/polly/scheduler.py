"""isl's scheduler: a legal order that brings dependent instances close together, in bands that can be tiled."""

from __future__ import annotations

from mssa_kit.errors import KitError
from mssa_kit.polly.dependences import Dependences
from mssa_kit.polly.schedules import MAX_NUMBER, Schedule, original_schedule
from mssa_kit.polly.sets import bounded, isl, union

OPERATIONS = 1_500_000
MAX_COEFFICIENT = 20  # as in Polly: it keeps the search small


def isl_schedule(dependences: Dependences, tile: int | None = None) -> Schedule:
    scop = dependences.scop
    if tile is not None and not (tile == int(tile) and 1 <= tile <= MAX_NUMBER):
        raise KitError(f"a tile's size is a whole number from 1 to {MAX_NUMBER:,}")
    context = isl.DEFAULT_CONTEXT
    context.set_schedule_max_coefficient(MAX_COEFFICIENT)
    context.set_schedule_max_constant_term(MAX_COEFFICIENT)
    context.set_schedule_maximize_band_depth(1)
    with bounded("finding a schedule", OPERATIONS):
        instances = original_schedule(scop).map.domain()
        pairs = (
            union(each.relation for each in dependences)
            .intersect_domain(instances)
            .intersect_range(instances)
        )
        constraints = isl.ScheduleConstraints.on_domain(instances).set_context(
            scop.assumed.gist(scop.context)
        )
        tree = constraints.set_validity(pairs).set_proximity(pairs).compute_schedule()
        return Schedule(scop, given=(tree if tile is None else _tiled(tree, int(tile))).get_map())


def _tiled(tree: isl.Schedule, size: int) -> isl.Schedule:
    """Tile each band whose loops may be permuted. A single loop may always be cut into strips."""
    node = tree.get_root()
    while True:
        if node.get_type() == isl.schedule_node_type.band and (
            node.band_get_permutable() or node.band_n_member() == 1
        ):
            sizes = isl.MultiVal.zero(node.band_get_space())
            for position in range(node.band_n_member()):
                sizes = sizes.set_val(position, isl.Val(size))
            node = node.band_tile(sizes).child(0)
        if node.has_children():
            node = node.child(0)
            continue
        while node.has_parent() and not node.has_next_sibling():
            node = node.parent()
        if not node.has_parent():
            return node.get_schedule()
        node = node.next_sibling()
