"""The plain terms with which a logistic model starts."""

import numpy as np

from evofeat.formula.formula import Formula
from evofeat.search.evo.tuning import tune
from evofeat.search.evo.workbench import SAME_FEATURE, Fitted, Workbench

_MOST_COEFFICIENTS = 600
_FEWEST_ATOMS = 8


def ridge_model(bench: Workbench, terms: tuple[Formula, ...]) -> Fitted:
    """Every term in every class, with the ridge that the evidence favours."""
    return tune(bench, bench.fit(bench.fresh_draft(terms)), rounds=2)


def affordable_atoms(bench: Workbench) -> int:
    """How many atoms can be fitted in every class at once, in reasonable time."""
    return max(_FEWEST_ATOMS, _MOST_COEFFICIENTS // bench.targets.n_classes)


def with_strongest_atoms(
    bench: Workbench, terms: tuple[Formula, ...], count: int, max_size: float = np.inf
) -> tuple[Formula, ...]:
    """The terms, then up to `count` atoms that each tell most about the class, without copies."""
    by_class = bench.targets.proba * bench.shares
    sums = bench.atom_values @ by_class.T.astype(np.float32)
    strengths = (sums**2 / np.maximum(by_class.sum(axis=1), 1e-12)).sum(axis=1)
    # Twice as many as are wanted, since some are copies or do not fit.
    strongest = np.argsort(-strengths, kind="stable")[: 2 * count]
    offered = [*terms, *(bench.space.atoms.formulas[index] for index in strongest)]
    values = np.vstack([*map(bench.values, terms), bench.atom_values[strongest]])
    copies = abs(_correlations(values * np.sqrt(bench.shares))) > SAME_FEATURE
    chosen, room = list(range(len(terms))), max_size - sum(term.size for term in terms)
    for index in range(len(terms), len(offered)):
        is_new = copies[index, index] and not copies[index, chosen].any()
        if is_new and offered[index].size <= room and len(chosen) < len(terms) + count:
            chosen.append(index)
            room -= offered[index].size
    return tuple(offered[index] for index in chosen)


def _correlations(centred: np.ndarray) -> np.ndarray:
    products = centred @ centred.T
    norms = np.sqrt(np.maximum(products.diagonal(), 1e-24))
    return products / norms / norms[:, None]
