"""Kernels for inner loops, which allocate nothing and so need no reference counts."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from evofeat.jit.compiled import Function, kernel

try:
    from evofeat.jit.compact import CompactCompiler

    _PIPELINE = {"pipeline_class": CompactCompiler}
except (ImportError, AttributeError):
    _PIPELINE = {}


def entry(function: Function) -> Function:
    """A kernel that Python calls. It works only in arrays that it is given."""
    dispatcher: Any = kernel(_nrt=False, no_cfunc_wrapper=True)(function)
    # Before it loads a cached kernel, numba readies its whole compiler and its allocator. That is
    # a fifth of a run's start, and a kernel that allocates nothing needs neither.
    cache = getattr(dispatcher, "_cache", None)
    if cache is not None and hasattr(cache, "_load_overload"):
        cache.load_overload = cache._load_overload
    return dispatcher


def inlined(function: Function) -> Function:
    """A kernel that only other kernels can call.

    Passing a tuple of arrays costs as much as scanning a small node, so it is compiled into its
    callers. Leaving out its wrappers halves the time to compile it, and leaving its loops for the
    entry to unroll and vectorise saves a sixth more. It cannot return an array, except in a tuple.
    """
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return kernel(_nrt=False, **_PIPELINE, **options)(function)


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
