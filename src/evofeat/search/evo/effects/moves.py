"""One round of proposing features, screening them, and trying the best."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np

from evofeat.formula.calendar import DATE_OPERATORS
from evofeat.formula.formula import Formula, column
from evofeat.search.evo.effects.centres import has_centres, peaks, recentred
from evofeat.search.evo.effects.cycle import Cycle, Move
from evofeat.search.evo.effects.fitter import Fitted
from evofeat.search.evo.effects.interactions import strongest_pairs
from evofeat.search.evo.effects.prices import columns_of, is_base
from evofeat.search.evo.effects.proposals import Proposer
from evofeat.search.evo.effects.reshaping import reshape
from evofeat.search.evo.effects.rough import rough_gains

_HIDDEN_PAIRS = 4
_MOST_FAILURES = 3
_WORTH_A_FIT = -0.5
_POLISHES = 2
_MOST_SCREENING_WORK = 2e8
_FEWEST_PROPOSALS = 60


def ranked(cycle: Cycle, formulas: Sequence[Formula]) -> dict[Formula, float]:
    """The estimated gain of each feature that the model lacks, the best first."""
    sample, present = cycle.fitter.sample, set(cycle.model.formulas)
    formulas = [formula for formula in formulas if formula not in present]
    gains = {f: cycle.best_move(f).gain for f in formulas if sample.levels_of(f)}
    if numeric := [formula for formula in formulas if formula not in gains]:
        rough = rough_gains(cycle.screen, sample, numeric, cycle.options, cycle.prices, cycle.run)
        gains |= zip(numeric, rough.tolist(), strict=True)
    return dict(sorted(gains.items(), key=lambda pair: -pair[1]))


def operands_of(cycle: Cycle, others: Iterable[Formula]) -> list[Formula]:
    """The features to build on: the model's, the strongest first, and then the best `others`."""
    model, count = cycle.model, cycle.prices.tuning.operands
    own = [model.formulas[at] for at in np.argsort(-model.regression.worths, kind="stable")]
    parts = [
        part
        for formula in own
        for part in formula.walk()
        if part.is_column or part.op in DATE_OPERATORS
    ]
    parts = [part for part in parts if cycle.fitter.gate.admit(part)]
    known = list(dict.fromkeys([*own, *parts]))[: count + count // 2]
    outside = [formula for formula in others if formula not in known]
    return known + outside[: max(3, count - len(known))]


def hidden_pairs(cycle: Cycle, features: Sequence[Formula]) -> list[tuple[Formula, Formula]]:
    sample = cycle.fitter.sample
    numeric = [formula for formula in features if not sample.levels_of(formula)]
    return strongest_pairs(sample, cycle.screen.gradient, numeric, _HIDDEN_PAIRS)


def proposals(
    cycle: Cycle,
    proposer: Proposer,
    operands: Sequence[Formula],
    explored: Iterable[Formula],
    first_pairs: Sequence[tuple[Formula, Formula]],
    rng: np.random.Generator,
) -> list[Formula]:
    """Formulas of the operands, but not of two that are `explored`. The strongest come first."""
    fitter, old = cycle.fitter, set(explored)

    def drafts() -> Iterator[Formula | None]:
        for pair in first_pairs:
            yield from proposer.of_pair(*pair)
        for formula in operands:
            if formula not in old:
                yield from proposer.of_one(formula)
                yield from proposer.swaps(formula, operands) if formula in present else ()
        pairs = sorted(combinations(range(len(operands)), 2), key=sum)
        for first, second in ((operands[a], operands[b]) for a, b in pairs):
            if not {first, second} <= old:
                yield from proposer.of_pair(first, second)

    present = set(cycle.model.formulas)
    work = cycle.model.regression.design.size * cycle.family.n_scores
    count = min(fitter.tuning.proposals, max(_FEWEST_PROPOSALS, int(_MOST_SCREENING_WORK / work)))
    found = [
        formula
        for formula in dict.fromkeys(drafts())
        if formula is not None
        and not is_base(formula)
        and len(columns_of(formula)) <= fitter.tuning.most_columns
        and fitter.gate.admit(formula)
    ]
    certain = count * 3 // 4
    drawn = np.sort(rng.permutation(max(len(found) - certain, 0))[: count - certain])
    return found[:certain] + [found[certain + at] for at in drawn]


def try_moves(cycle: Cycle, shortlist: Sequence[Formula]) -> list[Formula]:
    """Fit the promising features, the best first, and return those that a fit turned down."""
    moves = {formula: cycle.best_move(formula) for formula in shortlist}
    fresh, failures = set(moves), list[Formula]()
    while moves and len(failures) < _MOST_FAILURES:
        formula = max(moves, key=lambda formula: moves[formula].gain)
        if formula not in fresh and moves[formula].gain > _WORTH_A_FIT:
            moves[formula] = cycle.best_move(formula)
            fresh.add(formula)
            continue
        move = moves.pop(formula)
        if move.gain <= _WORTH_A_FIT:
            break
        if _succeeds(cycle, move):
            fresh = set()
        else:
            failures.append(formula)
    return failures


def try_distances(cycle: Cycle, proposer: Proposer) -> None:
    """Two curves that both peak, or both dip, may be one curve of the distance from that point."""
    for (a, first), (b, second) in combinations(peaks(cycle).items(), 2):
        formula = proposer.distance({a: first.at, b: second.at})
        if first.is_dip != second.is_dip or not formula or not cycle.fitter.gate.admit(formula):
            continue
        others = [effect for effect in cycle.model.effects if effect.formula not in (a, b)]
        if len(others) > len(cycle.model.effects) - 2:
            continue
        model = cycle.fit([*others, cycle.best_move(formula).effect])
        for _ in range(_POLISHES):
            rival = Cycle(cycle.fitter, cycle.family, cycle.prices, model, cycle.run)
            reshape(rival, model.formulas[-1:], only=model.formulas[-1])
            model = recentred(rival, rival.model, len(others))
        if not cycle.fitter.excess(model.formulas):
            cycle.offer(model)


def _dodges_the_limit(cycle: Cycle, model: Fitted, formula: Formula) -> bool:
    """Whether a formula only packs into one effect what `max_effects` forbids as several."""
    most, columns = cycle.fitter.constraints.max_effects, columns_of(formula)
    if is_base(formula) or not most or cycle.score_of(model) <= cycle.score:
        return False
    parts = [effect for effect in model.effects if effect.formula != formula]
    parts += [e for e in cycle.model.effects if e not in parts and columns_of(e.formula) <= columns]
    left = columns.difference(*(columns_of(effect.formula) for effect in parts))
    plain = [column(index) for index in sorted(left) if cycle.fitter.gate.admit(column(index))]
    parts += [cycle.best_move(each).effect for each in plain]
    return len(parts) > most and cycle.score_of(cycle.fit(parts)) > cycle.score_of(model)


def _succeeds(cycle: Cycle, move: Move) -> bool:
    formula = move.effect.formula
    model = cycle.applied(move)
    if has_centres(cycle, formula) and cycle.prices.tuning.tunes_constants:
        model = recentred(cycle, model, len(model.effects) - 1)
        formula = model.formulas[-1]
    model = cycle.pruned(model, spared=formula)
    if cycle.fitter.excess(model.formulas) or _dodges_the_limit(cycle, model, formula):
        return False
    if cycle.offer(model):
        return True
    if not any(cycle.model.effects[at].n_added for at in move.dropped):
        return False
    # What it would replace has had knots fitted to it, so it gets the same chance.
    rival = Cycle(cycle.fitter, cycle.family, cycle.prices, model, cycle.run)
    reshape(rival, [formula], only=formula)
    return cycle.offer(rival.model)
