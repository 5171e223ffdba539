"""A sum of effects in its reader's terms."""

from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from evofeat.formula.formula import Formula
from evofeat.formula.printing import is_yes_or_no, number_text, tested_level, to_text
from evofeat.model.scorers.amounts import Amounts, risk_grid, sensible_unit
from evofeat.model.scorers.base import Context
from evofeat.model.scorers.cases import Named, level_label, named_groups, named_places, place_text
from evofeat.model.scorers.effect import Effect, Operand
from evofeat.model.scorers.shapes import Curve, Entry, Levels
from evofeat.model.view import Case, Effects, Listing

_ZIGZAG = "up and down"
_FEW_ROWS, _FEW_SHARE, _MOST_NAMED = 30, 0.02, 4


class Card(NamedTuple):
    """A scorecard, as in `Points`, with each effect's mean points in `centres`."""

    log_odds: float
    base: int
    centres: list[float]
    seen: tuple[int, int] | None
    scaling: tuple[float, ...] | None


def effects_view(
    model: Context,
    intercepts: tuple[float, ...],
    effects: Sequence[Effect],
    rows: float,
    special: Mapping[int, Sequence[float]],
    card: Card | None,
) -> Effects:
    scale, writer = model.scale, _Writer(model, effects, rows, card)
    operands = [effect.operand(model.features[effect.feature], special) for effect in effects]
    listings = list(map(writer.listing, effects, operands))
    start = tuple(writer.amounts.start(writer.sign * value) for value in intercepts)
    rule = scale.equation("the product") if scale.as_factors else scale.rule("total")
    per_point = risks = None
    if card:
        per_point, base, start = writer.sign * card.log_odds, card.base, (str(card.base),)
        way = "higher" if per_point > 0 else "lower"
        rule = f"More points mean a {way} p{scale.subject[1:]}."
        reach = [[case.points or 0 for case in each.cases + each.others] for each in listings]
        totals = range(base + sum(map(min, reach)), base + sum(map(max, reach)) + 1)
        risks = risk_grid(scale.subject, writer.sign * intercepts[0], per_point, base, totals)
        risks = risks._replace(after=" ".join([risks.after, *_about_totals(card, totals)]))
    if scale.names:
        instruction = ""
    elif effects:
        verb = "multiply by" if scale.as_factors else "add"
        instruction = f"Start from {start[0]} and {verb}:"
    else:
        result = "product" if scale.as_factors else "total"
        instruction = f"There is no effect: the {result} is {start[0]} for every row."
    usual = [
        f"{effect.missing.points} for {each.name}"
        for effect, each in zip(effects, listings, strict=True)
        if effect.missing and effect.missing.points and not effect.missing.rows
    ]
    are_rounded = writer.amounts.are_rounded and not card
    notes = _notes(model, listings, operands, special, usual, are_rounded) + _doubts(listings, rows)
    groups = [
        f"{each.name}, {case.label}: {case.at}"
        for each in listings
        for case in each.cases
        if case.label.startswith("group ") and case.label != case.at
    ]
    return Effects(rule, instruction, start, listings, notes, groups, per_point, risks)


def _about_totals(card: Card, totals: range) -> list[str]:
    sentences = []
    if card.scaling:
        score, odds, double = map(number_text, card.scaling)
        sentences.append(
            f"At {score} the odds against it are {odds} to 1, and {double} more points double them."
        )
    if card.seen:
        least, most = (card.base + each for each in card.seen)
        if (least, most) != (totals[0], totals[-1]):
            sentences.append(f"The training rows had totals from {least} to {most}.")
    return sentences


class _Writer:
    def __init__(
        self, model: Context, effects: Sequence[Effect], rows: float, card: Card | None
    ) -> None:
        self._model, self._rows, self._card = model, rows, card
        # The stored score is about the second of two classes.
        self.sign = -1 if len(model.classes) == 2 and model.positive == 0 else 1
        every = (amount for effect in effects for entry in effect.entries for amount in entry.adds)
        self.amounts = Amounts(every, model.scale.as_factors)

    def listing(self, effect: Effect, operand: Operand) -> Listing:
        shape, levels = effect.shape, self._model.levels(effect.feature)
        if isinstance(shape, Levels):
            rows = max(self._rows - sum(entry.rows for entry in effect.entries), 0.0)
            rest = Entry(
                (0.0,) * len(shape.entries[0].adds), rows, points=0 if self._card else None
            )
            kind, named = "levels", named_groups(shape, levels or (), rest)
        else:
            named = named_places(shape, is_yes_or_no(operand.formula))
            kind = "line" if len(named) <= 2 else "curve"
            kind = kind if isinstance(shape, Curve) and not self._card else "steps"
        others = [Named.by(f"code {number_text(c.value)}", c.entry) for c in effect.codes]
        # A note gives a scorecard's points for a value that was never missing in training.
        missing = (
            None if self._card and effect.missing and not effect.missing.rows else effect.missing
        )
        for label, entry in (("missing", missing), ("otherwise", effect.otherwise)):
            others += [Named.by(label, entry)] if entry else []
        cases, rest_cases = ([self._case(effect, n) for n in part] for part in (named, others))
        is_ordered = not (levels or effect.is_flag or is_yes_or_no(operand.formula))
        has_direction = is_ordered and not self._card and not self._model.scale.names
        is_continuous = is_ordered and kind != "steps" and len(cases) > 1
        where = self._where(operand.flag) if operand.flag else ""
        listing = Listing(
            effect.feature,
            operand.formula,
            where,
            self._label(operand.formula) + where,
            kind,
            is_continuous,
            _direction(cases) if has_direction else "",
            cases,
            rest_cases,
            next(
                i for i, each in enumerate(named) if each.entry is shape.entries[effect.reference]
            ),
        )
        return self._with_slope(listing) if is_continuous and kind == "line" else listing

    def _with_slope(self, line: Listing) -> Listing:
        first, last = line.cases
        span = float(last.at) - float(first.at)
        unit, rise = sensible_unit(span), last.adds[0] - first.adds[0]
        slope = f"{self.amounts.slope(rise * (unit / span))} per {place_text(unit)}"
        return line._replace(unit=unit, slope=slope if line.direction else "")

    def _case(self, effect: Effect, named: Named) -> Case:
        entry = named.entry
        centre = self._card.log_odds * self._card.centres[effect.feature] if self._card else 0.0
        adds = tuple(self.sign * (amount - centre) + 0.0 for amount in entry.adds)
        texts = (str(entry.points),) if self._card else tuple(map(self.amounts.text, adds))
        low, high = (tuple(self.sign * end for end in ends) for ends in (entry.low, entry.high))
        low, high = (low, high)[:: self.sign]
        return Case(named.label, named.at, adds, texts, entry.rows, low, high, entry.points)

    def _label(self, formula: Formula) -> str:
        vocabulary = self._model.vocabulary
        return (
            vocabulary.names[formula.index] if formula.is_column else to_text(formula, vocabulary)
        )

    def _where(self, flag: Formula) -> str:
        level = tested_level(flag, self._model.vocabulary)
        value = number_text(flag.args[1].value) if level is None else level_label(level)
        return f", where {self._label(flag.args[0])} is {value}"


def _direction(cases: Sequence[Case]) -> str:
    pairs = pairwise(case.adds[0] for case in cases)
    moves = [way for way, _ in groupby("rises" if b > a else "falls" for a, b in pairs if a != b)]
    return ", then ".join(moves) if len(moves) <= 2 else _ZIGZAG


def _notes(
    model: Context,
    listings: Sequence[Listing],
    operands: Sequence[Operand],
    special: Mapping[int, Sequence[float]],
    usual: Sequence[str],
    are_rounded: bool,
) -> list[str]:
    if not listings:
        return []
    as_factors, notes = model.scale.as_factors, []
    if any(listing.is_continuous for listing in listings):
        way = "change by a steady percentage" if as_factors else "go in a straight line"
        notes.append(f"Between two points, {way}. Beyond the ends, use the end's value.")
    columns = sorted({column for operand in operands for column in operand.columns})
    codes = _codes_text(model, columns, special)
    plain = [operand for operand in operands if operand.formula.is_column]
    unlisted = ["a new level"] * any(listing.shape == "levels" for listing in listings)
    unlisted += ["an unlisted code"] * any(any(operand.columns.values()) for operand in plain)
    missing = []
    if usual:
        n_listed = sum(case.at == "missing" for each in listings for case in each.others)
        rest = ["0 for the others"] * (len(usual) + n_listed < len(listings))
        start = "Unless listed, a" if n_listed else "A"
        missing.append(
            f"{start} missing value gets the average points: {'; '.join([*usual, *rest])}."
        )
    elif not all(any(case.at == "missing" for case in each.others) for each in listings):
        neutral = "has the factor 1" if as_factors else "adds 0"
        missing.append(f"A missing value {neutral}, the average, unless listed.")
    if unlisted:
        missing.append(f"{' or '.join(unlisted).capitalize()} counts as missing.")
    notes += [codes, " ".join(missing)]
    if len(plain) < len(operands):
        notes.append(
            f"A formula is missing where one of its columns is missing{' or a code' * bool(codes)}."
        )
    if are_rounded:
        notes.append("The factors are rounded." if as_factors else "The numbers are rounded.")
    return list(filter(None, notes))


def _doubts(listings: Sequence[Listing], rows: float) -> list[str]:
    """What the numbers alone do not show to the person who signs them."""
    zigzags = [each.name for each in listings if each.direction == _ZIGZAG]
    thin = [
        f"{each.name} {case.label} ({case.rows:.0f})"
        for each in listings
        for case in [*([] if each.is_continuous else each.cases), *each.others]
        if 0.5 < case.rows < min(_FEW_ROWS, _FEW_SHARE * rows) and any(case.adds)
    ]
    more = [f"{len(thin) - _MOST_NAMED} more"] * (len(thin) > _MOST_NAMED)
    return [
        f"Check, {doubt}: {'; '.join(names)}."
        for doubt, names in [
            ("since a curve that turns twice or more may follow single values", zigzags),
            ("since few training rows lie behind them", thin[:_MOST_NAMED] + more),
        ]
        if names
    ]


def _codes_text(model: Context, columns: list[int], special: Mapping[int, Sequence[float]]) -> str:
    names, holders = model.vocabulary.names, dict[str, list[str]]()
    numeric = [column for column in columns if not model.vocabulary.levels[column]]
    for column in numeric:
        if codes := special.get(column):
            holders.setdefault(", ".join(map(number_text, sorted(codes))), []).append(names[column])
    parts = [
        f"{codes} in {'any column' if len(held) == len(numeric) > 1 else ', '.join(held)}"
        for codes, held in holders.items()
    ]
    return f"Codes, not quantities: {'; '.join(parts)}." if parts else ""
