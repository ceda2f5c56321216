"""mldst-motion<classic>: find pairs by scanning the arms, and start again after every move."""

from __future__ import annotations

from collections.abc import Iterator

from mssa_kit.ir import Block, Instruction, Load, LoadOrStore, Store
from mssa_kit.transforms.diamonds import (
    Half,
    Mover,
    address_step,
    no_twin,
    place,
    refuse_barrier,
    refuse_conflict,
)
from mssa_kit.transforms.job import Job, Refusal
from mssa_kit.transforms.numbering import Numbering


def merge_by_scanning(half: Half, kind: type[Load] | type[Store], job: Job) -> None:
    mover = Mover(half, job)
    while True:
        number, refused = Numbering(lambda instruction: address_step(instruction, half, job)), []
        for access in scan(half.left, kind, job):  # n accesses,
            if not isinstance(access, kind):
                continue
            twin = find_twin(access, half, number, job)  # n more for each,
            if isinstance(twin, Refusal):
                refused.append((access, twin))
            elif isinstance(access, Load) and isinstance(twin, Load):
                mover.hoist(access, twin)
                break
            elif isinstance(access, Store) and isinstance(twin, Store):
                mover.sink([(access, twin)])
                break  # and up to n fresh starts
        else:
            break
    for access, refusal in refused:
        job.left(access, refusal)


def find_twin(access: LoadOrStore, half: Half, number: Numbering, job: Job) -> LoadOrStore | Refusal:
    for other in scan(half.right, type(access), job):
        if isinstance(other, type(access)) and place(other, number) == place(access, number):
            return refuse_move(access, job) or refuse_move(other, job) or other
    return no_twin(access, half)


def refuse_move(access: LoadOrStore, job: Job) -> Refusal | None:
    """Is anything between the access and the end of the arm that it would leave by?"""
    refusal = job.refuse_ordered(access)
    for other in scan(access.block, type(access), job):
        if refusal or other is access:
            break
        refusal = refuse_barrier(other, job)
        if refusal is None and other in job.memory.access_of:
            refusal = refuse_conflict(other, access, job)
    return refusal


def scan(arm: Block, kind: type[LoadOrStore], job: Job) -> Iterator[Instruction]:
    """From the top for loads, and from the bottom for stores."""
    instruction = arm.first if kind is Load else arm.last
    while instruction is not None:
        job.report.work += 1
        yield instruction
        instruction = instruction.next if kind is Load else instruction.previous
