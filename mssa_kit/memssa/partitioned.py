"""The road not taken: memory SSA with a variable for each object. We only count what it would need.

An access names a version of every variable that it may touch, and each variable has its own phis.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from mssa_kit.analysis.addresses import Address
from mssa_kit.analysis.alias import Location
from mssa_kit.analysis.effects import ModRef
from mssa_kit.analysis.idf import idf_by_dj_graph
from mssa_kit.analysis.modref import ModRefAnalysis
from mssa_kit.ir import Block, Function, LoadOrStore
from mssa_kit.memssa.construction import memory_ssa


class Sizes(NamedTuple):
    accesses: int
    phis: int
    operands: int
    variables: int
    partitioned_phis: int
    partitioned_operands: int


def partition_sizes(function: Function) -> Sizes:
    """Ours beside the partitioned form. Each base pointer of a load or store stands for one variable."""
    memory = memory_ssa(function)
    aliases = ModRefAnalysis(memory.tree.graph)
    bases = [
        aliases.object_of(aliases.location(i))[0] for i in memory.access_of if isinstance(i, LoadOrStore)
    ]
    variables = [Location(Address(base), math.inf, anywhere=True) for base in dict.fromkeys(bases)]
    phis = operands = 0
    for variable in variables:
        def_blocks: dict[Block, None] = {}
        for instruction in memory.access_of:
            effect = aliases.mod_ref(instruction, variable).kind
            operands += bool(effect)
            if ModRef.MOD in effect:
                def_blocks[instruction.block] = None
        joins = idf_by_dj_graph(memory.tree, def_blocks)
        phis += len(joins)
        operands += sum(len(join.predecessors) for join in joins)
    ours = sum(len(access.operands) for access in memory)
    return Sizes(len(memory.access_of), len(memory.phis), ours, len(variables), phis, operands)
