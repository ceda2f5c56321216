"""The accesses that a moving one would have to pass, filed by address so that most are never asked about.

MemorySSA puts all defs in one chain. It cannot list those that touch one address without walking past the rest.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import takewhile

from mssa_kit.ir import Instruction, LoadOrStore
from mssa_kit.transforms.diamonds import refuse_conflict
from mssa_kit.transforms.job import Job, Refusal

CELL = 8  # bytes
MAX_CELLS = 8


class _Shelf:
    """Accesses at constant distances from one another."""

    def __init__(self) -> None:
        self.all: list[Instruction] = []
        self.cells: dict[int, list[Instruction]] = {}


class Obstacles:
    """Add accesses in the order of their arm. Those that leave it are marked as `gone`."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._order: dict[Instruction, int] = {}
        self._shelves: dict[object, dict[Hashable, _Shelf]] = {None: {}}  # by object, if that is known
        self._unplaced: list[Instruction] = []
        self._all: list[Instruction] = []
        self.gone: set[Instruction] = set()

    def add(self, access: Instruction, only_its_place: bool = False) -> None:
        self._order[access] = len(self._order)
        if only_its_place:
            return
        self._all.append(access)
        filing = self._filing(access)
        if filing is None:
            self._unplaced.append(access)
            return
        object_, start, cells = filing
        shelf = self._shelves.setdefault(object_, {}).setdefault(start, _Shelf())
        shelf.all.append(access)
        for cell in cells:
            shelf.cells.setdefault(cell, []).append(access)

    def refuse(self, moving: Instruction) -> Refusal | None:
        """Does it conflict with any that was added after it? If it was never added, with any at all?"""
        position = self._order.get(moving, -1)
        for suspects in self._suspects(moving):
            self._job.report.work += 1
            while suspects and suspects[-1] in self.gone:
                suspects.pop()
            for other in takewhile(lambda each: self._order[each] > position, reversed(suspects)):
                if other not in self.gone and (refusal := refuse_conflict(other, moving, self._job)):
                    return refusal
        return None

    def _suspects(self, moving: Instruction) -> Iterator[list[Instruction]]:
        filing = self._filing(moving)
        if filing is None:
            yield self._all
            return
        object_, start, cells = filing
        yield self._unplaced
        for key in self._shelves if object_ is None else (object_, None):
            for other_start, shelf in self._shelves.get(key, {}).items():
                if other_start == start:
                    yield from (shelf.cells.get(cell, []) for cell in cells)
                else:
                    yield shelf.all

    def _filing(self, access: Instruction) -> tuple[object, Hashable, list[int]] | None:
        aliases = self._job.aliases
        if not isinstance(access, LoadOrStore) or access.ordering or aliases.off & {"offsets", "indices"}:
            return None
        location = aliases.location(access)
        if location.size > CELL * MAX_CELLS:
            return None
        address, (object_, is_known) = location.address, aliases.object_of(location)
        whole = 1 << aliases.layout.index_bits(address.base.type)
        cells = {(address.offset + byte) % whole // CELL: None for byte in range(int(location.size))}
        return object_ if is_known else None, (address.base, frozenset(address.terms)), list(cells)
