"""The two ways to carry scalars from one statement to another. One walk over the loops drives either."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from mssa_kit.ir import Alloca, Block, Load, Phi, Store, Value
from mssa_kit.ir.function import suffixed
from mssa_kit.ir.values import undef
from mssa_kit.polly.emitter import Emitter
from mssa_kit.polly.model import Array


class LoopBlocks(NamedTuple):
    before: Block  # it goes to the header; and straight to the exit too, if the loop may never run
    header: Block
    latch: Block
    may_be_skipped: bool


class Slots:
    """Polly's way: each cell is a stack slot, so control flow needs no thought. mem2reg makes the phis later."""

    def __init__(self, emitter: Emitter) -> None:
        self._emit = emitter
        self.slots: dict[Array, Alloca] = {}

    def _slot(self, cell: Array) -> Alloca:
        if cell not in self.slots:
            self.slots[cell] = Alloca(cell.type)
            self._emit.name(self.slots[cell], label(cell, ".phiops" if cell.kind == "PHI" else ".s2a"))
        return self.slots[cell]

    def read(self, cell: Array) -> Value:
        return self._emit.add(Load(cell.type, self._slot(cell), label(cell, ".reload")))

    def write(self, cell: Array, value: Value) -> None:
        self._emit.add(Store(value, self._slot(cell)))

    def open(self, title: str, is_loop: bool) -> None:
        """A slot is the same slot everywhere."""

    def close_branch(self) -> ScalarMap | None:
        return None

    def merge(self, arms: list[tuple[ScalarMap | None, Block]]) -> list[Phi]:
        return []

    def close_loop(self, loop: LoopBlocks) -> tuple[list[Phi], list[Phi]]:
        return [], []


@dataclass
class ScalarMap:
    """What each cell holds, as far as this loop or branch has changed it. For the rest, ask the parent."""

    title: str
    parent: ScalarMap | None = None
    is_loop: bool = False
    values: dict[Array, Value] = field(default_factory=dict)
    floating: dict[Array, Phi] = field(default_factory=dict)  # loop phis that stand in no block yet


class ScalarMaps:
    """The review's way: remember each cell's value, and make phis wherever two versions of it meet."""

    def __init__(self, emitter: Emitter, off: frozenset[str]) -> None:
        self._emit, self._off = emitter, off
        self.current = ScalarMap("the SCoP")

    def read(self, cell: Array) -> Value:
        return self.lookup(cell, self.current)

    def write(self, cell: Array, value: Value) -> None:
        self.current.values[cell] = value

    def open(self, title: str, is_loop: bool) -> None:
        self.current = ScalarMap(title, self.current, is_loop)

    def lookup(self, cell: Array, scope: ScalarMap | None, makes_phis: bool = True) -> Value:
        """A loop that has not written the cell yet may still do so further down. So guess that it needs a phi."""
        while scope is not None:
            if cell in scope.values:
                return scope.values[cell]
            if scope.is_loop and makes_phis and not self._skips_phi(cell, scope):
                phi = scope.floating[cell] = Phi(cell.type)
                self._emit.name(phi, label(cell, ".loop"))
                scope.values[cell] = phi
                return phi
            scope = scope.parent
        return undef(cell.type)

    def close_branch(self) -> ScalarMap | None:
        closed = self.current
        assert closed.parent is not None
        self.current = closed.parent
        return closed

    def merge(self, arms: list[tuple[ScalarMap | None, Block]]) -> list[Phi]:
        """At a join: a phi for each cell that the arms leave different. An arm with no map has changed nothing."""
        phis = []
        for cell in dict.fromkeys(cell for arm, _ in arms if arm for cell in arm.values):
            incoming = [
                (self.lookup(cell, arm or self.current, "merges" not in self._off), end) for arm, end in arms
            ]
            value = incoming[0][0]
            if any(other != value for other, _ in incoming):
                phis.append(value := Phi(cell.type, incoming, label(cell, ".merge")))
                self._emit.add(value, self._emit.block)
            self.current.values[cell] = value
        return phis

    def close_loop(self, loop: LoopBlocks) -> tuple[list[Phi], list[Phi]]:
        """Now we know what the body writes. Returns the phis that were placed, and those that were dropped."""
        body = self.close_branch()
        assert body is not None
        placed, dropped = [], {}
        for cell, phi in body.floating.items():
            start = self.lookup(cell, self.current, not self._off & {"merges", "enclosing"})
            if body.values[cell] is phi:
                dropped[phi] = start
                del body.values[cell]
            else:
                phi.add_incoming(start, loop.before)
                phi.add_incoming(body.values[cell], loop.latch)
                placed.append(self._emit.place(phi, loop.header))
        for phi, start in dropped.items():
            phi.replace_all_uses_with(start)
            body.values.update({cell: start for cell, value in body.values.items() if value is phi})
        skipped = ScalarMap("", None) if "zero-trip" in self._off else None
        return placed + self.merge([(body, loop.latch), *[(skipped, loop.before)] * loop.may_be_skipped]), [
            *dropped
        ]

    def _skips_phi(self, cell: Array, scope: ScalarMap) -> bool:
        return "mapped" in self._off and self.lookup(cell, scope.parent, makes_phis=False) != undef(cell.type)

    @property
    def stack(self) -> list[ScalarMap]:
        found = [self.current]
        while parent := found[-1].parent:
            found.append(parent)
        return found[::-1]


def label(cell: Array, suffix: str) -> str:
    return suffixed(getattr(cell.value, "name", ""), suffix) or "scalar" + suffix
