"""Fixed-width vectors for numba kernels, as LLVM vector types.

LLVM maps them to whatever the processor has, so nothing here names an instruction set. Vectors
take the usual operators, with each other or with a scalar, and never widen. Wherever a function
wants `lanes`, pass a constant or a vector of that many lanes. Nothing checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_INT32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _primitive(define: Callable[..., Any]) -> Any:
    return intrinsic(prefer_literal=True)(define)


def _lanes(lanes: Any) -> int:
    return lanes.lanes if isinstance(lanes, Vector) else lanes.literal_value


def _kind(vector: Vector) -> int:
    """Index into (unsigned, signed, float) choices."""
    return 2 if isinstance(vector.dtype, types.Float) else int(getattr(vector.dtype, "signed", False))


def _shuffle(builder: Any, left: Any, right: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(_INT32, len(picks)), picks))


def _as_vector(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    empty = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, given, wanted.dtype), _INT32(0))
    return _shuffle(builder, first, empty, [0] * wanted.lanes)


def _call(builder: Any, name: str, vector: Vector, *arguments: Any) -> Any:
    suffix = f"v{vector.lanes}{'iif'[_kind(vector)]}{vector.dtype.bitwidth}"
    signature = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, arguments)


def _pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Address of `array[index]`, from a call's first two arguments."""
    array_type, index_type = signature.args[:2]
    if isinstance(index_type, types.BaseTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True))
    else:
        parts = [(values[1], index_type)]
    indices = [context.cast(builder, value, given, types.intp) for value, given in parts]
    array = context.make_array(array_type)(context, builder, values[0])
    return cgutils.get_item_pointer(context, builder, array_type, array, indices)


def _define_operator(functions: list[Any], emit: Callable[..., Any], compares: bool = False) -> None:
    def typer(left: Any, right: Any) -> Vector | None:
        if isinstance(left, Vector) and (right == left or isinstance(right, types.Number)):
            return Vector(types.boolean, left.lanes) if compares else left
        return None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, given = signature.args
        return emit(builder, vector, values[0], _as_vector(context, builder, values[1], given, vector))

    for function in functions:
        type_callable(function)(lambda _: typer)
        lower_builtin(function, Vector, Vector)(lower)
        lower_builtin(function, Vector, types.Number)(lower)


def _define_arithmetic(name: str, *instructions: str) -> None:
    _define_operator(
        [getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")],
        lambda builder, vector, a, b: getattr(builder, instructions[_kind(vector)])(a, b),
    )


def _define_comparison(function: Any, symbol: str) -> None:
    methods = ("icmp_unsigned", "icmp_signed", "fcmp_ordered")
    _define_operator(
        [function],
        lambda builder, vector, a, b: getattr(builder, methods[_kind(vector)])(symbol, a, b),
        compares=True,
    )


_define_arithmetic("add", "add", "add", "fadd")
_define_arithmetic("sub", "sub", "sub", "fsub")
_define_arithmetic("mul", "mul", "mul", "fmul")
_define_arithmetic("truediv", "udiv", "sdiv", "fdiv")
_define_arithmetic("and", "and_", "and_")
_define_arithmetic("or", "or_", "or_")
_define_arithmetic("xor", "xor", "xor")
_define_arithmetic("lshift", "shl", "shl")
_define_arithmetic("rshift", "lshr", "ashr")
_define_comparison(operator.eq, "==")
_define_comparison(operator.ne, "!=")
_define_comparison(operator.lt, "<")
_define_comparison(operator.gt, ">")


@_primitive
def load(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Consecutive elements from `array[index]` on."""
    vector = Vector(array.dtype, _lanes(lanes))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _pointer(context, builder, signature, values)
        return builder.load(builder.bitcast(address, context.get_value_type(vector).as_pointer()), align=1)

    return vector(array, index, lanes), emit


@_primitive
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _pointer(context, builder, signature, values)
        builder.store(values[2], builder.bitcast(address, values[2].type.as_pointer()), align=1)

    return (types.none(array, index, vector), emit) if vector.dtype == array.dtype else None


@_primitive
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start fetching `array[index]` into the cache; harmless at any address."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_pointer(context, builder, signature, values), cgutils.voidptr_t)
        declared = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, declared, "llvm.prefetch.p0")
        builder.call(function, [address, _INT32(0), _INT32(2), _INT32(1)])

    return types.none(array, index), emit


@_primitive
def splat(typing: Any, value: Any, dtype: Any, lanes: Any) -> Any:
    vector = Vector(dtype.dtype, _lanes(lanes))
    return vector(value, dtype, lanes), lambda c, b, _, values: _as_vector(c, b, values[0], value, vector)


@_primitive
def lane_numbers(typing: Any, dtype: Any, lanes: Any) -> Any:
    vector = Vector(dtype.dtype, _lanes(lanes))
    numbers = list(range(vector.lanes))
    return vector(dtype, lanes), lambda context, *_: ir.Constant(context.get_value_type(vector), numbers)


@_primitive
def first_lane(typing: Any, vector: Any) -> Any:
    return vector.dtype(vector), lambda _, builder, __, values: builder.extract_element(values[0], _INT32(0))


def _conversion(source: Vector, dtype: Any) -> tuple[Vector, Callable[..., Any]]:
    target = Vector(dtype, source.lanes)
    before, after = getattr(source.dtype, "bitwidth", 1), dtype.bitwidth
    if _kind(source) == _kind(target) == 2:
        instruction = "fpext" if after > before else "fptrunc"
    elif _kind(target) == 2:
        instruction = "sitofp" if _kind(source) else "uitofp"
    elif _kind(source) == 2:
        instruction = "fptosi"
    else:
        instruction = "trunc" if after < before else "sext" if _kind(source) else "zext"

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(values[0], context.get_value_type(target))

    return target, emit


@_primitive
def convert(typing: Any, vector: Any, like: Any) -> Any:
    """Each lane as another number type: that of `like`, a NumPy scalar type or a vector."""
    target, emit = _conversion(vector, like.dtype)
    return target(vector, like), emit


@_primitive
def widen(typing: Any, vector: Any) -> Any:
    """Lanes with room for exact differences and short sums: int32 for 8- and 16-bit integers, else
    float64."""
    narrow = isinstance(vector.dtype, types.Integer) and vector.dtype.bitwidth <= 16
    target, emit = _conversion(vector, types.int32 if narrow else types.float64)
    return target(vector), emit


@_primitive
def reinterpret(typing: Any, vector: Any, dtype: Any) -> Any:
    """The same bits as lanes of another type."""
    target = Vector(dtype.dtype, vector.lanes * vector.dtype.bitwidth // dtype.dtype.bitwidth)
    return target(vector, dtype), lambda c, builder, _, v: builder.bitcast(v[0], c.get_value_type(target))


@_primitive
def where(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(
            values[0], values[1], _as_vector(context, builder, values[2], if_false, if_true)
        )

    return if_true(condition, if_true, if_false), emit


@_primitive
def any_lane(typing: Any, condition: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], ir.IntType(condition.lanes))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(condition), emit


@_primitive
def count_ones(typing: Any, vector: Any) -> Any:
    return vector(vector), lambda _, builder, __, values: _call(builder, "ctpop", vector, *values)


@_primitive
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes, which are whole numbers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        declared = ir.FunctionType(values[0].type.element, [values[0].type])
        name = f"llvm.vector.reduce.add.v{vector.lanes}i{vector.dtype.bitwidth}"
        return builder.call(cgutils.get_or_insert_function(builder.module, declared, name), values)

    return vector.dtype(vector), emit


@_primitive
def leading_zeros(typing: Any, vector: Any) -> Any:
    return vector(vector), lambda _, b, __, values: _call(b, "ctlz", vector, values[0], cgutils.false_bit)


@_primitive
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c` in floats, rounded once on every processor."""
    return a(a, b, c), lambda _, builder, __, values: _call(builder, "fma", a, *values)


@_primitive
def transpose_tile(typing: Any, source: Any, source_at: Any, target: Any, target_at: Any) -> Any:
    """Copy 8 rows × 16 columns of 16-bit `source` to 16 rows × 8 columns of `target`."""

    def interleave(builder: Any, a: Any, b: Any, half: int) -> Any:
        # Stays within each 128 bits, which every vector unit does in one instruction.
        picks = [block + half + i + side for block in (0, 8) for i in range(4) for side in (0, 16)]
        return _shuffle(builder, a, b, picks)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def row(side: int, number: int, lanes: int) -> Any:
            array_type, index_type = signature.args[side : side + 2]
            corner = _pointer(context, builder, types.none(array_type, index_type), values[side : side + 2])
            strides = context.make_array(array_type)(context, builder, values[side]).strides
            stride = builder.extract_value(strides, 0)
            row_type = ir.VectorType(ir.IntType(16), lanes).as_pointer()
            return cgutils.pointer_add(builder, corner, builder.mul(stride, stride.type(number)), row_type)

        rows = [builder.load(row(0, number, 16), align=1) for number in range(8)]
        for _ in range(3):
            rows = [interleave(builder, rows[i], rows[i + 4], half) for i in range(4) for half in (0, 4)]
        for number in range(16):
            both, start = rows[number % 8], number // 8 * 8
            builder.store(
                _shuffle(builder, both, both, [*range(start, start + 8)]), row(2, number, 8), align=1
            )

    return types.none(source, source_at, target, target_at), emit


@_primitive
def lane_count(typing: Any, vector: Any) -> Any:
    return types.intp(vector), lambda context, *_: context.get_constant(types.intp, vector.lanes)


@_primitive
def item_bytes(typing: Any, array: Any) -> Any:
    """`array.itemsize`, as a constant that the compiler can fold."""
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, array.dtype.bitwidth // 8)
