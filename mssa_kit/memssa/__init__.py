"""MemorySSA: SSA form for the one variable that stands for all of memory."""

from mssa_kit.memssa.accesses import (
    LiveOnEntry,
    MemoryAccess,
    MemoryDef,
    MemoryPhi,
    MemoryUse,
    MemoryUseOrDef,
)
from mssa_kit.memssa.construction import memory_ssa
from mssa_kit.memssa.form import MemorySSA

__all__ = [
    "LiveOnEntry",
    "MemoryAccess",
    "MemoryDef",
    "MemoryPhi",
    "MemorySSA",
    "MemoryUse",
    "MemoryUseOrDef",
    "memory_ssa",
]
