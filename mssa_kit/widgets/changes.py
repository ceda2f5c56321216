"""What an edit changed, in sentences and as places to highlight."""

from __future__ import annotations

from dataclasses import dataclass, field

from mssa_kit.analysis.idf import iterated_frontier
from mssa_kit.draw.relations import named
from mssa_kit.ir import Instruction
from mssa_kit.ir.matching import match
from mssa_kit.memssa import MemoryAccess, MemoryPhi, MemoryUseOrDef
from mssa_kit.steps import places
from mssa_kit.widgets.document import Revision

MAX_SENTENCES = 4


@dataclass
class Changes:
    sentences: list[str] = field(default_factory=list)
    places: list[str] = field(default_factory=list)

    def add(self, sentence: str, place: str) -> None:
        self.sentences.append(sentence)
        self.places.append(place)

    @property
    def summary(self) -> list[str]:
        extra = len(self.sentences) - MAX_SENTENCES
        return (
            self.sentences if extra <= 1 else [*self.sentences[:MAX_SENTENCES], f"And {extra} more changes."]
        )


def changes(old: Revision, new: Revision, about_memory: bool) -> Changes:
    found = Changes()
    if old.program.function.name != new.program.function.name:
        return found
    if old.program is not new.program:
        was, moved, edited = match(old.program.function, new.program.function)
        rewritten = [
            i for i in new.program.function.instructions() if i not in was or i in moved or i in edited
        ]
        if about_memory:
            _memory_changes(old, new, was, found)
        _dominator_changes(old, new, found)
        place = places(new.program.function)
        found.places += [place[instruction] for instruction in rewritten]
    if new.kept and new.kept is not old.kept and new.kept.news:
        found.sentences.append(new.kept.news)
    if (old.defs or new.defs) and not about_memory:
        had, has = ([b.ref for b in iterated_frontier(r.program.function, r.defs)] for r in (old, new))
        _appearances("A phi", had, has, "", found)
    return found


def _appearances(what: str, had: list[str], has: list[str], suffix: str, found: Changes) -> None:
    for block in has:
        if block not in had:
            found.add(f"{what} appeared in {block}.", block + suffix)
    for block in had:
        if block not in has:
            found.add(f"{what} disappeared from {block}.", block)


def _memory_changes(
    old: Revision, new: Revision, was: dict[Instruction, Instruction], found: Changes
) -> None:
    before, after = old.program.memory, new.program.memory
    had, has = ([a.block.ref for a in memory if isinstance(a, MemoryPhi)] for memory in (before, after))
    _appearances("MemoryPhi", had, has, ":phi", found)

    def identity(access: MemoryAccess) -> object:
        return (
            was.get(access.instruction, access.instruction)
            if isinstance(access, MemoryUseOrDef)
            else named(access)
        )

    place = places(after.function)
    for instruction, access in after.access_of.items():
        earlier = before.access_of.get(was.get(instruction, instruction))
        if earlier is None or type(earlier) is not type(access):
            found.add(f"{named(access)} is a {type(access).__name__}.", place[instruction])
        elif identity(earlier.defining) != identity(access.defining):
            found.add(f"{named(access)} now starts from {named(access.defining)}.", place[instruction])


def _dominator_changes(old: Revision, new: Revision, found: Changes) -> None:
    before, after = ({b.ref: d.ref for b, d in r.program.memory.tree.idom.items()} for r in (old, new))
    for block in new.program.function.blocks[1:]:
        if block.ref in after and before.get(block.ref) != after[block.ref]:
            found.add(f"The immediate dominator of {block.ref} is now {after[block.ref]}.", block.ref)
        elif block.ref in before and block.ref not in after:
            found.add(f"{block.ref} can no longer be reached.", block.ref)
