"""The walker as a kernel for the stepper: which access to start from, and with which walker."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping

from mssa_kit.analysis.alias import ALIAS_RULES
from mssa_kit.errors import KitError
from mssa_kit.ir import Function, Instruction
from mssa_kit.memssa import MemoryAccess, MemoryUse, memory_ssa
from mssa_kit.memssa.classify import classify
from mssa_kit.memssa.walker import BUDGET, Walker
from mssa_kit.steps import Trace

MAX_BUDGET = 10_000


def _labelled(function: Function) -> dict[str, Instruction]:
    """Uses first, and the last of them first: its walk tends to be the longest."""
    rows = [(each, kind) for each in function.instructions() if (kind := classify(each))]
    ordered = [each for each, kind in reversed(rows) if kind is MemoryUse]
    ordered += [each for each, kind in rows if kind is not MemoryUse]
    found: dict[str, Instruction] = {}
    repeats: Counter[str] = Counter()
    for each in ordered:
        text = repr(each)
        repeats[text] += 1
        found[text if repeats[text] == 1 else f"{text} ({repeats[text]})"] = each
    return found


def label_of(row: Instruction) -> str:
    for label, each in _labelled(row.function).items():
        if each is row:
            return label
    raise KitError(f"`{row!r}` touches no memory, so it has no clobber")


def chosen(function: Function, label: str) -> Instruction:
    rows = _labelled(function)
    if not rows:
        raise KitError("Nothing here touches memory, so there is nothing to walk from")
    return rows.get(label) or next(iter(rows.values()))


def settings(function: Function) -> dict[str, list[str] | str]:
    return {
        "access": list(_labelled(function)),
        "walker": ["caching", "skip-self", "bold"],
        "budget": str(BUDGET),
    }


def walk(function: Function, settings: Mapping[str, str], off: Collection[str], trace: Trace) -> MemoryAccess:
    budget, row = settings["budget"].strip(), chosen(function, settings.get("access", ""))
    if not budget.isdecimal() or len(budget) > 9 or int(budget) > MAX_BUDGET:
        raise KitError(f"The budget must be a whole number, at most {MAX_BUDGET:,}")
    walker = Walker(
        memory_ssa(function), ALIAS_RULES.keys() & off, int(budget), bold=settings["walker"] == "bold"
    )
    walker.memory.use_or_def(row).reset_optimized()
    if settings["walker"] == "skip-self":
        return walker.clobber_skipping_self(row, trace)
    clobber = walker.clobber(row, trace)
    trace(
        f"The answer, {clobber.name}, goes into the cache. Asking again costs nothing.",
        row,
        memory=walker.memory,
    )
    return clobber
