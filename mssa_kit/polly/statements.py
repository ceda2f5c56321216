"""Copying one statement. Its BBMap says which new value stands for each old one, inside this one copy."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from mssa_kit.ir import (
    Block,
    ConstantInt,
    GetElementPtr,
    Instruction,
    Load,
    LoadOrStore,
    Phi,
    Select,
    Store,
    Value,
)
from mssa_kit.ir.function import suffixed
from mssa_kit.ir.types import I64, IntType
from mssa_kit.ir.values import undef
from mssa_kit.polly.emitter import Emitter
from mssa_kit.polly.loop_nest import expression_for
from mssa_kit.polly.model import Access, Array, Scop, Statement
from mssa_kit.polly.scalars import ScalarMaps, Slots
from mssa_kit.polly.sets import IN, OUT, PARAM, SET, isl

_TIED_TO_THE_OLD_LOOPS = ("!llvm.access.group", "!llvm.mem.parallel_loop_access", "!DIAssignID")


class BBMap:
    """`outside` gives the value to use for one from before the SCoP. `counters` are those of this instance."""

    def __init__(
        self, scop: Scop, emitter: Emitter, outside: Callable[[Value], Value], counters: Mapping[Block, Value]
    ) -> None:
        self.scop, self.emit, self._outside, self._counters = scop, emitter, outside, counters
        self.values: dict[Value, Value] = {}

    def __getitem__(self, old: Value) -> Value:
        """Whatever has not been read or copied is worked out again, from the counters."""
        recomputable, pending = self.scop.recomputable, [old]
        while pending:
            value = pending.pop()
            if value in self.values or self._is_known(value):
                continue
            assert isinstance(value, Instruction)
            counter = recomputable.counters.get(value)
            operands = [counter.start] if counter else value.operands
            if not recomputable.at(value, value.block) or (
                counter and counter.loop.header not in self._counters
            ):
                self.values[value] = undef(value.type)  # its read has been removed
            elif waiting := [o for o in operands if o not in self.values and not self._is_known(o)]:
                pending += [value, *waiting]
            elif counter:
                turns = self.emit.resized(self._counters[counter.loop.header], value.type, copy_name(value))
                assert isinstance(turns.type, IntType)
                moved = self.emit.binary("mul", turns, ConstantInt(turns.type, counter.step))
                self.values[value] = self.emit.binary("add", self[counter.start], moved, copy_name(value))
            else:
                self.copy(value)
        return self.values[old] if old in self.values else self._outside(old)

    def _is_known(self, value: Value) -> bool:
        is_inside = isinstance(value, Instruction) and value in self.scop.region
        return not is_inside or value in self.scop.recomputable.hoisted

    def copy(self, old: Instruction, pointer: Value | None = None) -> None:
        operands = [self[operand] for operand in old.operands[: -1 if pointer else None]]
        new = old.clone([*operands, pointer] if pointer else operands)
        new.name = copy_name(old)
        new.metadata = (
            {} if pointer else {k: v for k, v in new.metadata.items() if k not in _TIED_TO_THE_OLD_LOOPS}
        )
        if pointer and isinstance(new, LoadOrStore) and new.align:  # another element may be less well aligned
            new.align = min(new.align, self.scop.function.module.layout.alignment(new.accessed_type))
        self.values[old] = self.emit.add(new)


def copy_name(old: Instruction) -> str:
    return suffixed(old.name, ".p") or "t"


def needed(statement: Statement, writes: list[Access]) -> set[Value]:
    """The values that go into these writes."""
    found: set[Value] = set()
    pending = [access.instruction or access.value for access in writes]
    is_cut_off = {
        access.instruction for access in statement.accesses if access.removed and access.instruction
    }
    while pending:
        value = pending.pop()
        if value not in found:
            found.add(value)
            is_source = isinstance(value, Phi) or value in is_cut_off
            if isinstance(value, Instruction) and value.parent is statement.block and not is_source:
                pending += value.operands
    return found


class StatementWriter:
    def __init__(self, bbmap: BBMap, scalars: Slots | ScalarMaps, names: Mapping[str, Value]) -> None:
        """`names` has the parameters, and this instance's counters as i0, i1, …"""
        self.bbmap, self._scalars, self._names = bbmap, scalars, names
        self._emit, self._scop = bbmap.emit, bbmap.scop

    def write(self, statement: Statement) -> None:
        """Read the scalars, copy the instructions, write the scalars."""
        accesses, bbmap = statement.in_order, self.bbmap
        wanted = needed(statement, [access for access in accesses if access.is_write])
        for access in accesses:
            if not access.instruction and not access.is_write and access.value in wanted:
                self._read_scalar(access)
        explicit = {access.instruction: access for access in statement.accesses}
        for old in statement.block:
            if old not in wanted or isinstance(old, Phi) or self._scop.recomputable.at(old, statement.block):
                continue
            if old in explicit:
                self._copy_access(explicit[old], old)
            else:
                bbmap.copy(old)
        for access in accesses:
            if not access.instruction and access.is_write:
                self._write_scalar(access, bbmap[access.value])

    def _read_scalar(self, access: Access) -> None:
        if access.array.kind == "Array":
            load = Load(
                access.value.type, self._address(access), suffixed(getattr(access.value, "name", ""), ".p")
            )
            self.bbmap.values[access.value] = self._emit.add(load)
        elif access.array.value in self._scop.region:
            self.bbmap.values[access.value] = self._scalars.read(access.array)

    def _write_scalar(self, access: Access, value: Value) -> None:
        if access.array.kind == "Array":
            self._guarded(access, lambda: self._emit.add(Store(value, self._address(access))))
        elif condition := self._condition(access):
            self._scalars.write(
                access.array, self._emit.add(Select(condition, value, self._scalars.read(access.array)))
            )
        else:
            self._scalars.write(access.array, value)

    def _copy_access(self, access: Access, old: Instruction) -> None:
        if access.removed:
            self.bbmap.values[old] = undef(old.type)  # a removed store is never wanted, so this is a load
        elif not access.new:
            self.bbmap.copy(old)
        else:
            self._guarded(access, lambda: self.bbmap.copy(old, self._address(access)))

    def _guarded(self, access: Access, make: Callable[[], object]) -> None:
        """A write may have been kept for only some of its statement's instances."""
        emit, condition = self._emit, self._condition(access)
        if condition is None:
            make()
            return
        partly, onward, known = (
            emit.new_block("partial"),
            emit.new_block("partial.end"),
            dict(self.bbmap.values),
        )
        emit.jump(condition, partly, onward)
        emit.start(partly)
        make()
        emit.jump(onward)
        emit.start(onward)
        self.bbmap.values = known

    def _condition(self, access: Access) -> Value | None:
        everywhere = access.statement.domain.intersect_params(self._scop.assumed)
        if not access.new or everywhere.is_subset(access.relation.domain()):
            return None
        return self._emit.truth(
            expression_for(_as_parameters(access.relation.domain()), _as_parameters(everywhere)), self._names
        )

    def _address(self, access: Access) -> Value:
        relation = access.relation.intersect_params(self._scop.assumed)
        for level in range(relation.dim(IN)):
            relation = relation.set_dim_name(IN, level, f"i{level}")
        element = relation.move_dims(PARAM, relation.dim(PARAM), IN, 0, relation.dim(IN)).range()
        return address(access.array, element.lexmin_pw_multi_aff(), element.params(), self.bbmap, self._names)


def address(
    array: Array,
    element: isl.PwMultiAff,
    context: isl.Set,
    bbmap: BBMap,
    names: Mapping[str, Value],
    plus: int = 0,
) -> Value:
    """The address of an element that is a function of `names`; or of the one `plus` further on."""
    emit = bbmap.emit
    subscripts = [
        emit.number(expression_for(element.get_pw_aff(n), context), names) for n in range(element.dim(OUT))
    ]
    index = subscripts[0]
    for size, subscript in zip(array.sizes, subscripts[1:], strict=True):
        index = emit.binary(
            "add", emit.binary("mul", index, emit.number(expression_for(size, context), names)), subscript
        )
    index = emit.binary("add", index, ConstantInt(I64, plus))
    name = suffixed(getattr(array.value, "name", ""), ".at")
    return emit.add(GetElementPtr(array.type, [bbmap[array.value], index], name))


def _as_parameters(points: isl.Set) -> isl.Set:
    for level in range(points.dim(SET)):
        points = points.set_dim_name(SET, level, f"i{level}")
    return points.move_dims(PARAM, points.dim(PARAM), SET, 0, points.dim(SET)).params()
