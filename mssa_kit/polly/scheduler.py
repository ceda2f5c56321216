"""isl's scheduler: a legal order that brings dependent instances close together, in bands that can be tiled."""

from __future__ import annotations

import subprocess
import sys
from functools import lru_cache

from mssa_kit.errors import KitError
from mssa_kit.polly.dependences import Dependences
from mssa_kit.polly.schedules import MAX_NUMBER, Schedule, original_schedule
from mssa_kit.polly.sets import TooHard, bounded, isl, union

SECONDS = 5
# One of the scheduler's operations can take milliseconds, so counting them bounds nothing. A process can be stopped.
_CHILD = """
import sys, islpy as isl
context = isl.DEFAULT_CONTEXT
context.set_max_operations(3_000_000)
context.set_schedule_max_coefficient(20)
context.set_schedule_max_constant_term(20)
context.set_schedule_maximize_band_depth(1)
print(isl.ScheduleConstraints.read_from_str(context, sys.stdin.read()).compute_schedule().to_str())
"""


def isl_schedule(dependences: Dependences, tile: int | None = None) -> Schedule:
    scop = dependences.scop
    if tile is not None and not (tile == int(tile) and 1 <= tile <= MAX_NUMBER):
        raise KitError(f"a tile's size is a whole number from 1 to {MAX_NUMBER:,}")
    with bounded("finding a schedule"):
        instances = original_schedule(scop).map.domain()
        pairs = (
            union(each.relation for each in dependences)
            .intersect_domain(instances)
            .intersect_range(instances)
        )
        context = isl.Set.from_basic_set(scop.assumed.simple_hull()).gist(scop.context)
        constraints = (
            isl.ScheduleConstraints.on_domain(instances)
            .set_context(context)
            .set_validity(pairs)
            .set_proximity(pairs)
        )
        tree = isl.Schedule.read_from_str(isl.DEFAULT_CONTEXT, _solved(constraints.to_str()))
        return Schedule(scop, given=(tree if tile is None else _tiled(tree, int(tile))).get_map())


@lru_cache(maxsize=32)
def _solved(constraints: str) -> str:
    command = [sys.executable, "-P", "-c", _CHILD]
    try:
        return subprocess.run(
            command, input=constraints, capture_output=True, text=True, timeout=SECONDS, check=True
        ).stdout
    except (subprocess.TimeoutExpired, subprocess.CalledProcessError):
        raise TooHard(f"finding a schedule is too hard: isl found none within {SECONDS} seconds") from None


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
