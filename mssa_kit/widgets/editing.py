"""Every edit that Python or a click can make to the function on the workbench."""

from __future__ import annotations

import copy
import os
import textwrap
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import replace

from mssa_kit import ir
from mssa_kit.errors import KitError
from mssa_kit.ir import Block, Function, Instruction, Module
from mssa_kit.ir.printer import format_module
from mssa_kit.memssa import MemorySSA, memory_ssa
from mssa_kit.passes import ALL_RULES, results
from mssa_kit.reading import example, load, parse_module
from mssa_kit.rules import switched_off
from mssa_kit.steps import places
from mssa_kit.widgets import gestures
from mssa_kit.widgets.document import Document, Program, Revision

Source = Function | Module | str | os.PathLike[str]
Row = Instruction | str  # an instruction of `bench.function`, or text that `Function.find` knows
Place = Block | str


def _program(source: Source, name: str | None) -> Program:
    if isinstance(source, str) and "\n" not in source and "{" not in source:
        source = load(source) if source.lower().endswith(".ll") else example(source)
    if isinstance(source, os.PathLike):
        source = load(source)
    if isinstance(source, Function):
        name = name or source.name
        module = parse_module(_text_with(source))
    elif isinstance(source, Module):
        module = parse_module(format_module(source, predecessors=False))
    else:
        module = parse_module(textwrap.dedent(source).strip("\n") + "\n")
    return Program(module, None if name is None else module[name].name)


def _text_with(function: Function) -> str:
    """Its module as text, with this version of the function, and without LLVM's `; preds` comments."""
    module = copy.copy(function.module)
    module.globals = module.globals | {function.name: function}
    return format_module(module, predecessors=False)


def _tidy(recipe: str) -> str:
    return textwrap.dedent(recipe).strip("\n")


class Editing:
    """Every method that edits raises a `KitError` if the edit cannot be made or would break the IR."""

    def __init__(
        self, source: Source, function: str | None, defs: Iterable[str], off: Iterable[str], recipe: str
    ) -> None:
        program = _program(source, function)
        marked = [defs] if isinstance(defs, str) else defs
        self._document = Document(
            program, tuple(program.function[name].name for name in marked), _tidy(recipe)
        )
        self._off = switched_off(off, ALL_RULES)
        self._selected: str | None = None  # what the page should select after an edit

    def _changing(self) -> AbstractContextManager[None]:
        """Surrounds each edit."""
        raise NotImplementedError

    @property
    def _now(self) -> Revision:
        return self._document.now

    @property
    def function(self) -> Function:
        """A copy of the last valid function. Assign one to put it on the bench."""
        return self._now.program.function.copy()

    @function.setter
    def function(self, function: Function) -> None:
        with self._changing():
            self._document.push(Revision.of(_program(function, None), self._now.defs))

    @property
    def memory(self) -> MemorySSA:
        return memory_ssa(self.function)

    @property
    def text(self) -> str:
        """The editor's text. Assigning is like typing: broken text is kept, and `problem` says what is wrong."""
        return self._now.shown

    @text.setter
    def text(self, text: str) -> None:
        with self._changing():
            self._document.type(text)

    @property
    def recipe(self) -> str:
        """What to do with the function's SCoP, a step on each line. Assigning is like typing."""
        return self._now.recipe or ""

    @recipe.setter
    def recipe(self, text: str) -> None:
        with self._changing():
            self._document.push(replace(self._now, recipe=text))

    @property
    def problem(self) -> KitError | None:
        return self._now.problem

    @property
    def defs(self) -> list[str]:
        """The blocks that are marked as definitions."""
        return list(self._now.defs)

    def _row(self, row: Row) -> Instruction:
        function = self._now.program.function
        if isinstance(row, str):
            return function.find(row)
        if row.function is function:
            return row
        found = self._now.program.by_place.get(places(row.function)[row])
        if not isinstance(found, Instruction) or str(found) != str(row):
            raise KitError(f"`{row!r}` comes from an older state of the workbench; look it up again")
        return found

    def _block(self, block: Place) -> Block:
        return self._now.program.function[block.name if isinstance(block, Block) else block]

    def _edit(self, change: Callable[..., Block | Instruction | None], *parts: Block | Instruction) -> None:
        """Run `change` on the twins of `parts` in a copy of the function, and select what it returns."""
        place = places(self._now.program.function)

        def on_copy(twin: Function) -> None:
            twins = {spot: part for part, spot in places(twin).items()}
            result = change(*(twins[place[part]] for part in parts))
            twin.renumber(keep_gaps=True)
            self._selected = None if result is None else places(twin)[result]

        with self._changing():
            try:
                self._document.edit(on_copy)
            except KitError:
                self._selected = None
                raise

    def move(self, row: Row, to: Place | None = None, *, before: Row | None = None) -> None:
        """Move an instruction to the end of the block `to`, or above the instruction `before`."""
        if to is not None and before is None:
            before = self._block(to).terminator
        elif to is not None or before is None:
            raise KitError("say where to: give either a block, or `before=` an instruction")

        def change(moved: Instruction, anchor: Instruction) -> Instruction:
            ir.move(moved, anchor if moved.opcode == "phi" else gestures.ordinary_place(anchor))
            return moved

        self._edit(change, self._row(row), self._row(before))

    def delete(self, row: Row) -> None:
        self._edit(ir.erase, self._row(row))

    def replace_uses(self, row: Row, new: str) -> None:
        """Put the value `new`, such as "%x", wherever the row's result is used, and delete the row."""

        def change(old: Instruction) -> None:
            old.replace_all_uses_with(old.function.value(new))
            ir.erase(old)

        self._edit(change, self._row(row))

    def replace(self, row: Row, text: str) -> None:
        """Edit an instruction in place. As with typing, broken text stays in the editor."""
        self._rewrite(row, text, keep_row=False)

    def insert(self, text: str, before: Row) -> None:
        """Type new instructions above `before`."""
        self._rewrite(before, text, keep_row=True)

    def _rewrite(self, row: Row, text: str, keep_row: bool) -> None:
        with self._changing():
            self._document.rewrite(self._row(row), text, keep_row)
        if self.problem:
            raise self.problem

    def add(self, kind: str, to: Place | None = None, *, after: Row | None = None) -> None:
        """Add a "load", "store" or "call" at the end of the block `to`, or below the instruction `after`."""
        near = self._row(after) if after is not None else self._block(to or self._now.program.function.entry)
        self._edit(lambda twin: gestures.add_access(kind, twin), near)

    def retarget(self, block: Place, old: Place, new: Place) -> None:
        """Make the edge from `block` to `old` go to `new`. A phi in `new` gets `poison` for it."""
        self._edit(ir.retarget_edge, *map(self._block, (block, old, new)))

    def add_edge(self, block: Place, to: Place) -> None:
        self._edit(gestures.branch_also, self._block(block), self._block(to))

    def remove_edge(self, block: Place, to: Place) -> None:
        self._edit(ir.remove_edge, self._block(block), self._block(to))

    def split_edge(self, block: Place, to: Place) -> None:
        self._edit(ir.split_edge, self._block(block), self._block(to))

    def toggle_definition(self, block: Place) -> None:
        """Mark or unmark a block as one that assigns the variable of the "frontiers" view."""
        with self._changing():
            self._document.toggle_definition(self._block(block))

    def apply(self, passes: str) -> None:
        """Run passes such as "mem2reg" on the function, as one edit."""

        def change(entry: Block) -> None:
            list(results(entry.function, passes, off=self._off))

        self._edit(change, self._now.program.function.entry)

    def pick(self, function: str) -> None:
        """Show another function of the module."""
        with self._changing():
            self._document.pick(function)

    def undo(self) -> None:
        with self._changing():
            self._document.undo()

    def redo(self) -> None:
        with self._changing():
            self._document.redo()
