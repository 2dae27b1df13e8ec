"""What each of the words in `words` compiles to. Importing this teaches them to numba."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, overload, register_jitable, type_callable

from hmmbook.compiling import words
from hmmbook.compiling.kernel import INLINE
from hmmbook.compiling.lanes import Lanes, cast_all, put_together, taken_apart, widest
from hmmbook.compiling.rows import read_rows, write_rows

_WORD, _CACHE_LINE = ir.IntType(64), 64


def _instruction(word: Any, result: Callable[..., Any]) -> Callable[[Any], Any]:
    """Compile `word` in place by the decorated function. `result` gives its type."""
    type_callable(word)(lambda _context: result)
    return lower_builtin(word, types.VarArg(types.Any))  # type: ignore[no-any-return]


def _floats(lane: Any) -> Any:
    return Lanes(types.float64) if isinstance(lane, Lanes) else types.float64


def _chosen(condition: Any, yes: Any, no: Any) -> Any:
    kind = widest(yes, no)
    return kind if any(isinstance(k, Lanes) for k in (condition, yes, no)) else kind.element


@_instruction(words.choose, _chosen)
def _choose(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    yes, no = cast_all(context, builder, arguments[1:], signature.args[1:], signature.return_type)
    return builder.select(arguments[0], yes, no)


@_instruction(
    words.lane_numbers, lambda lanes: Lanes(types.int64) if len(lanes) > 1 else types.int64
)
def _lane_numbers(_context: Any, builder: Any, signature: Any, _arguments: Any) -> Any:
    numbers = [_WORD(lane) for lane in range(len(signature.args[0]))]
    return put_together(builder, numbers) if len(numbers) > 1 else numbers[0]


@_instruction(words.rows_from, lambda first, lanes, table: Lanes(types.int64))
def _rows_from(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    # Each is worked out alone, because addresses are slow to get out of a vector.
    table = context.make_array(signature.args[2])(context, builder, arguments[2])
    last = builder.sub(builder.extract_value(table.shape, 0), _WORD(words.LANES))
    first = builder.select(builder.icmp_signed("<", arguments[0], last), arguments[0], last)
    return put_together(builder, [builder.add(first, _WORD(k)) for k in range(words.LANES)])


def _teach_extreme(word: Any, comparison: Any) -> None:
    @_instruction(word, lambda a, b: _chosen(a, a, b))
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = signature.return_type
        a, b = cast_all(context, builder, arguments, signature.args, kind)
        floats = getattr(kind, "element", kind) == types.float64
        compare = builder.fcmp_ordered if floats else builder.icmp_signed
        return builder.select(compare(comparison, a, b), a, b)


_teach_extreme(words.larger, ">")
_teach_extreme(words.smaller, "<")


def _teach_reduction(word: Any, instruction: str) -> None:
    @_instruction(word, lambda value: getattr(value, "element", value))
    def build(_context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if not isinstance(signature.args[0], Lanes):
            return arguments[0]
        if instruction == "fadd":
            return reduce(builder.fadd, taken_apart(builder, arguments[0]))
        mask = builder.bitcast(arguments[0], ir.IntType(words.LANES))
        return builder.icmp_unsigned(instruction, mask, mask.type(-(instruction == "==")))


_teach_reduction(words.some, "!=")
_teach_reduction(words.every, "==")
_teach_reduction(words.lane_sum, "fadd")


@_instruction(words.bits_of, lambda x: Lanes(types.int64))
@_instruction(words.float_of, lambda bits: Lanes(types.float64))
def _reinterpret(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))


register_jitable(words.zeros)
register_jitable(**INLINE)(words.padded)


@overload(words.exp, strict=False, jit_options=INLINE)
def _exp(x: Any) -> Any:
    return words.exp_in_lanes if isinstance(x, Lanes) else lambda x: math.exp(x)


@overload(words.log, strict=False, jit_options=INLINE)
def _log(x: Any) -> Any:
    if isinstance(x, Lanes):
        return words.log_in_lanes
    return lambda x: math.log(x) if x > 0 else -math.inf


@intrinsic
def _aligned(_typing: Any, array: Any) -> Any:
    """Move the array's data on to the next cache line, so that no vector straddles two."""

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        address = builder.add(builder.ptrtoint(view.data, _WORD), _WORD(_CACHE_LINE - 1))
        view.data = builder.inttoptr(builder.and_(address, _WORD(-_CACHE_LINE)), view.data.type)
        context.nrt.incref(builder, array, arguments[0])
        return view._getvalue()

    return array(array), build


@overload(words.room, strict=False)
def _room(shape: Any, lane: Any) -> Any:
    kind = _floats(lane)
    spare = 1 if isinstance(lane, Lanes) else _CACHE_LINE // 8
    return lambda shape, lane: _aligned(np.empty((shape[0] + spare, *shape[1:]), kind)[: shape[0]])


def _viewing(context: Any, builder: Any, kind: Any, data: Any, length: Any) -> Any:
    """Return an array over memory that something else keeps alive."""
    view, element = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
    size, data = _WORD(context.get_abi_sizeof(element)), builder.bitcast(data, element.as_pointer())
    context.populate_array(
        view, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None
    )
    return view._getvalue()


def _fixed_column(states: Any, lane: Any) -> Any:
    return types.Array(_floats(lane), 1, "C") if isinstance(states, types.UniTuple) else None


@_instruction(words.scratch, _fixed_column)
def _on_stack(context: Any, builder: Any, signature: Any, _arguments: Any) -> Any:
    kind, size = signature.return_type, words.padded(len(signature.args[0]))
    column = ir.ArrayType(context.get_data_type(kind.dtype), size)
    data = cgutils.alloca_once(builder, column, zfill=True)
    data.align = _CACHE_LINE
    return _viewing(context, builder, kind, data, _WORD(size))


@_instruction(words.own, lambda states, column: column)
def _own(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    fixed = isinstance(signature.args[0], types.UniTuple)
    return _on_stack(context, builder, signature, arguments) if fixed else arguments[1]


@overload(words.scratch, strict=False)
def _on_heap(states: Any, lane: Any) -> Any:
    return None if isinstance(states, types.UniTuple) else words.scratch


def _one_by_one(states: Any, lane: Any) -> bool:
    few = isinstance(states, types.UniTuple) and len(states) < words.STATES_WORTH_A_REGISTER
    return few or isinstance(lane, Lanes)


@_instruction(words.abreast, lambda states, lane: types.int64)
def _abreast(_context: Any, _builder: Any, signature: Any, _arguments: Any) -> Any:
    return _WORD(1 if _one_by_one(*signature.args[:2]) else words.LANES)


def _viewed(states: Any, lane: Any, array: Any) -> Any:
    # A model's matrix is laid out on cache lines, but a copy of it may not be.
    registers = types.Array(Lanes(types.float64), 1, "C", aligned=False)
    return array if _one_by_one(states, lane) else registers


@_instruction(words.by_register, _viewed)
def _by_register(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[2])(context, builder, arguments[2])
    length = builder.udiv(array.nitems, _abreast(context, builder, signature, ()))
    return _viewing(context, builder, signature.return_type, array.data, length)


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[Any, Any]:
    """Return where the row starts, or a list with each lane's start, and where the line starts."""
    table, line = (
        context.make_array(signature.args[k])(context, builder, arguments[k]).data for k in (0, 3)
    )

    def start(row: Any) -> Any:
        return builder.gep(table, [builder.mul(row, arguments[2])])

    if isinstance(signature.args[1], Lanes):
        return [start(row) for row in taken_apart(builder, arguments[1])], line
    return start(context.cast(builder, arguments[1], signature.args[1], types.int64)), line


def _row(table: Any, row: Any, count: Any, line: Any) -> Any:
    """Return no type, which stops the compiler, unless the rows are floats that lie end to end."""
    packed = table.layout == "C" and table.dtype == types.float64
    return types.Array(line.dtype, 1, "C") if packed else None


@_instruction(words.row_of, _row)
def _row_of(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    start, line = _addresses(context, builder, signature, arguments)
    if isinstance(start, list):
        read_rows(builder, arguments[2], start, line)
        start = line
    return _viewing(context, builder, signature.return_type, start, arguments[2])


@_instruction(
    words.set_row, lambda table, row, count, line: _row(table, row, count, line) and types.none
)
def _set_row(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (start, line), count = _addresses(context, builder, signature, arguments), arguments[2]
    if isinstance(start, list):
        write_rows(builder, count, start, line)
    else:
        with cgutils.for_range(builder, count) as loop:
            value = builder.load(builder.gep(line, [loop.index]))
            builder.store(value, builder.gep(start, [loop.index]))
    return context.get_dummy_value()


@intrinsic
def _prefetch(_typing: Any, address: Any) -> Any:
    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(call, [builder.inttoptr(arguments[0], pointer), flag(0), flag(3), flag(1)])

    return types.void(address), build


@overload(words.fetch_ahead, strict=False, jit_options=INLINE)
def _fetch_ahead(states: Any, table: Any, codes: Any, row: Any) -> Any:
    def fetch(states: Any, table: Any, codes: Any, row: Any) -> None:
        if len(table) > 1024 and 0 <= row + 8 < len(codes):
            first = np.int64(table.ctypes.data) + 8 * len(states) * np.int64(codes[row + 8])
            for line in range(0, 8 * min(len(states), 32) + 56, _CACHE_LINE):
                _prefetch(first + line)

    # Lanes already wait for several rows at once.
    return (lambda states, table, codes, row: None) if isinstance(row, Lanes) else fetch
