"""Counting rows into a `Population`: the training rows, and new rows in the same bands."""

from dataclasses import dataclass, field, replace

import numpy as np

from evofeat.arrays import Floats
from evofeat.formula.formula import Formula
from evofeat.model.model import Model
from evofeat.model.population import Distribution, Population, Tally

_LEAST_OF_A_CLASS = 10
"""The quartiles of fewer rows would give away too much of each."""


@dataclass
class Census:
    """Encoded rows, with their `outcomes`: positions among classes, amounts or times.

    It remembers each column's and formula's distribution, which the models of one search share.
    """

    data: Floats
    weights: Floats
    outcomes: Floats
    events: float | None = None
    _columns: dict[int, list[Distribution]] = field(default_factory=dict)
    _formulas: dict[Formula, Distribution] = field(default_factory=dict)

    def recorded_in(self, model: Model, most_scored: int) -> Model:
        """The model with its `population`. Formulas and predictions are taken of a sample."""
        data, weights = self._sample(most_scored)
        columns = {column: self._column(model, column) for column in model.needed_columns()}
        formulas = {f: model.features[f] for f in model.used_formulas()}
        if not set(formulas.values()) <= self._formulas.keys():
            values = model.solution.read(data)
            for feature, formula in formulas.items():
                if formula not in self._formulas:
                    tally = Tally.of(values[:, feature], weights)
                    self._formulas[formula] = Distribution.of_numbers(tally)
        outcome = self._outcome(model)
        overall, *by_class = (
            {column: parts[part] for column, parts in columns.items()}
            for part in range(1 + len(self._classes(model)))
        )
        population = Population(
            n_rows=len(self.weights),
            outcome=outcome,
            prediction=outcome if model.scorer.recalls_rows else _prediction(model, data, weights),
            columns=overall,
            formulas={feature: self._formulas[formula] for feature, formula in formulas.items()},
            by_class=tuple(by_class),
            events=self.events,
        )
        return replace(model, population=population)

    def beside(self, model: Model, training: Population, predicted: Floats) -> Population:
        """These rows and their `predictions`, in the bands of the model's `training` rows."""

        def counted(distribution: Distribution, values: Floats) -> Distribution:
            return distribution.counting(Tally.of(values, self.weights))

        values = model.solution.read(self.data) if training.formulas else self.data
        return Population(
            n_rows=len(self.weights),
            outcome=counted(training.outcome, self.outcomes),
            prediction=counted(training.prediction, predicted),
            columns={c: counted(each, self.data[:, c]) for c, each in training.columns.items()},
            formulas={f: counted(each, values[:, f]) for f, each in training.formulas.items()},
            events=self.events,
        )

    def _sample(self, size: int) -> tuple[Floats, Floats]:
        if len(self.weights) <= size:
            return self.data, self.weights
        rows = np.sort(np.random.default_rng(0).choice(len(self.weights), size, replace=False))
        weights = self.weights[rows]
        return self.data.T[:, rows].T, weights * (self.weights.sum() / weights.sum())

    def _outcome(self, model: Model) -> Distribution:
        if -1 not in self._columns:
            tally = Tally.of(self.outcomes, self.weights)
            self._columns[-1] = [
                Distribution.of_levels(tally, len(model.classes))
                if model.link is None
                else Distribution(()).counting(tally, True)
            ]
        return self._columns[-1][0]

    def _classes(self, model: Model) -> list[np.ndarray]:
        """The rows of each class, if they are described apart."""
        members = [self.outcomes == label for label in range(2) if len(model.classes) == 2]
        return members if all(rows.sum() >= _LEAST_OF_A_CLASS for rows in members) else []

    def _column(self, model: Model, column: int) -> list[Distribution]:
        """Of all rows, and then of each class."""
        if column not in self._columns:
            values = self.data[:, column]
            tally = Tally.of(values, self.weights)
            if model.schema.columns[column].levels:
                whole = Distribution.of_levels(tally)
            else:
                whole = Distribution.of_numbers(tally, model.scorer.codes().get(column, ()))
            parts = (Tally.of(values[rows], self.weights[rows]) for rows in self._classes(model))
            self._columns[column] = [whole, *map(whole.unbanded().counting, parts)]
        return self._columns[column]


def predictions(model: Model, data: Floats, as_classes: bool) -> Floats:
    """What `Population.prediction` is a distribution of, for each of the encoded rows."""
    if model.link is not None:
        return model.solution.scores(data)[:, 0]
    proba = model.solution.predict_proba(data)
    return proba.argmax(axis=1) * 1.0 if as_classes else proba[:, 1]


def _prediction(model: Model, data: Floats, weights: Floats) -> Distribution:
    as_classes = len(model.classes) > 2
    tally = Tally.of(predictions(model, data, as_classes), weights)
    if as_classes:
        return Distribution.of_levels(tally)
    return Distribution((), tally.cuts(0.0)).counting(tally)
