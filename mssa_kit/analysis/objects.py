"""Objects that can be told from all others, their sizes, and whether their addresses escape."""

from __future__ import annotations

import re

from mssa_kit.analysis.addresses import is_scalable
from mssa_kit.analysis.effects import ModRef, call_effects, has_attribute
from mssa_kit.analysis.intrinsics import family
from mssa_kit.analysis.pointers import argument_attributes, derived_from
from mssa_kit.ir import (
    Alloca,
    Argument,
    Call,
    ConstantInt,
    Function,
    GlobalVariable,
    Instruction,
    Local,
    Value,
    types,
)
from mssa_kit.ir.layout import DataLayout, round_up

MAX_USES = 100  # LLVM's limit: an address with more is taken to escape
_PASS_IT_ON = ("getelementptr", "bitcast", "addrspacecast", "phi", "select")
_KEEP_NOTHING = ("memcpy", "memmove", "memset", "lifetime", "invariant.start", "invariant.end")


def is_noalias(value: Value) -> bool:
    """Promised: while the function runs, what is written through it is reached through no other pointer."""
    if isinstance(value, Call):
        return "noalias" in value.prefix or (
            isinstance(value.callee, Function) and "noalias" in value.callee.linkage
        )
    return isinstance(value, Argument) and "noalias" in value.attributes


def is_on_the_stack(value: Value) -> bool:
    """It is gone when the function ends."""
    if isinstance(value, Argument):
        return any(attribute.startswith("byval") for attribute in value.attributes)
    return isinstance(value, Alloca)


def is_global_object(value: Value) -> bool:
    return isinstance(value, Function) or (
        isinstance(value, GlobalVariable) and value.kind in ("global", "constant")
    )


def object_size(value: Value, layout: DataLayout) -> int | None:
    """With the padding that its alignment gives it, which a widened load may read."""
    if isinstance(value, Alloca) and not is_scalable(value.allocated_type):
        count = value.operands[0] if value.operands else ConstantInt(types.I32, 1)
        if isinstance(count, ConstantInt) and count.value >= 0:
            return round_up(layout.stride(value.allocated_type) * count.value, value.align or 1)
    if isinstance(value, GlobalVariable) and is_global_object(value):
        if value.initializer is None or value.is_interposable or is_scalable(value.value_type):
            return None  # the linker may bring a larger one
        align = re.search(r", align (\d+)", value.suffix)
        return round_up(layout.stride(value.value_type), int(align[1]) if align else 1)
    return None


def comes_from_outside(pointer: Value) -> bool:
    """Can it point into a local object only if that object's address has escaped?"""
    if isinstance(pointer, Call):
        handed_back = (
            "ret:" in argument_attributes(pointer, n).get("captures", "")
            for n in range(len(pointer.arguments))
        )
        return derived_from(pointer) is None and not any(handed_back)
    return getattr(pointer, "opcode", "") in ("load", "inttoptr", "extractvalue", "extractelement")


def first_escape(start: Local, by_returning: bool = False) -> Instruction | None:
    """An instruction, anywhere in the function, that may leave a copy of this address where others can find it."""
    derived, budget = [start], MAX_USES
    for pointer in derived:
        for user, index in pointer.uses:
            budget -= 1
            if budget < 0 or (_lets_it_escape(user, index) and (by_returning or user.opcode != "ret")):
                return user
            if _passes_it_on(user, index) and user not in derived:
                derived.append(user)
    return None


def _passes_it_on(user: Instruction, index: int) -> bool:
    if isinstance(user, Call) and index < len(user.arguments):
        return derived_from(user) is user.operands[index] or "ret:" in argument_attributes(user, index).get(
            "captures", ""
        )
    return user.opcode in _PASS_IT_ON


def _lets_it_escape(user: Instruction, index: int) -> bool:
    if isinstance(user, Call):
        return index < len(user.operands) - 1 and _call_may_keep(user, index)
    if user.opcode in ("load", "store"):
        # A device sees the address of a volatile access.
        return getattr(user, "volatile", False) or index < len(user.operands) - 1
    if user.opcode in ("atomicrmw", "cmpxchg"):
        return index > 0 or "volatile" in str(user)
    return user.opcode not in (*_PASS_IT_ON, "icmp", "va_arg")


def _call_may_keep(call: Call, index: int) -> bool:
    if index >= len(call.arguments):
        return True  # an operand bundle
    attributes = argument_attributes(call, index)
    if "nocapture" in attributes or "byval" in attributes or family(call.callee_name) in _KEEP_NOTHING:
        return False
    if "captures" in attributes:
        return "provenance" in attributes["captures"].partition("ret:")[0]
    has_no_way_out = (
        call.type is types.VOID and has_attribute(call, "nounwind") and has_attribute(call, "willreturn")
    )
    return not (has_no_way_out and ModRef.MOD not in call_effects(call).overall)
