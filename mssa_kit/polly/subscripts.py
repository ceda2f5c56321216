"""From a pointer to an array and subscripts. An offset of 8·m·i + 8·j is A[i][j], if j stays below m."""

from __future__ import annotations

from typing import NamedTuple

from mssa_kit.analysis.addresses import is_scalable
from mssa_kit.ir import Cast, ConstantInt, GetElementPtr, Instruction, LoadOrStore, Value, types
from mssa_kit.ir.types import ArrayType, StructType, Type
from mssa_kit.ir.values import Compound
from mssa_kit.polly.affine import MAX_OPERATIONS, Affine, NotAffine
from mssa_kit.polly.regions import Refused
from mssa_kit.polly.sets import isl

Size = int | Value  # of a dimension: a number, or a value that is the same all through the region
Offset = dict[tuple[Size, ...], isl.PwAff]  # a sum of products: sizes × an affine number of bytes


class Place(NamedTuple):
    access: LoadOrStore
    base: Value
    offset: Offset
    rows: list[tuple[isl.PwAff, int]]  # indices into inner arrays of fixed size, each with that size


def place_of(access: LoadOrStore, affine: Affine) -> Place:
    affine.begin(access)
    pointer, steps = access.pointer, []
    while isinstance(pointer, GetElementPtr | Cast | Compound) and pointer.opcode in (
        "getelementptr",
        "bitcast",
    ):
        if not isinstance(pointer, Cast) and pointer.opcode != "bitcast":
            steps.append(pointer)
        pointer = pointer.operands[0]
    if not affine.recomputable.is_invariant(pointer):
        hint = " (if it is the same throughout, try `hoist-loads`)" * (
            getattr(pointer, "opcode", "") == "load"
        )
        raise Refused(access, f"its base pointer {pointer.ref} is worked out inside the region{hint}")
    place = Place(access, pointer, {(): affine.constant(0)}, [])
    try:
        for step in reversed(steps):
            _add_step(place, step, affine, is_only=len(steps) == 1)
    except NotAffine as problem:
        raise affine.refusal(access, "address", problem) from None
    return place


def _add_step(place: Place, gep: GetElementPtr | Compound, affine: Affine, is_only: bool) -> None:
    """Like Polly, take the dimensions from the types only if one getelementptr does it all."""
    layout = affine.region.function.module.layout
    assert gep.source_type is not None
    if is_scalable(gep.source_type):
        raise NotAffine(gep, "steps by an amount that depends on the processor")
    inside: Type = types.array(0, gep.source_type)
    for position, index in enumerate(gep.operands[1:]):
        if isinstance(inside, StructType) and isinstance(index, ConstantInt):
            _add(place.offset, {(): affine.constant(layout.offset(inside, index.value))})
            inside = (inside.fields or ())[index.value]
            continue
        if not isinstance(inside, ArrayType):
            raise NotAffine(gep, "indexes into a vector")
        count, inside = inside.count, inside.element
        sizes, element = list[int](), inside
        while is_only and isinstance(element, ArrayType) and position + len(sizes) + 2 < len(gep.operands):
            sizes.append(element.count)
            element = element.element
        if isinstance(index, ConstantInt) and not index.value:
            continue
        products = _products(index, affine, [MAX_OPERATIONS])
        is_inner = len(place.offset) > 1 or not place.offset[()].is_cst()
        if count and is_inner and list(products) == [()]:
            place.rows.append((products[()], count))
        stride = affine.constant(layout.stride(element))
        _add(place.offset, {(*key, *sizes): part.mul(stride) for key, part in products.items()})


def _products(value: Value, affine: Affine, fuel: list[int]) -> Offset:
    """Like `affine.signed`, but a factor may be a size."""
    fuel[0] -= 1
    if fuel[0] < 0 or not isinstance(value, Instruction) or not _has_product(value):
        return {(): affine.signed(value)}
    cannot_wrap = bool({"nsw", "nneg", "disjoint"} & set(value.flags)) or value.opcode == "sext"
    if not cannot_wrap and not (value.type is types.I64 and value.opcode != "zext"):
        return {(): affine.signed(value)}
    first, last = value.operands[0], value.operands[-1]
    if value.opcode in ("sext", "zext"):
        return _products(first, affine, fuel)
    if value.opcode == "mul":
        for size, rest in ((last, first), (first, last)):
            if isinstance(size, ConstantInt):
                factor = affine.constant(size.value)
                return {key: part.mul(factor) for key, part in _products(rest, affine, fuel).items()}
        size, rest = (last, first) if affine.recomputable.is_invariant(last) else (first, last)
        if not affine.recomputable.is_invariant(size):
            raise NotAffine(value, "multiplies two values that both change in the loops")
        return {(*key, *_factors(size)): part for key, part in _products(rest, affine, fuel).items()}
    total, sign = _products(first, affine, fuel), affine.constant(-1 if value.opcode == "sub" else 1)
    _add(total, {key: part.mul(sign) for key, part in _products(last, affine, fuel).items()})
    return total


def _factors(size: Value) -> list[Value]:
    """clang multiplies the inner sizes of a variable-length array in advance."""
    found = []
    while isinstance(size, Instruction) and size.opcode == "mul" and size.type is types.I64:
        if any(isinstance(operand, ConstantInt) for operand in size.operands):
            break
        size, inner = size.operands
        found.append(inner)
    return [size, *found[::-1]]


def _has_product(value: Instruction) -> bool:
    pending = [value]
    for each in pending:
        if each.opcode == "mul" and not any(isinstance(operand, ConstantInt) for operand in each.operands):
            return True
        if len(pending) < MAX_OPERATIONS and each.opcode in ("add", "sub", "mul", "sext", "zext"):
            pending += [operand for operand in each.operands if isinstance(operand, Instruction)]
    return False


def _add(total: Offset, more: Offset) -> None:
    for key, part in more.items():
        total[key] = total[key].add(part) if key in total else part


def dimensions(places: list[Place], affine: Affine) -> tuple[list[Size], list[list[isl.PwAff]]]:
    """The inner sizes of one array, and each access's subscripts, still in bytes."""
    for offsets in ([place.offset for place in places], [_flat(place.offset, affine) for place in places]):
        named = [{tuple(_name(size, affine) for size in key): key for key in offset} for offset in offsets]
        longest = max((key for keys in named for key in keys), key=len)
        if all(key == longest[len(longest) - len(key) :] for keys in named for key in keys):
            subscripts = [[affine.constant(0) for _ in range(len(longest) + 1)] for _ in places]
            for offset, mine in zip(offsets, subscripts, strict=True):
                for key, part in offset.items():
                    mine[len(longest) - len(key)] = mine[len(longest) - len(key)].add(part)
            return list(next(keys[longest] for keys in named if longest in keys)), subscripts
    raise Refused(
        places[-1].access, f"the accesses to {places[0].base.ref} do not agree on the length of its rows"
    )


def extent(size: Size, affine: Affine) -> isl.PwAff:
    return affine.constant(size) if isinstance(size, int) else affine.signed(size)


def _name(size: Size, affine: Affine) -> str:
    """Two values that are computed alike are one size."""
    mark = len(affine.doubts)
    name = str(extent(size, affine).drop_unused_params())
    del affine.doubts[mark:]
    return name


def _flat(offset: Offset, affine: Affine) -> Offset:
    total: Offset = {}
    for key, part in offset.items():
        for size in key:
            part = part.mul(affine.constant(size)) if isinstance(size, int) else part
        _add(total, {tuple(size for size in key if not isinstance(size, int)): part})
    return total


def into_row(
    outer: isl.PwAff, inner: isl.PwAff, size: isl.PwAff, domain: isl.Set
) -> tuple[isl.PwAff, isl.PwAff]:
    """`m + j` is the next row's j. Carry a few whole rows over, if the subscript is otherwise always outside."""
    for rows in (0, 1, -1, 2, -2, 3, 4):
        carried = isl.PwAff.val_on_domain(isl.Set.universe(domain.get_space()), isl.Val(rows))
        moved = inner.sub(size.mul(carried))
        fits = domain.intersect(moved.nonneg_set()).intersect(moved.lt_set(size))
        if not fits.params().subtract(domain.subtract(fits).params()).is_empty():
            return outer.add(carried), moved
    return outer, inner
