"""The text on the workbench, the last valid function that it held, and the history of both."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from mssa_kit.errors import IRError, KitError
from mssa_kit.ir import Block, Function, Global, Instruction, Local, Module
from mssa_kit.ir.parser import read_module
from mssa_kit.ir.printer import format_function
from mssa_kit.ir.source import Source
from mssa_kit.memssa import MemorySSA, memory_ssa
from mssa_kit.reading import parse_module
from mssa_kit.steps import places
from mssa_kit.widgets.kept import Kept

WHOLE_MODULE_LINES = 300  # the editor shows only the chosen function of a longer module
MAX_HISTORY = 1000
_STARTS_A_MODULE = re.compile(r"^\s*(source_filename|target (triple|datalayout))\s*=", re.M)
_GENERATED_COMMENT = re.compile(r";\s*(preds =|No predecessors!|(\d+ = )?Memory(Def|Use|Phi)\()")


class Program:
    """Valid text, and the function in it that is on show. It never changes."""

    def __init__(self, module: Module, name: str | None) -> None:
        if not module.functions:
            raise IRError("there is no function here yet; write `define void @f() {`, a body, and `}`")
        self.module = module
        self.function = next((f for f in module if f.name == name), module.functions[0])
        assert self.function.source is not None
        self.source: Source = self.function.source
        self.text = self.source.text

    @cached_property
    def memory(self) -> MemorySSA:
        return memory_ssa(self.function)

    @cached_property
    def by_place(self) -> dict[str, Block | Instruction]:
        return {place: part for part, place in places(self.function).items()}

    @cached_property
    def around(self) -> tuple[str, str]:
        """The text before the function, and the text after it."""
        first, last = self.function.span
        return self.text[: self.source.span(first)[0]], self.text[self.source.span(last)[1] :]

    def with_function(self, code: str) -> str:
        return self.around[0] + code.rstrip("\n") + self.around[1]

    def comments(self, twin: Function) -> tuple[dict[Local, list[str]], dict[Local, str]]:
        """The user's comments, tied to the parts of `twin`, so that they travel with what they describe."""
        lines: dict[Local, list[str]] = {}
        remarks: dict[Local, str] = {}
        parts = sorted(places(twin), key=lambda part: part.position)
        starts = [
            (None, self.function.span[0]),
            *((part, part.position) for part in parts),
            (None, self.function.span[1]),
        ]
        for (above, begin), (below, end) in pairwise(starts):
            gaps = (self.text[self.source.span(t)[1] : self.source.span(t + 1)[0]] for t in range(begin, end))
            for gap in (gap for gap in gaps if ";" in gap):
                for index, line in enumerate(gap.split("\n")):
                    comment = line.strip()
                    if not comment.startswith(";") or _GENERATED_COMMENT.match(comment):
                        continue
                    if above is not None and (index == 0 or below is None):
                        remarks[above] = f"{remarks.get(above, '')} {comment}".lstrip()
                    elif below is not None:
                        lines.setdefault(below, []).append("  " + comment)
        return lines, remarks


@dataclass(frozen=True)
class Revision:
    """`before + shown + after` is the module; the editor holds `shown`. If that is broken, `program` is older."""

    before: str
    shown: str
    after: str
    program: Program
    problem: KitError | None = None
    defs: tuple[str, ...] = ()
    kept: Kept | None = None  # from the time that somebody first looked at it
    recipe: str | None = None  # None, in a new revision, stands for that of the one before

    @classmethod
    def of(cls, program: Program, defs: tuple[str, ...] = ()) -> Revision:
        before = after = ""
        if len(program.module.functions) > 1 and program.text.count("\n") > WHOLE_MODULE_LINES:
            before, after = program.around
        shown = program.text[len(before) : len(program.text) - len(after)]
        return cls(before, shown, after, program, None, _surviving(defs, program))


def _surviving(defs: tuple[str, ...], program: Program) -> tuple[str, ...]:
    return tuple(block.name for block in program.function.blocks if block.name in defs)


class Document:
    def __init__(self, program: Program, defs: tuple[str, ...] = (), recipe: str = "") -> None:
        self.first = replace(Revision.of(program, defs), recipe=recipe)
        self._history = [self.first]
        self._index = 0

    @property
    def now(self) -> Revision:
        return self._history[self._index]

    @property
    def can_undo(self) -> bool:
        return self._index > 0

    @property
    def can_redo(self) -> bool:
        return self._index + 1 < len(self._history)

    def undo(self) -> None:
        self._index -= self.can_undo

    def redo(self) -> None:
        self._index += self.can_redo

    def push(self, revision: Revision) -> None:
        kept, function = self.now.kept, revision.program.function
        if (
            kept
            and not revision.kept
            and revision is not self.first
            and function.name == kept.memory.function.name
        ):
            revision = replace(revision, kept=kept.after_edit(function))
        if revision.recipe is None:
            revision = replace(revision, recipe=self.now.recipe)
        if revision != self.now:
            self._history = [*self._history[: self._index + 1], revision][-MAX_HISTORY:]
            self._index = len(self._history) - 1

    def kept(self, off: Iterable[str]) -> Kept:
        now = self.now
        kept = now.kept or Kept.built(now.program.function, off)
        self._history[self._index] = replace(now, kept=kept)
        if now is self.first:
            self.first = self.now
        return kept

    def type(self, text: str) -> None:
        """Take the editor's text. It is kept even if it is broken."""
        now, text = self.now, Source(text).text
        if text == now.shown:
            return
        before, after = ("", "") if _STARTS_A_MODULE.search(text) else (now.before, now.after)
        try:
            module = parse_module(before + text + after)
            typed = [f.name for f in module if f.source and f.source.span(f.span[0])[0] >= len(before)]
            name = now.program.function.name
            program = Program(module, name if name in typed or not typed else typed[0])
        except KitError as problem:
            self.push(Revision(before, text, after, now.program, problem, now.defs))
        else:
            kept = Revision(before, text, after, program, None, _surviving(now.defs, program))
            self.push(kept if before or after else Revision.of(program, now.defs))

    def edit(self, change: Callable[[Function], None]) -> None:
        """Let `change` work on a copy of the function. Globals that it invents get declared.

        If the result is not valid IR, raise and leave everything as it was.
        """
        program = self.now.program
        twin = program.function.copy()
        lines, remarks = program.comments(twin)
        change(twin)
        mentioned = (operand for instruction in twin.instructions() for operand in instruction.operands)
        needed = "".join(
            f"{str(o).strip()}\n"
            for o in mentioned
            if isinstance(o, Global) and o.name not in program.module.globals
        )
        text = program.with_function(format_function(twin, lines, remarks))
        # Beside bare functions, one declaration would make all the missing ones errors.
        if needed and not program.module.notes:
            text = f"{text.rstrip()}\n\n{needed}"
        self.push(Revision.of(Program(parse_module(text), twin.name), self.now.defs))

    def rewrite(self, row: Instruction, text: str, keep_row: bool) -> None:
        """Put typed text in place of `row`, or above it."""
        program, source = self.now.program, self.now.program.source
        later = [part.position for part in places(program.function) if part.position > row.position]
        start, end = (
            source.span(row.position)[0],
            source.span(min(later, default=program.function.span[1]) - 1)[1],
        )
        whole = (
            program.text[:start]
            + text.strip()
            + ("\n  " + program.text[start:] if keep_row else program.text[end:])
        )
        if self.now.problem:
            self.push(Revision.of(program, self.now.defs))
        self.type(whole[len(self.now.before) : len(whole) - len(self.now.after)])

    def pick(self, name: str) -> None:
        function = self.now.program.module[name]
        if not function.blocks:
            raise KitError(f"{function.ref} is only declared: it has no body")
        self.push(Revision.of(Program(self.now.program.module, function.name)))

    def toggle_definition(self, block: Block) -> None:
        self.push(
            replace(self.now, defs=_surviving(tuple({*self.now.defs} ^ {block.name}), self.now.program))
        )

    def midway(self, code: str) -> Function:
        """The function as a pass has it halfway through its work, when it need not be valid."""
        program = self.now.program
        return read_module(program.with_function(code))[program.function.name]
