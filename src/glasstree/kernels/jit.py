"""How every kernel is compiled, and the few machine operations that Numba does not offer."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

#: The newest Numba whose private names were tried. A later one gets only its public interface.
TRIED_UP_TO = (0, 68)

_OPTIONS = {"nogil": True, "error_model": "numpy"}
_IS_TRIED = tuple(numba.version_info.short) <= TRIED_UP_TO
if _IS_TRIED:
    from glasstree.kernels import numba_internals as internals

#: Up to so many rows, a `prefetch` only costs time.
FITS_IN_CACHE = 20_000

_FOUR, _VECTOR = numba.types.UniTuple(numba.float64, 4), ir.VectorType(ir.DoubleType(), 4)


@cache
def _sources_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the result on disk where a cache folder is writable."""
    # Numba files machine code under this name, and watches only the function's own file.
    function.__qualname__ += f"_{_sources_digest()}"
    try:
        if _IS_TRIED:
            return cast(Function, internals.cached_kernel(function, _OPTIONS))
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:
        return cast(Function, numba.njit(**_OPTIONS)(function))


def helper(function: Function) -> Function:
    """A function that only kernels may call: it need have no machine code of its own."""
    lean = internals.HELPER_OPTIONS if _IS_TRIED else {}
    return cast(Function, numba.njit(**_OPTIONS, **lean)(function))


def any_layout(function: Function) -> Function:
    """A kernel compiled once, whatever the strides and flags of its first argument, a matrix.

    Of the other arguments only the last may vary in type, by its dtype.
    """
    compiled = kernel(function)
    return cast(Function, internals.for_any_layout(compiled)) if _IS_TRIED else compiled


def _lowest_bit(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 1))

    return numba.int64(numba.uint64), generate


def _four_at(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    assert signature.args[0].layout == "C"
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _load_four(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = builder.load(_four_at(context, builder, signature, arguments), align=8)
        lanes = [builder.extract_element(vector, ir.IntType(32)(lane)) for lane in range(4)]
        return context.make_tuple(builder, _FOUR, lanes)

    return _FOUR(array, numba.int64), generate


def _add_four(_: Any, array: Any, at: Any, four: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, vector = _four_at(context, builder, signature, arguments), _VECTOR(None)
        for lane in range(4):
            value = builder.extract_value(arguments[2], lane)
            vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
        builder.store(builder.fadd(builder.load(address, align=8), vector), address, align=8)

    return numba.void(array, numba.int64, _FOUR), generate


def _times_four(_: Any, factor: Any, four: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = [builder.extract_value(arguments[1], lane) for lane in range(4)]
        return context.make_tuple(builder, _FOUR, [builder.fmul(arguments[0], x) for x in lanes])

    return _FOUR(numba.float64, _FOUR), generate


def _prefetch(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        byte, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [byte, flag, flag, flag])
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [byte], shape)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), byte)
        builder.call(instruction, [address, flag(0), flag(3), flag(1)])

    return numba.void(array, numba.int64), generate


#: Start loading `array.flat[at]` into the processor's cache.
prefetch: Callable[[Any, Any], None] = intrinsic(_prefetch)
#: The position of the lowest set bit of a non-zero word.
lowest_bit: Callable[[Any], int] = intrinsic(_lowest_bit)
#: `array.flat[at:at + 4]`, held in one register.
load_four: Callable[[Any, Any], Any] = intrinsic(_load_four)
#: `factor * four`.
times_four: Callable[[Any, Any], Any] = intrinsic(_times_four)
#: `array.flat[at:at + 4] += four` as one instruction.
add_four: Callable[[Any, Any, Any], None] = intrinsic(_add_four)
