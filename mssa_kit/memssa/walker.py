"""The walker: from an access, up through the versions, to the nearest one that may have written its bytes.

The result, the *clobber*, dominates the access, and nothing on any path between the two writes those bytes.
It is a MemoryDef, liveOnEntry, or a MemoryPhi whose paths could not all be cleared.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from mssa_kit.analysis.alias import Alias
from mssa_kit.analysis.effects import ModRef
from mssa_kit.analysis.modref import Effect, ModRefAnalysis
from mssa_kit.errors import KitError
from mssa_kit.ir import Instruction, Load, LoadOrStore
from mssa_kit.memssa.accesses import MemoryAccess, MemoryDef, MemoryPhi, MemoryUse
from mssa_kit.memssa.construction import never_clobbered
from mssa_kit.memssa.form import Key, MemorySSA
from mssa_kit.memssa.queries import Query, blurred, translated
from mssa_kit.steps import Trace

BUDGET = 100  # defs looked at in one walk, as in LLVM
_PATH_STEPS_PER_DEF = 10  # phis cost no alias query, but there must be an end to them too
State = tuple[MemoryAccess, Query]


class Walker:
    """`off` names alias rules to do without. After `budget` defs a walk stops where it is, which is always safe.

    At every phi, LLVM blurs an address that a loop could change. A `bold` walker allows only for real loops.
    """

    def __init__(
        self, memory: MemorySSA, off: Iterable[str] = (), budget: int = BUDGET, bold: bool = False
    ) -> None:
        self.bold = bold
        self.memory = memory
        self.aliases = ModRefAnalysis(memory.tree.graph, off)
        self.budget = budget
        self.asked = 0  # alias questions so far
        self._trace: Trace | None = None
        self._skipped: MemoryAccess | None = None
        self._limit = 0
        self._answers: dict[Instruction, str] = {}

    def clobber(self, access: Key, trace: Trace | None = None) -> MemoryAccess:
        """The caching walker: it trusts an answer that is stored, and stores the one that it finds."""
        access = self.memory.use_or_def(access)
        if access.optimized is None:
            access.set_optimized(self.fresh_clobber(access, trace))
        elif trace:
            trace(
                f"The answer is cached: {access.optimized.name}. Nothing is walked.",
                [access, access.optimized],
                memory=self.memory,
            )
        assert access.optimized is not None
        return access.optimized

    def fresh_clobber(self, access: Key, trace: Trace | None = None) -> MemoryAccess:
        """A walk that neither reads the cache nor fills it."""
        access = self.memory.use_or_def(access)
        if "constant" not in self.aliases.off and (reason := never_clobbered(access)):
            if trace:
                trace(
                    f"No write can matter, since {reason}: the answer is liveOnEntry.",
                    access,
                    memory=self.memory,
                )
            return self.memory.live_on_entry
        return self._start(access.defining, self._query(access.instruction), trace)

    def clobber_skipping_self(self, access: Key, trace: Trace | None = None) -> MemoryAccess:
        """Afresh too; and a store in a loop does not count as its own clobber, from the iteration before."""
        self._skipped = self.memory.use_or_def(access)
        try:
            return self.fresh_clobber(access, trace)
        finally:
            self._skipped = None

    def clobber_of_location(
        self, start: MemoryAccess | int, like: Key, trace: Trace | None = None
    ) -> MemoryAccess:
        """The nearest write, at or above the version `start`, to the bytes that the load or store `like` touches."""
        version = self.memory[start] if isinstance(start, int | str) else start
        instruction = self.memory.use_or_def(like).instruction
        if not isinstance(instruction, LoadOrStore):
            raise KitError(f"`{instruction!r}` is no load or store, so it has no single location")
        version = version.defining if isinstance(version, MemoryUse) else version
        return self._start(version, self._query(instruction), trace)

    def walk(self, version: MemoryAccess, query: Query) -> MemoryAccess:
        queries = [query]  # above a phi, one address may have become several
        seen: set[State] = set()
        while version is not self.memory.live_on_entry:
            if isinstance(version, MemoryDef):
                if any(self.stops_at(version, each) for each in queries):
                    return version
                seen.update((version, each) for each in queries)
            elif not (queries := self.search_paths(version, queries, seen)):
                return version
            version = self.memory.above(version)
        return version

    def search_paths(self, phi: MemoryAccess, queries: list[Query], seen: set[State]) -> list[Query]:
        """Follow every path from `phi` to the version above it. Returns what arrives, or nothing if one is blocked."""
        goal, arrived = self.memory.above(phi), []
        pending = [(phi, query) for query in queries]
        seen.update(pending)
        while pending:
            version, query = pending.pop()
            if version is goal:
                arrived.append(query)
                continue
            if isinstance(version, MemoryPhi) and not self._is_too_wide(version, len(seen)):
                earlier = self._over_edges(version, query)
            elif isinstance(version, MemoryDef) and not self.stops_at(version, query, phi):
                earlier = [(version.defining, query)]
            else:
                return []
            pending += [state for state in reversed(dict.fromkeys(earlier)) if state not in seen]
            seen.update(earlier)
        if self._trace:
            self._show(f"Every path from phi {phi.name} is clear, up to {goal.name}, where they meet.", goal)
        return arrived

    def stops_at(self, write: MemoryDef, query: Query, behind: MemoryAccess | None = None) -> bool:
        if self.asked >= self._limit:
            if self._trace:
                self._show(
                    f"The budget of {self.budget} steps is spent. Stopping early is always safe.",
                    write,
                    query,
                )
            return True
        self.asked += 1
        effect = self._effect(write, query)
        stops = effect.kind is not ModRef.NONE and (query.location is None or effect.kind is not ModRef.REF)
        if self._trace:
            self._answers[write.instruction] = _verdict(write, effect, stops)
            self._show(_why_def(write, effect, stops, behind), write, query)
        return stops

    def _effect(self, write: MemoryDef, query: Query) -> Effect:
        writer, reader = write.instruction, query.instruction
        if write is self._skipped:
            return Effect(ModRef.NONE, Alias("no", "", "it is the access itself, which this walker skips"))
        if isinstance(writer, Load) and isinstance(reader, Load):
            return _between_loads(writer, reader)
        if query.location is None:
            return self.aliases.conflict(writer, reader, query.horizon)
        return self.aliases.mod_ref(writer, query.location, query.horizon)

    def _over_edges(self, phi: MemoryPhi, query: Query) -> list[State]:
        rank = self.aliases.rank
        earlier = []
        for version, source in phi.incoming:
            if source in rank:
                new = translated(query, source, phi.block, self.aliases)
                earlier.append((version, source, new if self.bold else blurred(new, self.aliases)))
        if self._trace:
            changes = [f"From {source.ref} it is {new}." for _, source, new in earlier if new != query]
            why = f"Phi {phi.name} is no write. Search each path into {phi.block.ref} for {query}."
            self._show(
                " ".join([why, *changes[:3]]), phi, query, [(source, phi.block) for _, source, _ in earlier]
            )
        return [(version, new) for version, _, new in earlier]

    def _is_too_wide(self, phi: MemoryPhi, seen: int) -> bool:
        too_wide = seen + len(phi.operands) > _PATH_STEPS_PER_DEF * max(self.budget, 1)
        if too_wide and self._trace:
            self._show("There are too many paths to search. Stopping early is always safe.", phi)
        return too_wide

    def _query(self, instruction: Instruction) -> Query:
        is_plain = isinstance(instruction, LoadOrStore)
        return Query(instruction, self.aliases.footprint(instruction).named[0][0] if is_plain else None)

    def _start(self, version: MemoryAccess, query: Query, trace: Trace | None) -> MemoryAccess:
        self._trace, self._limit = trace, self.asked + self.budget
        self._origin, self._answers = query.instruction, {}
        if trace:
            self._show(
                f"Who last wrote {query}? Start at the version that reaches it, {version.name}.",
                version,
                query,
            )
        found = self.walk(version, query)
        if trace:
            self._show(_why_end(found), found)
        self._trace = None
        return found

    def _show(
        self, why: str, version: MemoryAccess, query: Query | None = None, also: Iterable[object] = ()
    ) -> None:
        assert self._trace is not None
        looking: dict[str, Any] = {"looking_for": str(query)} if query else {}
        spent = f"{self.asked - self._limit + self.budget} of {self.budget}"
        self._trace(
            why,
            [version, *also],
            arrows=[(self._origin, version)],
            answer=self._answers,
            memory=self.memory,
            steps=spent,
            **looking,
        )


def _between_loads(earlier: Load, later: Load) -> Effect:
    """A load is a def only in order to keep its place; that may or may not concern this one."""
    if earlier.volatile and later.volatile:
        return Effect(ModRef.MOD, Alias("may", "", "two volatile loads must keep their order"))
    if earlier.ordering in ("acquire", "seq_cst") or later.ordering == "seq_cst":
        return Effect(ModRef.MOD, Alias("may", "", "it orders the loads after it"))
    return Effect(ModRef.NONE, Alias("no", "", "it is a load, and writes nothing"))


def _verdict(write: MemoryDef, effect: Effect, stops: bool) -> str:
    if write.instruction.opcode == "store":
        return f"{effect.reason.kind} alias"
    return "may write" if stops else "no write"


def _why_def(write: MemoryDef, effect: Effect, stops: bool, behind: MemoryAccess | None) -> str:
    lead = f"Def {write.name}: {_verdict(write, effect, stops)}, as {effect.why}."
    if not stops:
        return f"{lead} Go on."
    return f"{lead} That blocks one path into phi {behind.name}." if behind else f"{lead} Stop."


def _why_end(found: MemoryAccess) -> str:
    if isinstance(found, MemoryPhi):
        return f"The clobber is phi {found.name}: which write came last depends on the path."
    if isinstance(found, MemoryDef):
        return f"The clobber is def {found.name}."
    return "The clobber is liveOnEntry: nothing in this function writes those bytes first."
