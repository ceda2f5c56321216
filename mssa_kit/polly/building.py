"""Building the model of one region, or refusing it."""

from __future__ import annotations

from mssa_kit.analysis.effects import is_volatile_or_atomic, may_not_continue, memory_effect
from mssa_kit.ir import (
    Argument,
    Block,
    Call,
    Cast,
    Instruction,
    Load,
    LoadOrStore,
    Local,
    Phi,
    Store,
    Value,
    types,
)
from mssa_kit.ir.types import FloatType, IntType, PointerType, Type, VectorType
from mssa_kit.polly.affine import WIDEST, Affine
from mssa_kit.polly.counters import Recomputable
from mssa_kit.polly.domains import Domains
from mssa_kit.polly.model import Access, Array, Assumption, Kind, Preload, Removal, Scop, Statement
from mssa_kit.polly.regions import MAX_DEPTH, Refused, Region
from mssa_kit.polly.sets import IN, OUT, SET, identifier, isl
from mssa_kit.polly.subscripts import Place, Size, dimensions, extent, into_row, place_of
from mssa_kit.sinking.alike import can_move, is_debug_call


def build(region: Region, hoists: bool = False, not_hoisted: frozenset[Value] = frozenset()) -> Scop:
    for block in region.blocks:
        for instruction in block:
            _check(instruction)
    deepest = max(region.blocks, key=lambda block: len(region.nest(block)))
    if len(region.nest(deepest)) > MAX_DEPTH:
        raise Refused(deepest.terminator, f"it is nested in more than {MAX_DEPTH} loops")
    return _Builder(Affine(Recomputable(region, hoists, not_hoisted), len(region.nest(deepest)))).finished()


def is_ignored(instruction: Instruction) -> bool:
    is_hint = isinstance(instruction, Call) and instruction.callee_name == "llvm.assume"
    return instruction.is_terminator or is_hint or is_debug_call(instruction)


def _check(instruction: Instruction) -> None:
    if is_ignored(instruction) or isinstance(instruction, Phi):
        return
    if is_volatile_or_atomic(instruction):
        raise Refused(instruction, "it is volatile or atomic, so it must keep its place")
    if isinstance(instruction, LoadOrStore):
        type_ = instruction.accessed_type
        if not isinstance(type_.scalar, IntType | FloatType | PointerType) or getattr(
            type_, "scalable", False
        ):
            raise Refused(instruction, "it accesses something other than a number, a pointer or a vector")
    elif memory_effect(instruction):
        raise Refused(instruction, "it may touch memory, and we cannot tell which")
    elif may_not_continue(instruction):
        raise Refused(instruction, "it may throw, or never return")
    elif not can_move(instruction):
        raise Refused(instruction, "it cannot be copied to another place")


class _Builder:
    def __init__(self, affine: Affine) -> None:
        self.affine, self.region, self.recomputable = affine, affine.region, affine.recomputable
        self.domains = Domains(affine)
        self.scop = Scop(self.region, self.recomputable, affine.parameters, isl.Set("{ : }"))
        self._statements: dict[Block, Statement] = {}
        self._cells: dict[tuple[Value, Kind], Array] = {}
        self._scalar_accesses: set[tuple[Statement, bool, Array]] = set()
        self._subscripts: dict[Instruction, list[isl.PwAff]] = {}
        self._places: dict[Instruction, Place] = {}
        self._sizes: dict[Value, list[Size]] = {}

    def finished(self) -> Scop:
        """The order of everything here is Polly's, because a jscop file names accesses only by their position."""
        blocks = [block for block in self.region.in_pollys_order() if not self.domains.of[block].is_empty()]
        self._find_subscripts([i for block in blocks for i in block if isinstance(i, LoadOrStore)])
        self._assume()
        taken: set[str] = set()
        for number, block in enumerate(blocks):
            name = f"Stmt{number}" if block.name.isdigit() else identifier(block.name, taken, "Stmt_")
            taken.add(name)
            self._statements[block] = Statement(
                name, block, self._domain(block, name), self.domains.order[block]
            )
        for block in blocks:
            for instruction in block:
                self._accesses_of(instruction)
        self._exits()
        self._name_arrays()
        self.scop.statements = [
            s for s in self._statements.values() if any(access.is_write for access in s.accesses)
        ]
        return self.scop

    def _name_arrays(self) -> None:
        accesses = [access for statement in self._statements.values() for access in statement.accesses]
        for array in dict.fromkeys([*(access.home for access in accesses), *self._cells.values()]):
            name, suffix = getattr(array.value, "name", "0"), "__phi" * (array.kind == "PHI")
            stem = (str(len(self.scop.arrays)) if name.isdigit() else "_" + name.strip('"')) + suffix
            array.name = identifier(stem, self.scop.arrays, "MemRef")
            self.scop.arrays[array.name] = array
        for access in accesses:
            access.original = access.original.set_tuple_name(OUT, access.home.name)

    def _domain(self, block: Block, name: str) -> isl.Set:
        points, depth = self.domains.of[block].intersect_params(self._ends), len(self.region.nest(block))
        points = points.project_out(SET, depth, points.dim(SET) - depth).coalesce().set_tuple_name(name)
        return points.align_params(self.scop.context.get_space())

    def _find_subscripts(self, accesses: list[LoadOrStore]) -> None:
        by_base: dict[Value, list[Place]] = {}
        for access in accesses:
            self._places[access] = place_of(access, self.affine)
            by_base.setdefault(self._places[access].base, []).append(self._places[access])
        layout = self.region.function.module.layout
        for base, places in by_base.items():
            self.affine.begin(places[0].access)
            self._sizes[base], subscripts = dimensions(places, self.affine)
            for place, in_bytes in zip(places, subscripts, strict=True):
                width = layout.stride(place.access.accessed_type)
                if width != layout.stride(places[0].access.accessed_type):
                    raise Refused(place.access, f"{base.ref} is also accessed with another size of element")
                self._subscripts[place.access] = self._in_elements(place, in_bytes, width)

    def _in_elements(self, place: Place, in_bytes: list[isl.PwAff], width: int) -> list[isl.PwAff]:
        affine, domain = self.affine, self.domains.of[place.access.block]
        affine.begin(place.access)
        if any(
            not each.mod_val(isl.Val(width)).non_zero_set().intersect(domain).is_empty() for each in in_bytes
        ):
            raise Refused(
                place.access, f"its address is not always a whole number of elements from {place.base.ref}"
            )
        found = [each.div(affine.constant(width)).floor() for each in in_bytes]
        for level in range(len(found) - 1, 0, -1):
            size = extent(self._sizes[place.base][level - 1], affine)
            found[level - 1 : level + 1] = into_row(found[level - 1], found[level], size, domain)
            self._doubt_row(found[level], size, place)
        for (
            index,
            count,
        ) in place.rows:  # not needed, but it tells isl that the rows of a flat array are apart
            outside = index.lt_set(affine.constant(0)).union(index.ge_set(affine.constant(count)))
            if not domain.params().subtract(outside.intersect(domain).params()).is_empty():
                self._doubt_row(index, affine.constant(count), place)
        return found

    def _doubt_row(self, index: isl.PwAff, size: isl.PwAff, place: Place) -> None:
        outside = index.lt_set(self.affine.constant(0)).union(index.ge_set(size))
        self.affine.doubt(outside, f"no subscript of {place.base.ref} leaves its row")

    def _assume(self) -> None:
        scop, domains = self.scop, self.domains
        bits = {name: getattr(value.type, "bits", 1) for name, value in scop.parameters.items()}
        scop.context = _in_range(bits)
        self._ends = _in_range({})
        if wide := [name for name in bits if bits[name] > WIDEST]:
            why = f"{' and '.join(wide)} would fit in {WIDEST} bits"
            scop.assumptions.append(Assumption(why, _in_range(dict.fromkeys(wide, WIDEST))))
        for loop, points in domains.endless.items():
            bad = points.intersect(domains.of[loop.header]).params()
            self._ends = self._ends.subtract(bad)
            self._rule_out(bad, f"the loop at {loop.header.ref} ends", loop.header)
        for block, points, why in self.affine.doubts:
            self._rule_out(points.intersect(domains.of[block]).params(), why, block)

    def _rule_out(self, bad: isl.Set, why: str, block: Block) -> None:
        assumed = self.scop.assumed
        if not bad.intersect(assumed).is_empty():
            if assumed.is_subset(bad):
                raise Refused(block.terminator, f"we would have to assume that {why}, which is never so")
            self.scop.assumptions.append(Assumption(why, assumed.subtract(bad).coalesce().gist(assumed)))

    def _accesses_of(self, instruction: Instruction) -> None:
        statement = self._statements[instruction.block]
        if is_ignored(instruction):
            return
        if isinstance(instruction, LoadOrStore):
            self._array_access(statement, instruction)
        if self.recomputable.at(instruction, instruction.block):
            return
        if isinstance(instruction, Phi):
            self._hand_in(instruction, "PHI")
            self._scalar(statement, False, self._cell(instruction, "PHI"), instruction)
        else:
            for operand in instruction.operands:
                self._use(operand, statement)

    def _hand_in(self, phi: Phi, kind: Kind) -> None:
        """A phi is a cell that each predecessor writes as it ends, and that the phi's own block reads."""
        cell = self._cell(phi, kind)
        for value, source in phi.incoming:
            if source in self._statements:
                self._use(value, self._statements[source])
                self._scalar(self._statements[source], True, cell, value)

    def _use(self, value: Value, user: Statement) -> None:
        if not isinstance(value, Instruction | Argument):
            return
        if value not in self.region:
            if isinstance(
                value.type, FloatType | VectorType
            ):  # Polly lists these too, though nothing writes them
                self._scalar(user, False, self._cell(value, "Value"), value)
        elif (
            isinstance(value, Instruction)
            and value.block is not user.block
            and not self.recomputable.at(value, user.block)
        ):
            self._scalar(user, False, self._cell(value, "Value"), value)
            self._define(value)

    def _define(self, value: Instruction) -> None:
        if value.block in self._statements:
            self._scalar(self._statements[value.block], True, self._cell(value, "Value"), value)

    def _exits(self) -> None:
        region = self.region
        has_exit_phis = sum(source in region for source in region.exit.predecessors) > 1
        for phi in region.exit.phis if has_exit_phis else ():
            self._hand_in(phi, "ExitPHI")
        for instruction in (each for block in region.blocks for each in block):
            outside = [(user, index) for user, index in instruction.uses if user not in region]
            if any(
                not (has_exit_phis and isinstance(user, Phi) and user.blocks[index] in region)
                for user, index in outside
            ):
                self.scop.escaping[instruction] = self._cell(instruction, "Value")
                if not self.recomputable.is_invariant(instruction):
                    self._define(instruction)

    def _array_access(self, statement: Statement, instruction: LoadOrStore) -> None:
        base = self._places[instruction].base
        is_new, array = (
            (base, "Array") not in self._cells,
            self._cell(base, "Array", instruction.accessed_type),
        )
        if is_new:
            self.affine.begin(instruction)
            array.sizes = [extent(size, self.affine).project_domain_on_params() for size in self._sizes[base]]
            array.size_names = [_as_polly_spells(size) for size in self._sizes[base]]
        relation = isl.Map.from_domain(self.affine.everything)
        for subscript in self._subscripts[instruction]:
            relation = relation.flat_range_product(isl.Map.from_pw_aff(subscript))
        relation = relation.project_out(IN, statement.depth, relation.dim(IN) - statement.depth)
        value = instruction.value if isinstance(instruction, Store) else instruction
        access = self._add(statement, isinstance(instruction, Store), array, relation, instruction, value)
        if isinstance(instruction, Load) and instruction in self.recomputable.hoisted:
            access.removed = Removal(
                "hoist-loads", "it reads the same value throughout, so it is loaded once, in advance"
            )
            self.scop.preloads.append(Preload(access, instruction))

    def _scalar(self, statement: Statement, is_write: bool, cell: Array, value: Value) -> None:
        if (statement, is_write, cell) not in self._scalar_accesses:
            self._scalar_accesses.add((statement, is_write, cell))
            self._add(statement, is_write, cell, isl.Map.from_domain(statement.domain), None, value)

    def _add(
        self,
        statement: Statement,
        is_write: bool,
        array: Array,
        relation: isl.Map,
        at: Instruction | None,
        value: Value,
    ) -> Access:
        relation = relation.set_tuple_name(IN, statement.name)
        relation = (
            relation.intersect_domain(statement.domain).coalesce().align_params(self.scop.context.get_space())
        )
        statement.accesses.append(Access(statement, is_write, array, relation, at, value))
        return statement.accesses[-1]

    def _cell(self, value: Value, kind: Kind, type_: Type | None = None) -> Array:
        if (value, kind) not in self._cells:
            self._cells[value, kind] = Array("", kind, value, type_ or value.type)
        return self._cells[value, kind]


def _in_range(bits: dict[str, int]) -> isl.Set:
    limits = (f"{-(1 << (n - 1))} <= {name} < {1 << (n - 1)}" for name, n in bits.items())
    return isl.Set(f"[{', '.join(bits)}] -> {{ : {' and '.join(limits)} }}")


def _as_polly_spells(size: Size) -> str:
    if isinstance(size, Cast):
        return f"({size.opcode} {size.operands[0].typed} to {size.type})"
    if isinstance(size, Local) and size.type is not types.I64:
        return f"(sext {size.typed} to i64)"
    return str(size) if isinstance(size, int) else size.ref
