"""Merging terms that say nearly the same of a column, such as `x` and `log(x)`.

A ridge charges less for an effect that two such terms share, so both seem to earn their price.
They are therefore judged by how well the rest can imitate the model, with hardly any ridge.
"""

import numpy as np

from evofeat.fitting.logistic import Prior
from evofeat.formula.formula import Formula
from evofeat.search.evo.workbench import Draft, Fitted, Workbench

_TWIN_CORRELATION = 0.9
_FAINT_RIDGE = Prior(precision=0.1)
_FURTHER_PRICES_OF_A_TWIN = 3.0
"""A reader must take both terms together to see what a column does."""


def without_twins(bench: Workbench, model: Fitted) -> tuple[Workbench, Fitted]:
    """The model with its twins merged, and the bench on which it was then fitted."""
    imitating = bench.with_probabilities(model.posterior.likelihood.softmax)
    start = merged = imitating.fit(model.draft(prior=_FAINT_RIDGE))
    while better := _best_merger(imitating, merged):
        merged = better
    return (bench, model) if merged is start else (imitating, merged)


def _best_merger(bench: Workbench, model: Fitted) -> Fitted | None:
    best, best_score = None, model.score
    for term in model.terms:
        if term not in bench.space.given and (draft := _merged_into_twin(bench, model, term)):
            merged = bench.fit(draft)
            score = merged.score + _FURTHER_PRICES_OF_A_TWIN * bench.price(term)
            if score > best_score:
                best, best_score = merged, score
    return best


def _merged_into_twin(bench: Workbench, model: Fitted, term: Formula) -> Draft | None:
    """The model in which the term's closest twin, if it has one, takes over its effect."""
    columns = set(term.columns())
    is_kin = [other != term and not columns.isdisjoint(other.columns()) for other in model.terms]
    correlations = bench.correlation(model.posterior.design[1:], bench.values(term)) * is_kin
    closest = int(np.argmax(abs(correlations)))
    if abs(correlations[closest]) <= _TWIN_CORRELATION:
        return None
    own, twin = 1 + model.terms.index(term), 1 + closest
    active, coefficients = model.posterior.active.copy(), model.posterior.coefficients.copy()
    active[:, twin] |= active[:, own]
    coefficients[:, twin] += correlations[closest] * coefficients[:, own]
    active[:, own] = False
    return model.draft(active=active, coefficients=coefficients)
