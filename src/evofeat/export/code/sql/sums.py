"""A sum of terms or of effects in SQL."""

from collections.abc import Iterable, Sequence

from evofeat.export.code.sql import syntax as sql
from evofeat.export.code.sql.dialects import Dialect
from evofeat.export.code.sql.scores import Scored, named_scores, total
from evofeat.export.code.sql.steps import QuerySteps
from evofeat.export.code.sql.syntax import Sql, case
from evofeat.formula.formula import Formula, column
from evofeat.model.model import Model
from evofeat.model.scorers.additive import Additive, Curve, Effect, Steps
from evofeat.model.scorers.effect import Operand
from evofeat.model.scorers.linear import Linear

Branches = list[tuple[Sql, Sql]]


def linear_scores(
    model: Model, linear: Linear, values: dict[Formula, Sql], dialect: Dialect, steps: QuerySteps
) -> Scored:
    steps.begin("terms")
    sums = [[dialect.typed(dialect.number(start))] for start in linear.intercepts]
    centred = []
    for rank, term in enumerate(linear.terms, 1):
        value = dialect.clip(values[model.features[term.feature]], *term.bounds())
        clipped = steps.define(f"term_{rank}", value)
        by_score: list[Sql] = [None] * len(sums)
        centred.append((term.feature, by_score))
        for score, weight in enumerate(term.coefficients):
            if weight:
                sums[score].append(dialect.product(weight, clipped))
                from_mean = sql.sub(clipped, dialect.number(term.mean or 0))
                by_score[score] = dialect.product(weight, from_mean)
    steps.begin("scores")
    return Scored(
        named_scores(model, steps, sums), floor=linear.floor, parts=_by_text(model, centred)
    )


def additive_scores(
    model: Model,
    additive: Additive,
    values: dict[Formula, Sql],
    dialect: Dialect,
    steps: QuerySteps,
) -> Scored:
    steps.begin("effects")
    number, card, added = dialect.number, additive.points, []
    for effect, operand in zip(additive.applied(), additive.operands(model.features), strict=True):
        lookup = _Lookup(effect, operand, values, model.levels(effect.feature) or (), dialect)
        added.append(
            [
                steps.part("effect", lookup.amount(score), model.text(effect.feature))
                if any(entry.adds[score] for entry in effect.entries) or card
                else None
                for score in range(len(additive.intercepts))
            ]
        )
    steps.begin("scores")
    sums = [[dialect.typed(number(start))] for start in additive.intercepts]
    points = None
    if card:
        gained = total(steps, [dialect.typed(number(0)), *(part for (part,) in added)])
        gained = steps.define("points_gained", gained)
        points = sql.cast(sql.add(gained, card.base), "BIGINT")
        sums[0].append(sql.mul(number(card.log_odds), gained))
        centred = zip(added, additive.centres(), strict=True)
        added = [[sql.mul(number(card.log_odds), sql.sub(p, number(c)))] for (p,), c in centred]
    else:
        for score, terms in enumerate(sums):
            terms += [part[score] for part in added if part[score] is not None]
    if len(model.classes) == 2:
        sums, added = [[dialect.typed(number(0))], *sums], [[None, *part] for part in added]
    parts = _by_text(model, enumerate(added))
    return Scored(named_scores(model, steps, sums), points=points, parts=parts)


def _by_text(model: Model, added: Iterable[tuple[int, list[Sql]]]) -> dict[str, list[Sql]]:
    """What one formula adds in several places is one reason."""
    parts: dict[str, list[Sql]] = {}
    for feature, by_score in added:
        earlier = parts.get(model.text(feature), [None] * len(by_score))
        parts[model.text(feature)] = [
            b if a is None else a if b is None else sql.add(a, b)
            for a, b in zip(earlier, by_score, strict=True)
        ]
    return parts


class _Lookup:
    """An effect as one CASE, whose branches are in the order in which the library tries them."""

    def __init__(
        self,
        effect: Effect,
        operand: Operand,
        values: dict[Formula, Sql],
        levels: Sequence[str],
        dialect: Dialect,
    ) -> None:
        self._effect, self._operand, self._values = effect, operand, values
        self._value, self._levels, self._dialect = values[operand.formula], levels, dialect

    def amount(self, score: int) -> Sql:
        effect, number, value = self._effect, self._dialect.number, self._value
        branches = []
        if self._operand.flag and effect.otherwise:
            is_other = sql.eq(self._values[self._operand.flag], 0)
            branches.append((is_other, number(effect.otherwise.adds[score])))
        branches += [
            (sql.eq(value, number(c.value)), number(c.entry.adds[score])) for c in effect.codes
        ]
        if tests := self._missing_tests():
            missing = effect.missing.adds[score] if effect.missing else 0
            branches.append((sql.any_of(*tests), number(missing)))
        shaped, last = self._shaped(score)
        branches += shaped
        return self._dialect.typed(case(*branches, otherwise=last) if branches else last)

    def _missing_tests(self) -> list[Sql]:
        tests = []
        for position, codes in self._operand.columns.items():
            value = self._values[column(position)]
            tests += [sql.is_null(value), *(sql.eq(value, self._dialect.number(c)) for c in codes)]
        return tests

    def _shaped(self, score: int) -> tuple[Branches, Sql]:
        shape, number, value = self._effect.shape, self._dialect.number, self._value
        amounts = [number(entry.adds[score]) for entry in shape.entries]
        if isinstance(shape, Steps):
            below = [sql.lt(value, number(cut)) for cut in shape.cuts]
            return list(zip(below, amounts[:-1], strict=True)), amounts[-1]
        if not isinstance(shape, Curve):
            among = [sql.among(value, [self._levels[i] for i in group]) for group in shape.groups]
            return list(zip(among, amounts, strict=True)), number(0)
        branches = [(sql.le(value, number(shape.at[0])), amounts[0])]
        for i, slope in enumerate(shape.slopes(score)):
            along = sql.sub(value, number(shape.at[i]))
            amount = (
                sql.add(amounts[i], self._dialect.product(slope, along)) if slope else amounts[i]
            )
            branches.append((sql.lt(value, number(shape.at[i + 1])), amount))
        return branches, amounts[-1]
