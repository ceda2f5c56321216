"""When one instruction stands in for two, it may promise only what both did."""

from __future__ import annotations

from mssa_kit.ir import Instruction, LoadOrStore, Module

_FAST = ("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn")


def keep_shared_metadata(kept: Instruction, other: Instruction, module: Module) -> None:
    """The source line is no promise, so `kept` keeps its own."""
    kept.metadata = {
        kind: node
        for kind, node in kept.metadata.items()
        if kind == "!dbg" or _content(node, module) == _content(other.metadata.get(kind, ""), module)
    }


def keep_shared_promises(kept: Instruction, other: Instruction, module: Module) -> None:
    keep_shared_metadata(kept, other, module)
    if kept.flags != other.flags:
        mine, theirs = (_spelled_out(instruction.flags) for instruction in (kept, other))
        kept.flags = tuple(flag for flag in mine if flag in theirs)
    if isinstance(kept, LoadOrStore) and isinstance(other, LoadOrStore) and kept.align != other.align:
        natural = module.layout.alignment(kept.accessed_type)
        kept.align = min(kept.align or natural, other.align or natural)


def _spelled_out(flags: tuple[str, ...]) -> tuple[str, ...]:
    return _FAST if "fast" in flags else flags


def _content(node: str, module: Module) -> str:
    text = module.metadata.get(node, node)
    return node if text.startswith("distinct") else text
