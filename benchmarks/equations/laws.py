"""Laws to find, the rows drawn from them, and the rule for whether one was found."""

import json
import random
import signal
import zlib
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import sympy

from benchmarks.datasets import find

ROWS = 1000
BASE_UNITS = ("m", "s", "kg", "K", "V")
SECONDS_TO_COMPARE = 2


class Law(NamedTuple):
    name: str
    formula: str
    ranges: dict
    units: dict | None = None
    target_unit: str | None = None

    def expression(self, text=None):
        """Only for the benchmark's own texts, since SymPy runs them as code."""
        names = {name: symbol(name) for name in self.ranges}
        return sympy.sympify(text or self.formula, {**names, "arcsin": sympy.asin})

    def rows(self, noise=0.0, irrelevant=0, widening=1.0):
        """`noise` is a share of the target's root mean square. Rows with no value are left out."""
        rng = np.random.default_rng([zlib.crc32(self.name.encode()), int(widening > 1)])
        X = pd.DataFrame(
            {
                name: rng.uniform(
                    low / widening if low > 0 else low * widening, high * widening, ROWS
                )
                for name, (low, high) in self.ranges.items()
            }
        )
        y = values(self.expression(), X)
        X, y = X[np.isfinite(y)], y[np.isfinite(y)]
        y = y + noise * np.sqrt(np.mean(y**2)) * rng.normal(size=len(y))
        X = X.assign(**{f"other_{k}": rng.uniform(1, 5, len(y)) for k in range(irrelevant)})
        return X[rng.permutation(X.columns)] if irrelevant else X, y


def symbol(name):
    return sympy.Symbol(name, positive=True)


def with_positive_symbols(expression):
    return expression.xreplace({s: symbol(s.name) for s in expression.free_symbols})


def values(expression, X):
    symbols = {s.name: s for s in expression.free_symbols}
    with np.errstate(all="ignore"):
        function = sympy.lambdify([symbols.get(n, symbol(n)) for n in X], expression, "numpy")
        return function(*X.to_numpy().T) * np.ones(len(X))


def feynman():
    """The 100 equations of Udrescu and Tegmark, and the names of the 25 that were set aside."""
    laws = []
    for row in pd.read_csv(find("feynman")).itertuples():
        variables = json.loads(row.variables)
        ranges = {each["name"]: (each["low"], each["high"]) for each in variables}
        units = {each["name"]: _unit(each["units"]) for each in variables}
        laws.append(Law(row.id, row.formula, ranges, units, _unit(json.loads(row.output_units))))
    return laws, {laws[at].name for at in random.Random(0).sample(range(100), 25)}


def _unit(exponents):
    return "*".join(f"{u}^{e}" for u, e in zip(BASE_UNITS, exponents, strict=True) if e)


def is_found(law, expression, noise):
    """It must predict rows from ranges half as wide again, and be the law but for its constants."""
    expression = with_positive_symbols(expression)
    if expression.free_symbols != law.expression().free_symbols:
        return False
    X, y = law.rows(widening=1.5)
    errors = np.nan_to_num(np.abs(values(expression, X) - y), nan=1e300, posinf=1e300)
    if np.quantile(errors, 0.9) > max(3 * noise, 1e-4) * np.quantile(np.abs(y), 0.9):
        return False
    return same_form(expression, law.expression())


def same_form(found, true):
    """Whether SymPy makes them alike but for coefficients. Powers and signs must agree."""
    found, true = map(_with_exact_powers, (found, true))
    with suppress(TimeoutError), _time_limit(SECONDS_TO_COMPARE):
        for rewrite in (lambda e: e, sympy.expand, _one_fraction, lambda e: _one_fraction(e**2)):
            if _skeleton(rewrite(found)) == _skeleton(rewrite(true)):
                return True
        if not found.has(sympy.Float):
            difference = sympy.expand((found - true).rewrite(sympy.exp))
            return difference == 0 or not sympy.simplify(found / true).free_symbols
    return False


def _with_exact_powers(expression):
    return expression.replace(
        lambda part: part.is_Pow and part.exp.is_Float,
        lambda part: part.base ** sympy.Rational(f"{float(part.exp):.9g}"),
    )


def _one_fraction(expression):
    above, below = sympy.fraction(sympy.together(sympy.expand_trig(expression)))
    return sympy.factor_terms(sympy.expand(above)) / sympy.factor_terms(sympy.expand(below))


def _skeleton(expression):
    """With 1 or -1 for each coefficient and each added constant."""
    if not expression.free_symbols:
        return sympy.sign(expression)
    if expression.is_Pow and not expression.exp.free_symbols:
        return _skeleton(expression.base) ** expression.exp
    if expression.is_Add:
        constant, rest = expression.as_independent(*expression.free_symbols)
        return sympy.Add(sympy.sign(constant), *map(_skeleton, sympy.Add.make_args(rest)))
    return expression.func(*map(_skeleton, expression.args)) if expression.args else expression


@contextmanager
def _time_limit(seconds):
    def stop(*_):
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
