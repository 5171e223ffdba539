"""Kernels for inner loops, which allocate nothing and so need no reference counts."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from evofeat.compiled import Function, kernel


def entry(function: Function) -> Function:
    """A kernel that Python calls. It works only in arrays that it is given."""
    return kernel(_nrt=False)(function)


def inlined(function: Function) -> Function:
    """A kernel that only other kernels can call.

    Passing a tuple of arrays costs as much as scanning a small node, so it is compiled into its
    callers. Leaving out its wrappers halves the time to compile it. It cannot return an array,
    except in a tuple.
    """
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return kernel(_nrt=False, **options)(function)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """In a kernel, `prefetch(array, index)` starts to load an item of a flat array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
        to_read, to_keep, as_data = flag(0), flag(3), flag(1)
        builder.call(function, [address, to_read, to_keep, as_data])

    return types.void(array, index), generate
