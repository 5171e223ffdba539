"""Processor instructions that numba has no function for. Only kernels can call them."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """The set bits of a 64-bit word."""
    return types.int64(word), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that is not 0, in the word's own type."""
    return word(word), lambda _, builder, __, args: builder.cttz(args[0], ir.IntType(1)(0))


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c` with one rounding."""
    return types.float64(a, b, c), lambda _, builder, __, args: builder.fma(*args)


@intrinsic
def prefetch(_: Any, address: Any) -> Any:
    """Start to load the memory at an address, such as `array.ctypes.data`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
        to_read, to_keep, as_data = flag(0), flag(3), flag(1)
        builder.call(function, [builder.inttoptr(args[0], pointer), to_read, to_keep, as_data])

    return types.void(types.uintp), generate
