"""Kernels for inner loops, which allocate nothing and so need no reference counts."""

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
