"""Which cached clobbers an edit can spoil.

A cache says "nothing between here and that version matters". No list leads from a def to the walks that
passed it, so the only way to find them is to look at everything below the def.
"""

from __future__ import annotations

from collections.abc import Sequence

from mssa_kit.memssa.accesses import MemoryAccess, MemoryPhi, MemoryUseOrDef
from mssa_kit.memssa.construction import never_clobbered
from mssa_kit.memssa.form import MemorySSA


def downstream(starts: Sequence[MemoryAccess]) -> dict[MemoryAccess, None]:
    """These accesses, and every one from which a walk could come to them."""
    found, pending = dict.fromkeys(starts), list(starts)
    while pending:
        for user, _ in pending.pop().uses:
            if user not in found:
                found[user] = None
                pending.append(user)
    return found


def cached_above(changed: Sequence[MemoryUseOrDef], memory: MemorySSA) -> list[MemoryUseOrDef]:
    """The accesses whose cached clobber dominates a changed def. A walk that passed the def must be among them."""
    above: dict[MemoryAccess, None] = {}
    for access in changed:
        version = access.defining
        while version not in above:
            above[version] = None
            version = version if version is memory.live_on_entry else memory.above(version)
    return [access for version in above for access in version.cached_by if not never_clobbered(access)]


def may_have_stopped_at(write: MemoryAccess, cached: MemoryAccess, below: dict[MemoryAccess, None]) -> bool:
    """A walk that is stopped on one path answers with a phi, and does not say which def it was."""
    return cached is write or (isinstance(cached, MemoryPhi) and cached in below)
