"""The passes by name, spelled as `opt` spells them. The command line, the widgets and Python all use these."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from mssa_kit.analysis.dominators import dominator_tree
from mssa_kit.analysis.frontiers import dominance_frontiers
from mssa_kit.analysis.verifier import verify
from mssa_kit.errors import KitError
from mssa_kit.ir import Function, Module
from mssa_kit.ir.parser.cursor import suggestion
from mssa_kit.memssa import MemorySSA, memory_ssa
from mssa_kit.transforms.mem2reg import mem2reg


class Subject:
    """A function on its way through a pipeline, with the MemorySSA that its passes share."""

    def __init__(self, function: Function) -> None:
        self.function = function

    @cached_property
    def memory(self) -> MemorySSA:
        return memory_ssa(self.function)

    def drop_memory(self) -> None:
        vars(self).pop("memory", None)


@dataclass(frozen=True)
class Pass:
    summary: str
    run: Callable[[Subject], str | None]  # a printer returns its text
    transforms: bool = False


def _mem2reg(subject: Subject) -> None:
    mem2reg(subject.function)
    subject.drop_memory()


def _printer(title: str, result: Callable[[Subject], object]) -> Callable[[Subject], str]:
    return lambda subject: (
        f"{title} for function: {subject.function.name}\n{str(result(subject)).rstrip(chr(10))}\n"
    )


PASSES = {
    "verify": Pass("check the IR", lambda subject: verify(subject.function)),
    "verify<memoryssa>": Pass("check MemorySSA against the IR", lambda subject: subject.memory.verify()),
    "print<domtree>": Pass(
        "the dominator tree", _printer("DominatorTree", lambda s: dominator_tree(s.function))
    ),
    "print<domfrontier>": Pass(
        "the dominance frontiers", _printer("DominanceFrontier", lambda s: dominance_frontiers(s.function))
    ),
    "print<memoryssa><no-ensure-optimized-uses>": Pass(
        "MemorySSA as it is built", _printer("MemorySSA", lambda subject: subject.memory)
    ),
    "mem2reg": Pass("promote stack slots to SSA values", _mem2reg, transforms=True),
}


def parse_pipeline(pipeline: str) -> list[Pass]:
    wrapped = re.fullmatch(r"\s*function\((.*)\)\s*", pipeline)
    names = [name.strip() for name in (wrapped[1] if wrapped else pipeline).split(",") if name.strip()]
    for name in names:
        if name not in PASSES:
            hint = suggestion(name, PASSES) or "."
            raise KitError(f"there is no pass `{name}`{hint} The passes are: {', '.join(PASSES)}")
    return [PASSES[name] for name in names]


def run_passes(target: Function | Module, pipeline: str, *, obey_optnone: bool = False) -> str:
    """Run passes such as "mem2reg,print<domtree>" in place, and return what they print."""
    passes, printed = parse_pipeline(pipeline), []
    for function in target.functions if isinstance(target, Module) else [target]:
        subject = Subject(function)
        for each in passes:
            if each.transforms and obey_optnone and is_optnone(function):
                continue
            printed.append(each.run(subject) or "")
            if each.transforms:
                function.renumber()
    return "".join(printed)


def is_optnone(function: Function) -> bool:
    """Clang marks functions so at -O0, and `opt` then leaves them as they are."""
    return "optnone" in function.module.expand(function.attributes)
