"""The walker as a kernel for the stepper: which access to start from, and with which walker."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from mssa_kit.analysis.alias import ALIAS_RULES
from mssa_kit.errors import KitError
from mssa_kit.ir import Function
from mssa_kit.memssa import MemoryAccess, memory_ssa
from mssa_kit.memssa.walker import BUDGET, Walker
from mssa_kit.steps import Trace
from mssa_kit.widgets.choices import accesses, chosen

MAX_BUDGET = 10_000


def settings(function: Function) -> dict[str, list[str] | str]:
    return {
        "access": list(accesses(function)),
        "walker": ["caching", "skip-self", "bold"],
        "budget": str(BUDGET),
    }


def walk(function: Function, settings: Mapping[str, str], off: Collection[str], trace: Trace) -> MemoryAccess:
    budget, row = settings["budget"].strip(), chosen(accesses(function), settings, "access")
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
