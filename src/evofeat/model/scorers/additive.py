"""A sum of effects, and the scorecard: such a sum in whole points."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from typing import ClassVar, Self

import msgspec
import numpy as np
from msgspec.structs import astuple, replace

from evofeat.arrays import Floats, Ints
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import Formula, column
from evofeat.model.scorers.additive_wording import Card, effects_view
from evofeat.model.scorers.base import Columns, Context, Scorer, contributions, require
from evofeat.model.scorers.effect import Code, Effect, Operand
from evofeat.model.scorers.shapes import LARGEST_AMOUNT, Curve, Entry, Levels, Steps
from evofeat.model.view import Effects
from evofeat.outcomes.links import softmax
from evofeat.rounding import scaled

__all__ = ["Additive", "Code", "Curve", "Effect", "Entry", "Levels", "Points", "Scaling", "Steps"]

_MOST_POINTS = 10**9


class Scaling(msgspec.Struct, frozen=True):
    """A total of `score` is `odds` to 1 against the event, and `double` more points double that."""

    score: float
    odds: float
    double: float

    @property
    def log_odds(self) -> float:
        """What a point takes from the event's log odds."""
        return math.log(2) / self.double

    def log_odds_at(self, total: int) -> float:
        return (self.score - total) * self.log_odds - math.log(self.odds)

    def total_at(self, log_odds: float) -> int:
        return round(self.score - (log_odds + math.log(self.odds)) / self.log_odds)


class Points(msgspec.Struct, frozen=True, omit_defaults=True):
    """A scorecard's total is `base` plus its entries' points.

    Its score is intercepts[0] + log_odds * (total - base). More points mean more risk of the class
    that it is `about`, from a base of 0; or, on a credit card with its `scaling`, less.
    `seen` holds the fewest and the most points that a training row added to the base.
    """

    log_odds: float
    base: int = 0
    scaling: Scaling | None = None
    about: int = 1
    seen: tuple[int, int] | None = None


class Additive(Scorer, frozen=True, tag="additive", omit_defaults=True):
    """Effects in order of importance; effect i has feature i. `rows` is the training weight.

    Two classes have one score, the log odds of the second. More have one each, and any other
    outcome has one. Effects are centred on the training rows, up to rounding, but a scorecard's
    run from 0 points up. `special` holds the codes of each column that the features read, by its
    position in the schema.
    """

    intercepts: tuple[float, ...]
    effects: tuple[Effect, ...]
    rows: float
    special: dict[int, tuple[float, ...]] = msgspec.field(default_factory=dict)
    points: Points | None = None

    is_sum: ClassVar[bool] = True
    can_rescale: ClassVar[bool] = True
    uses_fills: ClassVar[bool] = False

    def codes(self) -> Mapping[int, Sequence[float]]:
        return self.special

    def operands(self, features: Sequence[Formula]) -> list[Operand]:
        return [effect.operand(features[effect.feature], self.special) for effect in self.effects]

    def formulas(self, features: Sequence[Formula]) -> list[Formula]:
        parts = ((o.formula, o.flag, *map(column, o.columns)) for o in self.operands(features))
        return list(dict.fromkeys(part for each in parts for part in each if part))

    def read(self, features: Sequence[Formula], data: Floats, fills: Mapping[int, float]) -> Floats:
        values, evaluator = np.zeros((len(data), len(features)), order="F"), Evaluator(data)
        for feature, operand in enumerate(self.operands(features)):
            values[:, feature] = operand.values(evaluator, data)
        return values

    def applied(self) -> Sequence[Effect]:
        """The effects as they are added up: a scorecard's in points."""
        return [(e.in_points() if self.points else e).in_either_precision() for e in self.effects]

    def centres(self) -> list[float]:
        """What to take from each applied effect to centre it: on a scorecard, its mean points."""
        return [sum(e.rows * (e.points or 0) for e in f.entries) / self.rows for f in self.effects]

    def scores(self, values: Floats) -> Floats:
        if self.points:  # From the total, so that equal totals tie exactly.
            return self.intercepts + self.points.log_odds * self._sum(values, (0.0,))
        return self._sum(values, self.intercepts)

    def _sum(self, values: Floats, start: tuple[float, ...]) -> Floats:
        return sum(self._added(values), np.full((len(values), len(start)), start, np.float64))

    def _added(self, values: Floats) -> Iterator[Floats]:
        return (effect.adds(values[:, effect.feature]) for effect in self.applied())

    def total_points(self, values: Floats) -> Ints | None:
        if self.points is None:
            return None
        return self.points.base + self._sum(values, (0.0,))[:, 0].astype(np.int64)

    def predict_proba(self, values: Floats) -> Floats:
        return softmax(_by_class(self.scores(values)))

    def explain(self, model: Context, values: Floats, decided: Ints | None) -> Columns:
        start, added, card = np.array([self.intercepts]), list(self._added(values)), {}
        if self.points:
            card = {f"points of {model.text(f)}": p[:, 0].astype(int) for f, p in enumerate(added)}
            worth, centres = self.points.log_odds, self.centres()
            start = start + worth * sum(centres)
            added = [worth * (part - centre) for part, centre in zip(added, centres, strict=True)]
        scores = self.scores(values)
        if decided is not None:
            start, scores, *added = map(_by_class, (start, scores, *added))
        return contributions(model, start[0], enumerate(added), scores, decided) | card

    def why_no_reasons(self) -> None:
        return None

    def view(self, model: Context) -> Effects:
        card = None
        if points := self.points:
            scaling = astuple(points.scaling) if points.scaling else None
            card = Card(points.log_odds, points.base, self.centres(), points.seen, scaling)
        return effects_view(model, self.intercepts, self.effects, self.rows, self.special, card)

    def speaking_of(self, label: int) -> Self:
        """A scorecard about the other class has each effect's points in the opposite order."""
        card = self.points
        if card is None or card.about == label:
            return self
        tops = [max(entry.points or 0 for entry in effect.entries) for effect in self.effects]
        effects = tuple(map(_reversed, self.effects, tops, repeat(-card.log_odds)))
        intercept = round(self.intercepts[0] + card.log_odds * sum(tops), 13)
        base = (
            card.scaling.total_at(intercept if label else -intercept) if card.scaling else card.base
        )
        seen = card.seen and (sum(tops) - card.seen[1], sum(tops) - card.seen[0])
        points = Points(-card.log_odds, base, card.scaling, label, seen)
        return replace(self, intercepts=(intercept,), effects=effects, points=points)

    def used_features(self) -> list[int]:
        return list(range(len(self.effects)))

    def strongest_first(self) -> list[int]:
        return self.used_features()

    def thresholds(self, feature: int) -> list[float]:
        shape = self.effects[feature].shape
        return list(shape.cuts) if isinstance(shape, Steps) else []

    def count_numbers(self) -> int:
        places = sum(effect.shape.count_numbers() for effect in self.effects if not effect.is_flag)
        amounts = [a for effect in self.effects for entry in effect.entries for a in entry.adds]
        scaling = (self.points.log_odds, self.points.base) if self.points else ()
        return places + sum(bool(number) for number in (*self.intercepts, *amounts, *scaling))

    def size(self, used: Sequence[Formula]) -> int:
        """A scorecard also counts each band beyond an effect's second."""
        further = sum(max(0, len(effect.shape.entries) - 2) for effect in self.effects)
        return super().size(used) + (further if self.points else 0)

    def rescaled(self, slope: float, shifts: Sequence[float]) -> "Additive":
        def changed(entry: Entry) -> Entry:
            adds, low, high = (scaled(part, slope) for part in (entry.adds, entry.low, entry.high))
            return replace(entry, adds=adds, low=low, high=high)

        if card := self.points:  # The points stay, so they no longer follow any scaling.
            card = replace(card, log_odds=scaled([card.log_odds], slope)[0], scaling=None)
        starts = scaled(np.add(shifts, np.multiply(slope, self.intercepts)), 1)
        effects = tuple(effect.changed(changed) for effect in self.effects)
        return replace(self, intercepts=starts, effects=effects, points=card)

    def check(self, n_levels: Sequence[int], n_classes: int) -> None:
        n_scores = n_classes if n_classes > 2 else 1
        require(len(self.intercepts) == n_scores, "the intercepts do not match the classes")
        require(max(map(abs, self.intercepts)) <= LARGEST_AMOUNT, "an intercept is too large")
        require(1e-150 <= self.rows <= LARGEST_AMOUNT, "the number of rows is not valid")
        in_order = [effect.feature for effect in self.effects] == self.used_features()
        require(in_order and len(self.effects) <= len(n_levels), "an effect's feature is unknown")
        for effect in self.effects:
            effect.check(n_levels[effect.feature], n_scores)
        entries = [entry for effect in self.effects for entry in effect.entries]
        is_alike = all((entry.points is None) == (self.points is None) for entry in entries)
        require(is_alike, "only some entries have points")
        if self.points:
            require(n_classes == 2, "a scorecard needs two classes")
            _check_points(self.points, entries)
            bent = (e for e in self.effects if isinstance(e.shape, Curve) and len(e.shape.at) > 1)
            require(all(effect.is_flag for effect in bent), "a scorecard has a curve")

    def check_formulas(
        self, features: Sequence[Formula], fills: Mapping[int, float], n_levels: Sequence[int]
    ) -> None:
        numeric = {position for position, count in enumerate(n_levels) if not count}
        require(self.special.keys() <= numeric, "codes are given for an unknown column")
        for effect in self.effects:
            effect.check_formula(features[effect.feature])


def _reversed(effect: Effect, top: int, log_odds: float) -> Effect:
    def turned(entry: Entry) -> Entry:
        points = top - (entry.points or 0)
        return replace(entry, adds=(log_odds * points + 0.0,), points=points)

    return replace(effect, missing=effect.missing or Entry((0.0,), 0.0, points=0)).changed(turned)


def _check_points(scaling: Points, entries: Sequence[Entry]) -> None:
    require(1e-12 <= abs(scaling.log_odds) <= 1e6, "the log odds of a point are not valid")
    require(scaling.about in (0, 1), "the scorecard is about an unknown class")
    if credit := scaling.scaling:
        is_valid = abs(credit.score) <= 1e6 and 0 < credit.odds <= 1e6 and 1 <= credit.double <= 1e6
        require(is_valid, "the scorecard's scaling is not valid")
    most = max(abs(scaling.base), *(abs(entry.points or 0) for entry in entries), 0)
    require(most <= _MOST_POINTS, "the scorecard has too many points")
    for entry in entries:
        agrees = math.isclose(entry.adds[0], scaling.log_odds * (entry.points or 0), rel_tol=1e-6)
        require(agrees, "an entry's points do not match what it adds")


def _by_class(scores: Floats) -> Floats:
    """Of two classes, the first has the score 0."""
    return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores
