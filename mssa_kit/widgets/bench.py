"""The workbench without its page: what is on it, and every edit that Python or a click can make."""

from __future__ import annotations

import copy
import math
import os
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Self

from mssa_kit import ir
from mssa_kit.draw.layout import Remembered
from mssa_kit.draw.picture import Picture, side_by_side
from mssa_kit.draw.views import Scene, view_named
from mssa_kit.errors import KitError
from mssa_kit.execution.verdict import Verdict
from mssa_kit.ir import Block, Function, Instruction, Module
from mssa_kit.ir.printer import format_module
from mssa_kit.memssa import MemorySSA, memory_ssa
from mssa_kit.passes import run_passes
from mssa_kit.reading import example, load, parse_module
from mssa_kit.steps import Step, places
from mssa_kit.widgets import gestures
from mssa_kit.widgets.changes import Changes, changes
from mssa_kit.widgets.document import Document, Program, Revision
from mssa_kit.widgets.executions import Execution, Replay
from mssa_kit.widgets.judge import Judge
from mssa_kit.widgets.kernels import kernel_named
from mssa_kit.widgets.stepper import KernelStepper, Run, Stepper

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


class Bench:
    """Every method that edits raises a `KitError` if the edit cannot be made or would break the IR."""

    def __init__(
        self,
        source: Source = "diamond",
        function: str | None = None,
        *,
        view: str = "memory",
        defs: Iterable[str] = (),
    ) -> None:
        program = _program(source, function)
        marked = [defs] if isinstance(defs, str) else defs
        self._document = Document(program, tuple(program.function[name].name for name in marked))
        view_named(view)
        self._view = view
        self._remembered: Remembered = {}
        self._stepper: Stepper | None = None
        self._panels: dict[str, Callable[[Function], object]] = {}
        self._changes = Changes()
        self._judge = Judge(program)
        self._selected: str | None = None  # what the page should select after an edit

    def _refresh(self) -> None:
        """Called after each change. The widget redraws here."""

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
    def problem(self) -> KitError | None:
        return self._now.problem

    @property
    def changes(self) -> list[str]:
        """What the last edit changed."""
        return list(self._changes.sentences)

    @property
    def defs(self) -> list[str]:
        """The blocks that are marked as definitions."""
        return list(self._now.defs)

    @property
    def view(self) -> str:
        return self._view

    @view.setter
    def view(self, name: str) -> None:
        view_named(name)
        self._view = name
        self._refresh()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        old = self._now
        yield
        self._changes = changes(old, self._now, about_memory=self._view.startswith("memory"))
        if old.program is not self._now.program or old.defs != self._now.defs:
            self._program_changed()
        self._refresh()

    def _program_changed(self) -> None:
        self._judge.consider(self._now.program)
        if isinstance(self._stepper, Replay):
            self._stepper = None
        if self._stepper is not None:
            self._stepper.rerun(self._now.program.function, self._now.defs)
            self._leave_room_for_steps()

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
            run_passes(entry.function, passes)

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

    def reset(self) -> None:
        """Back to the start. This can be undone too."""
        self._remembered.clear()
        self._judge.start_from(self._document.first.program)
        with self._changing():
            self._document.push(self._document.first)

    def step_through(
        self, kernel: str | None, yours: Callable[..., object] | None = None, at: int = 0
    ) -> Self:
        """Open the stepper on a kernel, or close it with None. `yours` is shown beside the reference."""
        return self._open(None if kernel is None else KernelStepper(kernel_named(kernel), yours), at)

    def run(self, inputs: Mapping[str, object] | None = None, at: int = 0) -> Self:
        """Step through a run, on inputs such as {"%p": "A", "%q": "A+4", "[A]": 7}. The rest are made up."""
        arguments = [argument.ref for argument in self._now.program.function.arguments]
        for name in inputs or {}:
            if (
                not name.startswith(("[", "result of ", "ending of "))
                and "%" + name.removeprefix("%") not in arguments
            ):
                raise KitError(f"there is no argument {name}; there are {', '.join(arguments) or 'none'}")
        return self._open(Execution(inputs or {}), at)

    @property
    def verdict(self) -> Verdict:
        """Does the function still behave as it did at the start?"""
        verdict = self._judge.think(math.inf)
        assert verdict is not None
        return verdict

    def replay(self) -> Self:
        """Step through the counterexample, on both versions side by side."""
        if self.verdict.counterexample is None:
            raise KitError(f"there is no counterexample to replay: {self.verdict}")
        return self._open(Replay(self.verdict.counterexample), -1)

    def start_here(self) -> None:
        """Judge later edits against the function as it is now."""
        self._judge.start_from(self._now.program)
        self._program_changed()
        self._refresh()

    def _open(self, stepper: Stepper | None, at: int) -> Self:
        if stepper is not None:
            stepper.rerun(self._now.program.function, self._now.defs)
            if isinstance(stepper, Execution) and stepper.problem:
                raise stepper.problem
            stepper.go_to(at)
            self._view = stepper.view
        self._stepper = stepper
        self._remembered.clear()
        self._leave_room_for_steps()
        self._refresh()
        return self

    def go_to_step(self, index: int) -> None:
        """Steps count from 0; -1 is the last."""
        if self._stepper is None:
            raise KitError("no kernel is being stepped; call `step_through` first")
        self._stepper.go_to(index)
        self._refresh()

    @property
    def steps(self) -> list[Step]:
        """The steps of the reference kernel that is open."""
        return list(self._stepper.runs[0].steps) if self._stepper else []

    def add_panel(self, title: str, show: Callable[[Function], object]) -> Self:
        """Show `show(function)` below the graph, afresh after every edit: a table, a picture or text."""
        self._panels[title] = show
        self._refresh()
        return self

    def _leave_room_for_steps(self) -> None:
        """Lay out the fullest steps first, so that the blocks stay put while stepping."""
        for run in self._stepper.runs if self._stepper else ():
            fullest = max(
                run.steps,
                key=lambda step: sum(len(t) for notes in step.notes.values() for t in notes.values()),
            )
            for step in (fullest, run.steps[-1]):
                try:
                    self._draw(step, run)
                except KitError:
                    return  # too large; the next redraw says so

    def _draw(self, step: Step | None, run: Run | None = None) -> Picture:
        program = self._now.program
        scene = Scene(program.function, step, self._now.defs, program.memory, self._remembered, editable=True)
        if step is not None and step.code is not None:
            scene = replace(scene, function=self._document.midway(step.code), memory=None)
        if run is not None and run.function is not None:
            scene = Scene(run.function, step, remembered=run.remembered)
        scene.single = self._stepper is not None and len(self._stepper.runs) > 1
        return view_named(self._view).draw(scene)

    def picture(self) -> Picture:
        """What the canvas shows now."""
        if self._stepper is None:
            return self._draw(None)
        pictures = [(run.title, self._draw(run.step(self._stepper.index), run)) for run in self._stepper.runs]
        return side_by_side(pictures) if len(pictures) > 1 else pictures[0][1]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the canvas to a .svg, .png or .pdf file."""
        self.picture().save(path)

    def __repr__(self) -> str:
        return f"<Workbench: {self._now.program.function.ref}>"
