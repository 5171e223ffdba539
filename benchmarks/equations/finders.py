"""The two searches. Each gives its front as SymPy expressions, and its choice."""

import time
import warnings
from typing import NamedTuple

import sympy

from evofeat import EvofeatWarning, EvoRegressor
from evofeat.search.progress import watching

_OPERON_SYMBOLS = "add,sub,mul,div,square,sqrt,exp,log,sin,cos,tanh,constant,variable"
_NEGLIGIBLE = 1e-4


class Found(NamedTuple):
    chosen: sympy.Expr
    front: list
    seconds: float


def evofeat(X, y, seconds, seed=0, **settings):
    """It is interrupted after the step that passes `seconds` of CPU time."""
    model = EvoRegressor(learner="equation", random_state=seed, n_jobs=1, **settings)
    started = time.process_time()

    def stop_when_late(*_):
        if time.process_time() > started + seconds:
            raise KeyboardInterrupt

    with watching(stop_when_late), warnings.catch_warnings():
        warnings.simplefilter("ignore", EvofeatWarning)
        try:
            model.fit(X, y)
        except KeyboardInterrupt:
            if time.process_time() < started + seconds:
                raise
    spent = time.process_time() - started
    front = [model.at_size(entry["size"]).to_sympy() for entry in model.front_]
    return Found(model.to_sympy(), front, spent)


def operon(X, y, seconds, seed=0):
    """Its own limit is on the wall clock, so it runs a few generations at a time."""
    from pyoperon.sklearn import SymbolicRegressor

    model = SymbolicRegressor(
        allowed_symbols=_OPERON_SYMBOLS,
        objectives=["r2", "length"],
        optimizer_iterations=3,
        generations=2,
        warm_start=True,
        random_state=seed,
    )
    started = time.process_time()
    while time.process_time() < started + seconds:
        model.fit(X.to_numpy(), y)
    spent = time.process_time() - started
    names = {f"X{at + 1}": sympy.Symbol(name) for at, name in enumerate(X)}

    def expression(tree):
        return _without_traces(sympy.sympify(model.get_model_string(tree, 9), names))

    return Found(
        expression(model.model_), [expression(each["tree"]) for each in model.pareto_front_], spent
    )


def _without_traces(expression):
    """Operon always adds a constant, and snaps nothing."""
    if not expression.is_Add:
        return expression
    return sympy.Add(*(t for t in expression.args if not (t.is_Number and abs(t) < _NEGLIGIBLE)))
