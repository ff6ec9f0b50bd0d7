"""Numba decorators and LLVM intrinsics for the kernel's loops."""

import logging
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from llvmlite import ir
from numba.core import event
from numba.extending import intrinsic

BLOCK_SIZE = 64  # accumulator slots in one vector comparison

# Numba tests every signed index for wrap-around, so the loops index with unsigned numbers.
uint64: Callable[[Any], Any] = numba.uint64


# No loop allocates, so reference counts are off: threads would otherwise contend for those of shared arrays.
# `_nrt` is private to Numba and has no public equivalent. Without it, ranking takes about four times the CPU time.
JIT_OPTIONS: dict[str, Any] = {"nogil": True, "cache": True, "error_model": "numpy", "_nrt": False}
SOURCE_DIGEST = zlib.crc32(b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py"))))


class CompilationNotice(event.Listener):
    """Says why the first build after an install pauses. A function that is loaded from the cache raises no event."""

    is_logged = False

    def on_start(self, compilation: Any) -> None:
        if not self.is_logged and compilation.data["dispatcher"].py_func.__module__.startswith("mutuals."):
            self.is_logged = True
            logging.getLogger("mutuals").warning("mutuals: compiling the kernel. Later builds reuse it.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", CompilationNotice())  # type: ignore[no-untyped-call]


def jit[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    # Numba's cache notices a change to the function's own file, but not to those that it calls into.
    function.__qualname__ += f"_{SOURCE_DIGEST:x}"
    return cast(Function, numba.njit(**JIT_OPTIONS | options)(function))


def jit_internal[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """For functions that only compiled code calls. Their wrappers for Python would take most of the compile time."""
    return jit(function, cache=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)


def jit_inline[Function: Callable[..., Any]](function: Function) -> Function:
    """For functions that take tuples of arrays, which a call would copy field by field."""
    return jit_internal(function, forceinline=True)


def _prefetch(_typing_context: Any, array: Any, index: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        int32 = ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [address.type, int32, int32, int32])
        read, locality, data_cache = int32(0), int32(3), int32(1)
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [address.type], function_type),
            [address, read, locality, data_cache],
        )
        return context.get_dummy_value()

    return numba.types.void(array, index), generate_code


# prefetch(array, index) starts loading array[index]. It is harmless out of bounds.
prefetch = cast(Callable[[Any, Any], None], intrinsic(_prefetch))


def _count_bits(_typing_context: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


count_bits = cast(Callable[[Any], Any], intrinsic(_count_bits))


@jit_inline
def count_trailing_zeros(word: Any) -> Any:
    return count_bits(~word & (word - uint64(1)))


def _mask_at_least(_typing_context: Any, array: Any, start: Any, minimum: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        item_type = context.get_value_type(array.dtype)
        vector_type = ir.VectorType(item_type, BLOCK_SIZE)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), vector_type.as_pointer())
        first = builder.insert_element(vector_type(None), builder.trunc(arguments[2], item_type), ir.IntType(32)(0))
        broadcast = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), BLOCK_SIZE)(None))
        flags = builder.icmp_unsigned(">=", builder.load(address, align=item_type.width // 8), broadcast)
        return builder.bitcast(flags, ir.IntType(BLOCK_SIZE))

    return numba.uint64(array, start, minimum), generate_code


# mask_at_least(array, start, minimum) has bit i set if array[start + i] >= minimum, for i < BLOCK_SIZE.
mask_at_least = cast(Callable[[Any, Any, Any], Any], intrinsic(_mask_at_least))
