"""Finding the most promising changes to a logistic model."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.formula.formula import Formula, apply
from evofeat.search.evo.atoms import is_atom
from evofeat.search.evo.mutations import Mutator, shortenings
from evofeat.search.evo.proposals import Batch, Parents, batch_of
from evofeat.search.evo.rules import propose_rules
from evofeat.search.evo.scaling import standardise
from evofeat.search.evo.screening import Screen
from evofeat.search.evo.workbench import Fitted, Workbench
from evofeat.search.run import Run
from evofeat.search.variation import pick

_PROPOSALS_A_MUTANT = 40
_N_PAIRS = 3
_SHORTLIST = 100
_ALIKE = 0.95
_ROWS_WORTH_THREADS = 4000
_MOST_PARENT_ATOMS = 80
_MOST_PAIRED_ATOMS = 500
# Raising one class's score is much like lowering another's, so their gains overlap.
_SHARE_OF_FURTHER_CLASSES = 0.5


class Move(NamedTuple):
    """Add a formula to some `classes`, or else put it in place of a term."""

    gain: float
    formula: Formula
    replaces: Formula | None
    classes: Ints


class Findings(NamedTuple):
    """`moves` come best first, and no two are alike. `gains` are those of all the proposals."""

    moves: Iterator[Move]
    gains: Floats


class _Screened(NamedTuple):
    products: Floats
    prices: Floats
    formula: Callable[[int], Formula]


def find_moves(
    bench: Workbench,
    model: Fitted,
    pool: Sequence[Formula],
    count: int,
    rng: np.random.Generator,
    run: Run,
) -> Findings:
    """Screen about `count` variations of the atoms, the terms and a `pool` of near misses."""
    return _screened(bench, model, _proposals(bench, model, pool, count, rng), run)


def screen_again(bench: Workbench, model: Fitted, found: Findings, run: Run) -> Findings:
    """A sample's best moves ranked on more rows, since on a sample the luckiest come first."""
    formulas = [move.formula for move in found.moves]
    batches = [partial(batch_of, formulas, bench.evaluator, bench.space)] if formulas else []
    return Findings(_screened(bench, model, batches, run).moves, found.gains)


def _screened(
    bench: Workbench, model: Fitted, batches: Sequence[Callable[[], Batch]], run: Run
) -> Findings:
    screen = Screen(model.posterior)

    def screened(make_batch: Callable[[], Batch]) -> _Screened:
        run.check()
        batch = make_batch()
        standardise(batch.values, bench.shares, bench.margin)
        prices = bench.prices.length * batch.lengths + bench.prices.node * batch.sizes
        return _Screened(screen.products(batch.values), prices, batch.formula)

    results = list((run.map if bench.n_rows >= _ROWS_WORTH_THREADS else map)(screened, batches))
    if not results:
        return Findings(iter(()), np.zeros(0))
    return _ranked(bench, model, screen, results)


def _proposals(
    bench: Workbench, model: Fitted, pool: Sequence[Formula], count: int, rng: np.random.Generator
) -> list[Callable[[], Batch]]:
    pairs = _interacting_atoms(bench, model, rng)
    atoms = _parent_atoms(bench, model, rng)
    appeal = _appeal(bench, model, pool, [*atoms, *chain(*pairs)])
    shorter = [short for term in model.terms for short in shortenings(term)]
    mutants = _mutants(bench, model, pool, count // _PROPOSALS_A_MUTANT, rng)
    known = dict.fromkeys([*appeal, *shorter, *mutants])
    known |= dict.fromkeys(_disagreements(bench, pairs))
    small = [formula for formula in known if 0 < formula.size <= bench.space.largest_formula]
    # A rule stays readable at a greater size, and the pool may hold some.
    offered = dict.fromkeys([*small, *pool, *propose_rules(bench, model, atoms, rng)])
    ready = [f for f in offered if f.size <= bench.space.max_size and f not in model.terms]
    batches = list(Parents(appeal, bench.evaluator, bench.space).propose(count, pairs, rng))
    return [partial(batch_of, ready, bench.evaluator, bench.space), *batches] if ready else batches


def _ranked(bench: Workbench, model: Fitted, screen: Screen, results: list[_Screened]) -> Findings:
    added, swapped = screen.estimate(np.vstack([result.products for result in results]))
    further = np.maximum(added - bench.prices.pair, 0)
    adding = added.max(axis=1) + _SHARE_OF_FURTHER_CLASSES * (further.sum(1) - further.max(1))
    refunds = [-np.inf if t in bench.space.given else bench.price(t) for t in model.terms]
    swapped += np.array([-np.inf, *refunds])
    prices = np.concatenate([result.prices for result in results])
    gains = np.maximum(adding, swapped.max(axis=1)) - prices
    starts = np.cumsum([0, *(len(result.prices) for result in results)]).tolist()

    def move(index: int) -> Move:
        batch, term = bisect_right(starts, index) - 1, swapped[index].argmax()
        formula = results[batch].formula(index - starts[batch])
        replaces = model.terms[term - 1] if swapped[index, term] > adding[index] else None
        wanted = (further[index] > 0) | (added[index] == added[index].max())
        return Move(gains[index], formula, replaces, screen.scored_classes[wanted])

    best = np.argsort(-gains, kind="stable")[:_SHORTLIST].tolist()
    return Findings(_distinct(bench, model, map(move, best)), gains)


def _distinct(bench: Workbench, model: Fitted, moves: Iterator[Move]) -> Iterator[Move]:
    seen, count = np.empty((_SHORTLIST, bench.n_rows), np.float32), 0
    roots = np.sqrt(bench.shares)
    for move in moves:
        if move.formula.size and move.formula not in model.terms:
            values = bench.values(move.formula) * roots
            seen[count] = values / max(np.linalg.norm(values), 1e-12)
            if not (abs(seen[:count] @ seen[count]) > _ALIKE).any():
                count += 1
                yield move


def _appeal(
    bench: Workbench, model: Fitted, pool: Sequence[Formula], atoms: Sequence[Formula]
) -> dict[Formula, float]:
    appeal = dict.fromkeys(atoms, 1 / len(atoms))
    for term in model.terms:
        parts = bench.space.parts(term)
        for part, share in [(term, 0.5), *((part, 1 / len(parts)) for part in parts)]:
            appeal[part] = appeal.get(part, 0) + share / len(model.terms)
    for formula in pool:
        appeal[formula] = appeal.get(formula, 0) + 0.4 / len(pool)
    return {f: share for f, share in appeal.items() if not _is_shift(f)}


def _is_shift(formula: Formula) -> bool:
    """Building on `a - c` gives oddities such as `a - c > d`, or a pole among the rows."""
    return formula.op in ("add", "sub") and formula.args[1].is_constant


def _mutants(
    bench: Workbench, model: Fitted, pool: Sequence[Formula], count: int, rng: np.random.Generator
) -> list[Formula]:
    built = [formula for formula in (*model.terms * 3, *pool) if not is_atom(formula)]
    mutator = Mutator(bench.space, bench.evaluator)
    return [mutator.mutate(pick(built, rng), rng) for _ in range(count if built else 0)]


def _disagreements(bench: Workbench, pairs: list[tuple[Formula, Formula]]) -> list[Formula]:
    """The XOR of each pair of flags, for which the templates would need three terms."""
    if not {"abs", "sub"} <= set(bench.space.operators):
        return []
    values = bench.evaluator.values
    flags = [pair for pair in pairs if all(np.isin(values(atom), (0, 1)).all() for atom in pair)]
    return [apply("abs", apply("sub", *pair)) for pair in flags]


def _parent_atoms(bench: Workbench, model: Fitted, rng: np.random.Generator) -> list[Formula]:
    """All the atoms or, of many, those that follow the residuals best and some by chance."""
    atoms = bench.space.atoms.formulas
    if len(atoms) <= _MOST_PARENT_ATOMS:
        return atoms
    slopes = bench.atom_values @ _unit_residuals(model).T
    half = _MOST_PARENT_ATOMS // 2
    best = np.argsort(-abs(slopes).max(axis=1), kind="stable")[:half]
    return [atoms[index] for index in [*best, *rng.choice(len(atoms), half, replace=False)]]


def _interacting_atoms(
    bench: Workbench, model: Fitted, rng: np.random.Generator
) -> list[tuple[Formula, Formula]]:
    """The pairs whose product follows one class's residuals best, which chance would miss."""
    atoms = bench.space.atoms.formulas
    chosen = np.sort(rng.permutation(len(atoms))[:_MOST_PAIRED_ATOMS])
    values = bench.atom_values[chosen]
    residuals = _unit_residuals(model)[rng.integers(bench.targets.n_classes)]
    strengths = np.triu(abs((values * residuals) @ values.T), 1).ravel()
    bar = np.sort(strengths)[-_N_PAIRS:][0]
    best = np.flatnonzero((strengths >= bar) & (strengths > 0))[:_N_PAIRS]
    firsts, seconds = np.divmod(best, len(chosen))
    return [(atoms[a], atoms[b]) for a, b in zip(chosen[firsts], chosen[seconds], strict=True)]


def _unit_residuals(model: Fitted) -> Floats:
    posterior = model.posterior
    return (posterior.residuals / posterior.targets.weights.max()).astype(np.float32)
