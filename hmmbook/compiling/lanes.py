"""A numba type for one value in each lane: an LLVM vector that acts as a numpy array would."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    overload,
    register_model,
    type_callable,
)

from hmmbook.compiling.kernel import INLINE
from hmmbook.compiling.words import LANES

_ELEMENTS = {
    types.boolean: ir.IntType(1),
    types.int64: ir.IntType(64),
    types.float64: ir.DoubleType(),
}
_POSITION = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Lanes({element})")

    def unify(self, _context: Any, other: Any) -> Any:
        return widest(self, other)

    def can_convert_from(self, _context: Any, other: Any) -> Any:
        number = isinstance(other, types.Number | types.Boolean)
        return Conversion.safe if number and widest(self, other) == self else None


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(_ELEMENTS[kind.element], LANES))


def widest(*kinds: Any) -> Any:
    """Return the type of lanes that can hold all of `kinds`."""
    elements = [kind.element if isinstance(kind, Lanes) else kind for kind in kinds]
    if any(isinstance(element, types.Float) for element in elements):
        return Lanes(types.float64)
    whole = any(isinstance(element, types.Integer) for element in elements)
    return Lanes(types.int64 if whole else types.boolean)


def cast_all(context: Any, builder: Any, values: Any, kinds: Any, target: Any) -> list[Any]:
    return [context.cast(builder, *given, target) for given in zip(values, kinds, strict=True)]


def taken_apart(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_element(vector, _POSITION(lane)) for lane in range(LANES)]


def put_together(builder: Any, values: list[Any]) -> Any:
    vector = ir.VectorType(values[0].type, LANES)(ir.Undefined)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, _POSITION(lane))
    return vector


@lower_cast(types.Number, Lanes)
@lower_cast(types.Boolean, Lanes)
@lower_cast(types.IntegerLiteral, Lanes)
@lower_cast(types.BooleanLiteral, Lanes)
def _spread(context: Any, builder: Any, source: Any, target: Lanes, value: Any) -> Any:
    return put_together(builder, [context.cast(builder, value, source, target.element)] * LANES)


@lower_cast(Lanes, Lanes)
def _widen(context: Any, builder: Any, source: Lanes, target: Lanes, value: Any) -> Any:
    if source.element == types.boolean:
        value = builder.zext(value, context.get_value_type(Lanes(types.int64)))
    whole = target.element == types.int64
    return value if whole else builder.sitofp(value, context.get_value_type(target))


def _teach_operator(function: Any, on_integers: str, on_floats: str = "") -> None:
    """The names are those of llvmlite's instructions, or the sign of a comparison."""
    compares = not (on_integers or on_floats)[0].isalpha()

    @type_callable(function)
    def typing(_context: Any) -> Any:
        def result(a: Any, b: Any) -> Any:
            if isinstance(a, Lanes) or isinstance(b, Lanes):
                return Lanes(types.boolean) if compares else widest(a, b)
            return None

        return result

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = widest(*signature.args)
        a, b = cast_all(context, builder, arguments, signature.args, kind)
        floats = kind.element == types.float64
        if compares:
            return (builder.fcmp_ordered if floats else builder.icmp_signed)(on_integers, a, b)
        return getattr(builder, on_floats if floats else on_integers)(a, b)

    lower_builtin(function, Lanes, Lanes)(build)
    for scalar in (types.Number, types.Boolean):
        lower_builtin(function, Lanes, scalar)(build)
        lower_builtin(function, scalar, Lanes)(build)


for _name, _instructions in {
    "add": ("add", "fadd"),
    "sub": ("sub", "fsub"),
    "mul": ("mul", "fmul"),
    "truediv": ("", "fdiv"),
    "and": ("and_",),
    "or": ("or_",),
    "lshift": ("shl",),
    "rshift": ("ashr",),
}.items():
    _teach_operator(getattr(operator, f"__{_name}__"), *_instructions)
    _teach_operator(getattr(operator, f"__i{_name}__"), *_instructions)
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _teach_operator(getattr(operator, _name), _sign)


def _pointers(context: Any, builder: Any, kinds: Any, arguments: Any) -> list[Any]:
    """Return, for each lane, the address of array[rows] or of array[rows, column]."""
    array, index, rest = (
        context.make_array(kinds[0])(context, builder, arguments[0]),
        arguments[1],
        [],
    )
    if isinstance(kinds[1], types.BaseTuple):
        index, *rest = cgutils.unpack_tuple(builder, index)
    return [
        cgutils.get_item_pointer(context, builder, kinds[0], array, [row, *rest])
        for row in taken_apart(builder, index)
    ]


@intrinsic
def _gather(_typing: Any, array: Any, index: Any) -> Any:
    kind = widest(array.dtype)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        loaded = map(builder.load, _pointers(context, builder, signature.args, arguments))
        return put_together(
            builder, [context.cast(builder, value, array.dtype, kind.element) for value in loaded]
        )

    return kind(array, index), build


@intrinsic
def _scatter(_typing: Any, array: Any, index: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values = taken_apart(
            builder, context.cast(builder, arguments[2], value, Lanes(array.dtype))
        )
        pointers = _pointers(context, builder, signature.args, arguments)
        for one, pointer in zip(values, pointers, strict=True):
            builder.store(one, pointer)

    return types.void(array, index, value), build


def _in_lanes(index: Any) -> bool:
    return isinstance(next(iter(getattr(index, "types", ())), index), Lanes)


@overload(operator.getitem, strict=False, jit_options=INLINE)
def _get(array: Any, index: Any) -> Any:
    return (lambda array, index: _gather(array, index)) if _in_lanes(index) else None


@overload(operator.setitem, strict=False, jit_options=INLINE)
def _set(array: Any, index: Any, value: Any) -> Any:
    return (lambda array, index, value: _scatter(array, index, value)) if _in_lanes(index) else None
