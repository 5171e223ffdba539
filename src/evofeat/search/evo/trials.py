"""Confirming a promising change by a fit."""

import numpy as np

from evofeat.formula.formula import Formula
from evofeat.search.evo.moves import Move
from evofeat.search.evo.pruning import prune
from evofeat.search.evo.screening import Screen
from evofeat.search.evo.workbench import SAME_FEATURE, Draft, Fitted, Workbench
from evofeat.search.run import Run

_LEAST_PROMISE = -1.0
_LEAST_GAIN = 0.05
_REMEMBERED_FAILURES = 20


def try_moves(
    bench: Workbench,
    model: Fitted,
    moves: list[Move],
    count: int,
    failures: tuple[Formula, ...],
    run: Run,
) -> tuple[Fitted, tuple[Formula, ...]]:
    """Try the `count` best moves in turn, except recent `failures`, which it also gives anew."""
    promising = [m for m in moves if m.gain > _LEAST_PROMISE and m.formula not in failures]
    for move in promising[:count]:
        run.check()
        changed = try_move(bench, model, move)
        if changed is model:
            failures = (*failures, move.formula)
        model = changed
    return model, failures[-_REMEMBERED_FAILURES:]


def try_move(bench: Workbench, model: Fitted, move: Move) -> Fitted:
    """The better of the model and its changed form, without the terms that this makes idle."""
    likeness = bench.correlation(model.posterior.design[1:], bench.values(move.formula))
    copied = [term for term, r in zip(model.terms, likeness, strict=True) if abs(r) > SAME_FEATURE]
    if move.formula in model.terms or copied not in ([], [move.replaces]):
        return model
    changed = bench.fit(_changed(bench, model, move))
    return _better(bench, model, prune(bench, changed, move.formula, rival=model.score))


def regrow(bench: Workbench, model: Fitted) -> Fitted:
    """Offer every term to the classes that lack it."""
    posterior = model.posterior
    if bench.targets.n_classes == 2 or not model.terms:
        return model
    screen = Screen(posterior)
    gains = screen.estimate(screen.products(posterior.design[1:])).added.T
    gains[posterior.active[:, 1:]] = -np.inf
    # A class takes one term at a time, since the gains of two may be the same gain.
    wanted = (gains > bench.prices.pair) & (gains == gains.max(axis=1, keepdims=True))
    if not wanted.any():
        return model
    grown = bench.fit(model.draft(active=posterior.active | np.pad(wanted, [(0, 0), (1, 0)])))
    return _better(bench, model, prune(bench, grown, rival=model.score))


def _better(bench: Workbench, model: Fitted, rival: Fitted) -> Fitted:
    wins = rival.score > model.score + _LEAST_GAIN and rival.size <= bench.space.max_size
    return rival if wins else model


def _changed(bench: Workbench, model: Fitted, move: Move) -> Draft:
    posterior = model.posterior
    active = np.column_stack([posterior.active, np.zeros(len(posterior.active), np.bool_)])
    coefficients = np.column_stack([posterior.coefficients, np.zeros(len(active))])
    if move.replaces in model.terms:
        old = 1 + model.terms.index(move.replaces)
        likeness = bench.correlation(posterior.design[old], bench.values(move.formula))
        coefficients[:, -1] = coefficients[:, old] * likeness
        active[:, -1], active[:, old] = active[:, old], False
    else:
        active[move.classes, -1] = True
    return Draft((*model.terms, move.formula), active, coefficients, posterior.prior)
