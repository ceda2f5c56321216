"""The walker: from an access, up through the versions, to the nearest one that may have written its bytes.

The result, the *clobber*, dominates the access, and nothing on any path between the two writes those bytes.
It is a MemoryDef, liveOnEntry, or a MemoryPhi whose paths could not all be cleared.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from mssa_kit.analysis.addresses import scaled
from mssa_kit.analysis.alias import SAME_ITERATION, Alias, Location
from mssa_kit.analysis.effects import ModRef
from mssa_kit.analysis.modref import Effect, ModRefAnalysis
from mssa_kit.errors import KitError
from mssa_kit.ir import Block, Instruction, Load, LoadOrStore, Phi
from mssa_kit.memssa.accesses import MemoryAccess, MemoryDef, MemoryPhi, MemoryUse, MemoryUseOrDef
from mssa_kit.memssa.construction import never_clobbered
from mssa_kit.memssa.form import MemorySSA
from mssa_kit.steps import Trace

BUDGET = 100  # defs looked at in one walk, as in LLVM
_PATH_STEPS_PER_DEF = 10  # phis cost no alias query, but there must be an end to them too
Key = MemoryUseOrDef | Instruction | str | int


class Query(NamedTuple):
    """What the walk is looking for: writes to `location`; or, without one, all that conflicts with `instruction`."""

    instruction: Instruction
    location: Location | None
    horizon: float = SAME_ITERATION

    def __str__(self) -> str:
        text = str(self.location) if self.location else f"all that `{self.instruction!r}` touches"
        return text if self.horizon == SAME_ITERATION else f"{text}, of a later iteration"


class Walker:
    """`off` names alias rules to do without. After `budget` defs a walk stops where it is, which is always safe."""

    def __init__(self, memory: MemorySSA, off: Iterable[str] = (), budget: int = BUDGET) -> None:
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
        access = self._access(access)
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
        access = self._access(access)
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
        self._skipped = self._access(access)
        try:
            return self.fresh_clobber(access, trace)
        finally:
            self._skipped = None

    def clobber_of_location(
        self, start: MemoryAccess | int, like: Key, trace: Trace | None = None
    ) -> MemoryAccess:
        """The nearest write, at or above the version `start`, to the bytes that the load or store `like` touches."""
        version = self.memory[start] if isinstance(start, int | str) else start
        instruction = self._access(like).instruction
        if not isinstance(instruction, LoadOrStore):
            raise KitError(f"`{instruction!r}` is no load or store, so it has no single location")
        version = version.defining if isinstance(version, MemoryUse) else version
        return self._start(version, self._query(instruction), trace)

    def walk(self, version: MemoryAccess, query: Query) -> MemoryAccess:
        queries = [query]  # below a phi, one address may have become several
        while version is not self.memory.live_on_entry:
            if isinstance(version, MemoryDef):
                if any(self.stops_at(version, each) for each in queries):
                    return version
            elif not (queries := self.search_paths(version, queries)):
                return version
            version = self.memory.above(version)
        return version

    def search_paths(self, phi: MemoryAccess, queries: list[Query]) -> list[Query]:
        """Follow every path from `phi` back to the version above it. Returns what arrives; nothing if one is blocked."""
        goal = self.memory.above(phi)
        pending = [(phi, query) for query in queries]
        seen = dict.fromkeys(pending)
        while pending:
            version, query = pending.pop()
            if version is goal:
                continue
            if isinstance(version, MemoryPhi):
                if self._is_too_wide(version, len(seen)):
                    return []
                earlier = self._over_edges(version, query)
            elif isinstance(version, MemoryDef) and not self.stops_at(version, query, phi):
                earlier = [(version.defining, query)]
            else:
                return []
            pending += [state for state in reversed(dict.fromkeys(earlier)) if state not in seen]
            seen.update(dict.fromkeys(earlier))
        if self._trace:
            self._show(
                f"Every path from phi {phi.name} is clear, up to {goal.name}, where they all meet.", goal
            )
        return [query for version, query in seen if version is goal]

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

    def _over_edges(self, phi: MemoryPhi, query: Query) -> list[tuple[MemoryAccess, Query]]:
        rank = self.aliases.rank
        earlier = [
            (version, source, self.translated(query, source, phi.block))
            for version, source in phi.incoming
            if source in rank
        ]
        if self._trace:
            changes = [f"From {source.ref} it is {new}." for _, source, new in earlier if new != query]
            why = f"Phi {phi.name} is no write. Search each path into {phi.block.ref} for {query}."
            self._show(
                " ".join([why, *changes[:3]]), phi, query, [(source, phi.block) for _, source, _ in earlier]
            )
        return [(version, new) for version, _, new in earlier]

    def translated(self, query: Query, source: Block, block: Block) -> Query:
        """The query as it reads at the end of `source`, just before the edge to `block`."""
        aliases, location, rank = self.aliases, query.location, self.aliases.rank[block]
        if location and rank < query.horizon and "phis" not in aliases.off:
            location = self._with_phis_replaced(location, source, block)
        is_back_edge = aliases.rank[source] >= rank
        varies = location is None or not all(
            aliases.is_steady(value, rank) for value in location.address.values
        )
        if is_back_edge and varies:
            # Translating %i to %i + 1, then %i + 2, would never end. The horizon stands for all of them.
            return query._replace(horizon=min(query.horizon, rank))
        return query._replace(location=location)

    def _with_phis_replaced(self, location: Location, source: Block, block: Block) -> Location:
        old = location.address
        if not any(isinstance(value, Phi) and value.block is block for value in old.values):
            return location
        address = old._replace(terms=())
        for index, scale in old.terms:
            value = index.value
            value = value.value_from(source) if isinstance(value, Phi) and value.block is block else value
            step = scaled(
                old.base, index._replace(value=value), scale, self.aliases.layout.index_bits(old.base.type)
            )
            address = step._replace(least=0).starting_from(address)  # the old bound covers the whole sum
        location = location._replace(address=address)
        if isinstance(old.base, Phi) and old.base.block is block:
            return self.aliases.rebased(location, old.base.value_from(source))
        return location

    def _is_too_wide(self, phi: MemoryPhi, seen: int) -> bool:
        too_wide = seen + len(phi.operands) > _PATH_STEPS_PER_DEF * max(self.budget, 1)
        if too_wide and self._trace:
            self._show("There are too many paths to search. Stopping early is always safe.", phi)
        return too_wide

    def _access(self, key: Key) -> MemoryUseOrDef:
        access = key if isinstance(key, MemoryAccess) else self.memory[key]
        if not isinstance(access, MemoryUseOrDef):
            raise KitError(f"`{access!r}` touches no memory itself, so it has no clobber")
        return access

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


def optimise_uses(memory: MemorySSA, off: Iterable[str] = (), budget: int = BUDGET) -> MemorySSA:
    """Point each MemoryUse at its clobber, and return `memory`."""
    walker = Walker(memory, off, budget)
    for block in memory.tree.preorder:
        for access in memory.uses_and_defs(block):
            if isinstance(access, MemoryUse):
                walker.clobber(access)
    return memory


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
