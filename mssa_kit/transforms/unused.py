"""Loads whose values lead nowhere: only into arithmetic, phis and loads that nothing needs either."""

from __future__ import annotations

from mssa_kit.ir import Instruction, Load, Phi
from mssa_kit.transforms.job import Job
from mssa_kit.transforms.numbering import is_pure


def remove_unused_loads(job: Job) -> None:
    def only_computes(instruction: Instruction) -> bool:
        is_plain_load = isinstance(instruction, Load) and not job.refuse_ordered(instruction)
        return is_plain_load or is_pure(instruction) or isinstance(instruction, Phi)

    pending = [each for each in job.function.instructions() if not only_computes(each)]
    needed = set(pending)
    while pending:
        for operand in pending.pop().operands:
            if isinstance(operand, Instruction) and operand not in needed:
                needed.add(operand)
                pending.append(operand)
    loads = [each for each in job.function.instructions() if isinstance(each, Load) and each not in needed]
    for load in loads:
        job.did("removed", load, "nothing needs its value")
    job.remove_with_users(loads)
