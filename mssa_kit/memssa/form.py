"""One function's MemorySSA: the accesses, and the ways to look at them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from mssa_kit.analysis.dominators import DominatorTree
from mssa_kit.display import Drawable, table
from mssa_kit.errors import KitError
from mssa_kit.ir import Block, Instruction, Local
from mssa_kit.ir.printer import format_function, predecessor_remarks
from mssa_kit.memssa.accesses import (
    LiveOnEntry,
    MemoryAccess,
    MemoryDef,
    MemoryPhi,
    MemoryUse,
    MemoryUseOrDef,
)
from mssa_kit.steps import Label

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd


class MemorySSA(Drawable):
    """It lies beside the IR and does not follow later edits. Iterating gives the accesses in text order."""

    def __init__(self, tree: DominatorTree) -> None:
        self.function = tree.function
        self.tree = tree
        self.live_on_entry = LiveOnEntry(tree.root)
        self.phis: dict[Block, MemoryPhi] = {}
        self.access_of: dict[Instruction, MemoryUseOrDef] = {}
        self._last_number = 0

    def next_number(self) -> int:
        self._last_number += 1
        return self._last_number

    def add(self, access: MemoryUseOrDef) -> None:
        self.access_of[access.instruction] = access

    def uses_and_defs(self, block: Block) -> list[MemoryUseOrDef]:
        return [self.access_of[instruction] for instruction in block if instruction in self.access_of]

    def __iter__(self) -> Iterator[MemoryAccess]:
        for block in self.function.blocks:
            if block in self.phis:
                yield self.phis[block]
            yield from self.uses_and_defs(block)

    def __getitem__(self, key: Instruction | str | int) -> MemoryAccess:
        """The access of an instruction (or of text that `Function.find` knows), or version number `key`."""
        if isinstance(key, int):
            for access in self:
                if access.number == key != 0:
                    return access
            raise KitError(f"there is no version {key}")
        if key == self.live_on_entry.name:
            return self.live_on_entry
        instruction = self.function.find(key) if isinstance(key, str) else key
        if instruction not in self.access_of:
            raise KitError(f"`{instruction!r}` has no access in this MemorySSA")
        return self.access_of[instruction]

    def verify(self) -> None:
        """Raise an `IRError` unless this is a correct MemorySSA of the function as it is now."""
        from mssa_kit.memssa.verifier import verify_memory_ssa

        verify_memory_ssa(self)

    def labels(self, place: Mapping[Block | Instruction, str]) -> dict[str, Label]:
        found = {}
        for access in self:
            kind = (
                "phi" if isinstance(access, MemoryPhi) else "def" if isinstance(access, MemoryDef) else "use"
            )
            found[access.place(place)] = Label(
                kind, repr(access), tuple(o.place(place) for o in access.operands)
            )
        return found

    def to_networkx(self) -> nx.MultiDiGraph[str]:
        """An edge from each access to each version that it names. Uses are called "use 1", "use 2", …"""
        import networkx as nx

        graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
        graph.add_node(self.live_on_entry.name, kind="LiveOnEntry", block=self.live_on_entry.block.name)
        for access, name in self._names().items():
            graph.add_node(
                name, kind=type(access).__name__, block=access.block.name, instruction=_line(access)
            )
            graph.add_edges_from((name, operand.name) for operand in access.operands)
        return graph

    def to_pandas(self) -> pd.DataFrame:
        names = self._names()
        rows = [
            (
                name,
                access.block.name,
                repr(access),
                _line(access),
                ", ".join(names[user] for user in access.users),
            )
            for access, name in names.items()
        ]
        return table(rows, "name", "block", "access", "instruction", "users")

    def _names(self) -> dict[MemoryAccess, str]:
        uses: dict[MemoryAccess, str] = {
            use: f"use {n}" for n, use in enumerate((a for a in self if isinstance(a, MemoryUse)), 1)
        }
        return {access: uses.get(access, access.name) for access in self}

    def __str__(self) -> str:
        """The function with its accesses as comments, as LLVM prints it."""
        remarks = predecessor_remarks(self.function)
        lines: dict[Local, list[str]] = {i: [f"; {access!r}"] for i, access in self.access_of.items()}
        lines.update((block, [f"; {phi!r}"]) for block, phi in self.phis.items())
        return format_function(self.function, lines, remarks)

    def __repr__(self) -> str:
        return f"<MemorySSA of {self.function.ref}>"


def _line(access: MemoryAccess) -> str:
    return repr(access.instruction) if isinstance(access, MemoryUseOrDef) else ""
