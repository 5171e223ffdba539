"""The rows that an equation is fitted to, and the kinds of noise that they may have."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Bools, Floats, Ints
from evofeat.search.evo.equation.least_squares import POSITIVE, TERM, evaluate, minimise
from evofeat.search.evo.equation.terms import BRACKET, INPUT, Factor, Sum, Term

EXACT = 1e-18
"""An unexplained share of the variance that is mere rounding."""

_WORK_OF_A_FIT = 80_000


class Layout(NamedTuple):
    """An equation as the kernels read it. `parts` has the term or factor of each node."""

    nodes: Ints
    numbers: Floats
    free: Bools
    parts: list[Term | Factor]

    def terms(self) -> Sum:
        kinds, parents, sources = self.nodes.tolist()
        numbers, free = self.numbers.tolist(), self.free.tolist()
        children: list[list] = [[] for _ in kinds]
        for node in range(len(kinds) - 1, 0, -1):
            held, number = tuple(children[node][::-1]), (numbers[node], free[node])
            kind = INPUT if kinds[node] == POSITIVE else kinds[node]
            part = (
                Term(held, *number) if kind == TERM else Factor(kind, sources[node], held, *number)
            )
            children[parents[node]].append(part)
        return tuple(children[0][::-1])


class Fit(NamedTuple):
    """`error` is the unexplained share of the variance. `minimise` gives the arrays."""

    layout: Layout
    noise: int
    error: float
    values: Floats
    residuals: Floats
    jacobian: Floats
    slopes: Floats
    centres: Floats


class Noise:
    """Errors that are alike on the scale asinh(y / knee): absolute below the knee, relative above.

    A knee of 0 stands for errors that are absolute throughout.
    """

    def __init__(self, knee: float, target: Floats, weights: Floats) -> None:
        self.knee = knee
        self.target = self.scale(target)
        size = np.abs(self.target).max() or 1.0
        mean = np.average(self.target / size, weights=weights)
        spread = size * np.sqrt(np.average((self.target / size - mean) ** 2, weights=weights))
        spread = max(spread, 1e-6 * size)
        self.weights = np.sqrt(weights / weights.sum()) / spread
        stretch = np.hypot(target, knee) if knee else np.ones(len(target))
        self.sensitivity = self.weights / stretch
        # What makes likelihoods on different scales comparable.
        self.offset = float(np.log(stretch).sum() + len(target) * np.log(spread))

    def scale(self, values: Floats) -> Floats:
        return np.arcsinh(values / self.knee) if self.knee else values

    def error(self, values: Floats) -> float:
        return float(np.sum((self.weights * (self.target - self.scale(values))) ** 2))


@dataclass
class Rows:
    """`inputs` has shape (inputs, rows). `positive` says which are above 0 in the whole table.

    `work` counts the values computed in fits: a measure of time that is the same in every run.
    """

    inputs: Floats
    target: Floats
    weights: Floats
    positive: Bools
    knees: list[float]
    work: int = 0

    def __post_init__(self) -> None:
        self.data = np.array(self.inputs, order="C")
        self.data[self.positive] = np.log(self.inputs[self.positive])
        self.noises = [Noise(knee, self.target, self.weights) for knee in self.knees]
        self._kinds = np.where(self.positive, POSITIVE, INPUT).tolist()

    @classmethod
    def of(cls, inputs: Floats, target: Floats, weights: Floats, loss: str) -> "Rows":
        """The `loss` "squared_error" allows only absolute noise, and "gamma" only relative."""
        sizes, knees = np.abs(target[target != 0]), [0.0]
        if len(sizes):
            knees.append(float(np.median(sizes)))
        if (target > 0).all() or (target < 0).all():
            knees.append(float(max(sizes.min() / 1e3, sizes.max() / 1e290, 1e-305)))
        knees = {"squared_error": knees[:1], "gamma": knees[-1:]}.get(loss, knees)
        return cls(inputs, target, weights, inputs.min(axis=1) > 0, knees)

    def __len__(self) -> int:
        return len(self.target)

    def first(self, count: int) -> "Rows":
        if count >= len(self):
            return self
        target, weights = self.target[:count], self.weights[:count]
        return Rows(self.inputs[:, :count], target, weights, self.positive, self.knees)

    def layout(self, terms: Sum, frees_coefficients: bool = True) -> Layout:
        """The first coefficient in brackets stays fixed: the one outside does its work."""
        nodes, numbers, free = [(BRACKET, -1, 0)], [1.0], [False]
        parts: list[Term | Factor] = [Factor(BRACKET)]

        def add(terms: Sum, parent: int, in_brackets: bool) -> None:
            for position, term in enumerate(terms):
                node = len(nodes)
                nodes.append((TERM, parent, 0))
                numbers.append(term.coefficient)
                free.append((frees_coefficients or term.free) and (position > 0 or not in_brackets))
                parts.append(term)
                for factor in term.factors:
                    kind = self._kinds[factor.index] if factor.kind == INPUT else factor.kind
                    nodes.append((kind, node, factor.index))
                    numbers.append(factor.power)
                    free.append(factor.free)
                    parts.append(factor)
                    if factor.terms:
                        add(factor.terms, len(nodes) - 1, kind == BRACKET)

        add(terms, 0, False)
        return Layout(np.array(nodes).T.copy(), np.array(numbers, float), np.array(free), parts)

    def values(self, terms: Sum) -> Floats:
        layout = self.layout(terms)
        inner, base = np.empty((2, len(layout.numbers), len(self)))
        evaluate(layout.nodes, layout.numbers, self.data, inner, base)
        return inner[0]

    def fit(self, layout: Layout, noise: int, tries: int) -> Fit:
        scale, free = self.noises[noise], layout.free.copy()
        left, error, numbers, *arrays = minimise(
            layout.nodes,
            layout.numbers,
            free,
            self.data,
            scale.target,
            scale.weights,
            scale.knee,
            tries,
        )
        self.work += _WORK_OF_A_FIT + (2 + tries - left) * len(numbers) * len(self)
        fitted = Layout(layout.nodes, numbers, free, layout.parts)
        return Fit(fitted, noise, max(error, EXACT), *arrays)

    def misfit(self, error: float, noise: int) -> float:
        """The negative log likelihood, in nats, but for a constant."""
        return len(self) / 2 * float(np.log(max(error, EXACT))) + self.noises[noise].offset

    def likeliest_noise(self, values: Floats) -> int:
        misfits = [self.misfit(noise.error(values), at) for at, noise in enumerate(self.noises)]
        return int(np.argmin(np.nan_to_num(misfits, nan=np.inf)))
