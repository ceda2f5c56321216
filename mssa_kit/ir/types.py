"""LLVM's types. Each is made once, so `is` compares them; named structs belong to their module."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeVar
from weakref import WeakValueDictionary


@dataclass(eq=False, repr=False)
class Type:
    """The base of all types; by itself, one with no parts such as `void` or `label`."""

    text: str

    def __str__(self) -> str:
        return self.text

    __repr__ = __str__

    @property
    def scalar(self) -> Type:
        """The type of one lane of a vector, or else the type itself."""
        return self


@dataclass(eq=False, repr=False)
class IntType(Type):
    bits: int


@dataclass(eq=False, repr=False)
class FloatType(Type):
    bits: int


@dataclass(eq=False, repr=False)
class PointerType(Type):
    address_space: int


@dataclass(eq=False, repr=False)
class ArrayType(Type):
    count: int
    element: Type


@dataclass(eq=False, repr=False)
class VectorType(Type):
    count: int
    element: Type
    scalable: bool

    @property
    def scalar(self) -> Type:
        return self.element


@dataclass(eq=False, repr=False)
class StructType(Type):
    fields: tuple[Type, ...] | None = None  # None while it is opaque
    packed: bool = False

    @property
    def body(self) -> str:
        if self.fields is None:
            return "opaque"
        inside = "{ " + ", ".join(f.text for f in self.fields) + " }" if self.fields else "{}"
        return f"<{inside}>" if self.packed else inside


@dataclass(eq=False, repr=False)
class FunctionType(Type):
    result: Type
    parameters: tuple[Type, ...]
    variadic: bool


T = TypeVar("T", bound=Type)
_made: WeakValueDictionary[tuple[object, ...], Type] = WeakValueDictionary()


def _unique(fresh: T, *parts: Type) -> T:
    # The parts are in the key because two modules can spell different structs alike.
    known = _made.setdefault((fresh.text, *parts), fresh)
    assert isinstance(known, type(fresh))
    return known


def integer(bits: int) -> IntType:
    return _unique(IntType(f"i{bits}", bits))


def pointer(address_space: int = 0) -> PointerType:
    return _unique(PointerType(f"ptr addrspace({address_space})" if address_space else "ptr", address_space))


def array(count: int, element: Type) -> ArrayType:
    return _unique(ArrayType(f"[{count} x {element}]", count, element), element)


def vector(count: int, element: Type, scalable: bool = False) -> VectorType:
    text = f"<{'vscale x ' if scalable else ''}{count} x {element}>"
    return _unique(VectorType(text, count, element, scalable), element)


def struct(fields: tuple[Type, ...], packed: bool = False) -> StructType:
    fresh = StructType("", fields, packed)
    fresh.text = fresh.body
    return _unique(fresh, *fields)


def function(result: Type, parameters: tuple[Type, ...], variadic: bool = False) -> FunctionType:
    listed = ", ".join([p.text for p in parameters] + ["..."] * variadic)
    return _unique(FunctionType(f"{result} ({listed})", result, parameters, variadic), result, *parameters)


def target(text: str) -> Type:
    """A type that only one back end understands."""
    return _unique(Type(text))


def shaped_like(model: Type, lane: Type) -> Type:
    """`lane`, or a vector of it if `model` is a vector."""
    return vector(model.count, lane, model.scalable) if isinstance(model, VectorType) else lane


def member(aggregate: Type, index: int) -> Type | None:
    """The type of one field or element, or None if there is no such member."""
    if isinstance(aggregate, StructType):
        fields = aggregate.fields or ()
        return fields[index] if 0 <= index < len(fields) else None
    if isinstance(aggregate, ArrayType | VectorType) and 0 <= index < aggregate.count:
        return aggregate.element
    return None


VOID, LABEL, METADATA, TOKEN = Type("void"), Type("label"), Type("metadata"), Type("token")
I1, I8, I16, I32, I64 = (integer(bits) for bits in (1, 8, 16, 32, 64))
FLOAT, DOUBLE = FloatType("float", 32), FloatType("double", 64)
PTR = pointer()

KEYWORD_TYPES: dict[str, Type] = {
    known.text: known
    for known in (
        *(VOID, LABEL, METADATA, TOKEN, I1, I8, I16, I32, I64, FLOAT, DOUBLE, PTR),
        *(FloatType("half", 16), FloatType("bfloat", 16), FloatType("x86_fp80", 80)),
        *(FloatType("fp128", 128), FloatType("ppc_fp128", 128), Type("x86_amx")),
    )
} | {"x86_mmx": vector(1, I64)}


def is_sized(type_: Type) -> bool:
    """Can a value of this type be kept in memory?"""
    pending, seen = [type_], {type_}
    while pending:
        part = pending.pop()
        if isinstance(part, FunctionType) or part in (VOID, LABEL, METADATA, TOKEN):
            return False
        inner = (part.element,) if isinstance(part, ArrayType) else getattr(part, "fields", ())
        if inner is None:
            return False
        pending += set(inner) - seen
        seen.update(inner)
    return True
