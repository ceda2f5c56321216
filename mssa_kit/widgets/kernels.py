"""The kernels that the stepper offers, and how a student's own is run beside one."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from mssa_kit.analysis.dominators import DominatorTree, dominator_sets, dominator_tree, post_dominator_tree
from mssa_kit.analysis.frontiers import dominance_frontiers
from mssa_kit.analysis.idf import idf_by_dj_graph, idf_by_worklist
from mssa_kit.analysis.loops import Loops, natural_loops
from mssa_kit.analysis.variables import PhiSets, phi_sets
from mssa_kit.errors import KitError
from mssa_kit.ir import Block, Function
from mssa_kit.memssa import memory_ssa
from mssa_kit.steps import Trace
from mssa_kit.transforms.mem2reg import mem2reg


@dataclass(frozen=True)
class Kernel:
    title: str
    view: str  # the one in which its steps are best seen
    run: Callable[..., object]  # its parameters are filled in by name: see `arguments_for`


KERNELS = {
    "dominator-sets": Kernel("Dominators, as sets", "dominators", dominator_sets),
    "dominators": Kernel("Dominator tree", "dominators", dominator_tree),
    "post-dominators": Kernel("Post-dominator tree", "post-dominators", post_dominator_tree),
    "loops": Kernel("Natural loops", "loops", natural_loops),
    "frontiers": Kernel("Dominance frontiers", "frontiers", dominance_frontiers),
    "idf-worklist": Kernel("IDF, by worklist", "frontiers", idf_by_worklist),
    "idf-dj": Kernel("IDF, on the DJ-graph", "frontiers", idf_by_dj_graph),
    "phi-sets": Kernel("Minimal to pruned phis", "cfg", phi_sets),
    "mem2reg": Kernel("mem2reg", "cfg", mem2reg),
    "memoryssa": Kernel("Building MemorySSA", "memory", memory_ssa),
}


def kernel_named(name: str) -> Kernel:
    if name not in KERNELS:
        raise KitError(f"there is no kernel {name!r}; there are {', '.join(KERNELS)}")
    return KERNELS[name]


def arguments_for(run: Callable[..., object], trace: Trace, defs: Iterable[str]) -> dict[str, Any]:
    """A kernel gets those of these inputs that it names as parameters."""
    function = trace.function
    inputs: dict[str, Callable[[], object]] = {
        "function": lambda: function,
        "tree": lambda: dominator_tree(function),
        "frontiers": lambda: dominance_frontiers(function),
        "defs": lambda: [function[name] for name in defs],
        "trace": lambda: trace,
    }
    parameters = inspect.signature(run).parameters
    for name, parameter in parameters.items():
        if name not in inputs and parameter.default is parameter.empty:
            raise KitError(
                f"a kernel's parameters are chosen from {', '.join(inputs)}; there is no input `{name}`"
            )
    return {name: make() for name, make in inputs.items() if name in parameters}


def comparable(result: object, function: Function) -> object:
    """A result with names for blocks and sets for lists, so that any reasonable form of an answer compares."""
    match result:
        case None:
            return str(function)  # a pass answers by what it leaves behind
        case DominatorTree():
            result = result.idom
        case Loops():
            result = {loop.header: loop.blocks for loop in result}
        case PhiSets():
            result = {name: choices.pruned for name, choices in result.items()}
    if isinstance(result, Mapping):
        return {_name(key): _members(value) for key, value in result.items() if value is not None}
    return _members(result)


def _members(value: object) -> object:
    if isinstance(value, Iterable) and not isinstance(value, str | Block):
        return frozenset(map(_name, value))
    return _name(value)


def _name(value: object) -> str:
    return value.name if isinstance(value, Block) else str(value).removeprefix("%")


def difference(yours: object, expected: object) -> str | None:
    """The first way in which two `comparable` results differ."""
    if yours == expected:
        return None
    if isinstance(yours, dict) and isinstance(expected, dict):
        key = next(key for key in [*expected, *sorted(yours)] if yours.get(key) != expected.get(key))
        return f"For {key}: {difference(yours.get(key), expected.get(key))}"
    if isinstance(yours, frozenset) and isinstance(expected, frozenset):
        missing, extra = (", ".join(sorted(part)) for part in (expected - yours, yours - expected))
        return " ".join(
            filter(None, [missing and f"Yours lacks {missing}.", extra and f"Yours should not have {extra}."])
        )
    if isinstance(yours, str) and yours.startswith("define "):
        return (
            "Yours leaves different code."
            if str(expected).startswith("define ")
            else "Yours returned nothing."
        )
    return f"Yours gives {_spelled(yours)}, but the reference gives {_spelled(expected)}."


def _spelled(value: object) -> str:
    if isinstance(value, frozenset):
        return "{" + ", ".join(sorted(value)) + "}"
    return "a dict" if isinstance(value, dict) else "nothing" if value is None else str(value)[:80]
