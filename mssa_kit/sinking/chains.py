"""Sinking down blocks that simply follow one another."""

from __future__ import annotations

from mssa_kit.ir import Block, Instruction
from mssa_kit.sinking.alike import can_move, is_debug_call
from mssa_kit.sinking.merging import SinkJob


def sink_down_chains(job: SinkJob) -> None:
    """In reverse order, so that each instruction finds the way clear, and goes to the last block at once."""
    top_of_last: dict[Block, Instruction] = {}  # for a block whose instructions have all gone on
    for block in reversed(job.memory.tree.graph.reverse_postorder):
        following = block.terminator.operands[0] if block.terminator.opcode == "br" else None
        if not isinstance(following, Block) or len(following.uses) > 1 or following.phis:
            continue
        anchor = top_of_last.get(following) or following.insertion_point
        for instruction in reversed(list(block)[:-1]):
            if is_debug_call(instruction):
                continue
            if not can_move(instruction):
                break
            job.did("sunk", instruction, f"it can go straight to {anchor.block.ref}", anchor.block)
            job.updater.move(instruction, anchor)
            anchor = instruction
        else:
            top_of_last[block] = anchor
