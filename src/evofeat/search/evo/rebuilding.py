"""Escaping a patchwork: several terms that together imitate one formula."""

from dataclasses import replace
from itertools import islice

import numpy as np

from evofeat.search.evo.atoms import is_atom
from evofeat.search.evo.moves import find_moves
from evofeat.search.evo.trials import try_move
from evofeat.search.evo.tuning import toggle_floor, tune
from evofeat.search.evo.workbench import Fitted, Workbench
from evofeat.search.run import Run

_TERMS = range(2, 11)
_ROUNDS = 4
_PROPOSALS = 300
_RIVALS = 2
# Attempts take turns among these operators (none: all), so as not to repeat the same first step.
_FAMILIES = (("mul", "div", "square"), (), ("log", "sqrt", "square"))


def rebuild(
    bench: Workbench, model: Fitted, attempt: int, rng: np.random.Generator, run: Run
) -> Fitted:
    """The better of a small model and one built from nothing on the same atoms, a term a round.

    No single move helps a patchwork, since each patch is needed while the others stay.
    """
    if len(model.terms) not in _TERMS:
        return model
    space = bench.space
    atoms = sorted({part for term in model.terms for part in space.parts(term) if is_atom(part)})
    family = _FAMILIES[attempt % len(_FAMILIES)]
    operators = tuple(op for op in space.operators if op in family) or space.operators
    narrow_space = replace(space, atoms=replace(space.atoms, formulas=atoms), operators=operators)
    narrow = Workbench(bench.data, bench.targets, narrow_space, bench.prices, margin=bench.margin)
    rebuilt = bench.fit(bench.fresh_draft(space.given))
    for _ in range(_ROUNDS):
        moves = islice(find_moves(narrow, rebuilt, (), _PROPOSALS, rng, run).moves, _RIVALS)
        rivals = [rebuilt, *(try_move(bench, rebuilt, move) for move in moves)]
        rebuilt = tune(bench, max(rivals, key=lambda rival: rival.score))
    rebuilt = tune(bench, toggle_floor(bench, rebuilt), rounds=3)
    return rebuilt if rebuilt.score > model.score else model
