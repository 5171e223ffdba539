"""Setting the ridge strength and the allowance for wrong labels by the evidence."""

import numpy as np

from evofeat.fitting.logistic import Posterior, Prior
from evofeat.search.evo.workbench import Fitted, Workbench

_PRECISIONS = (1e-5, 100.0)
_LEAST_FLOOR = 1e-4
_MOST_WRONG = 0.6


def tuned_prior(posterior: Posterior) -> Prior:
    """MacKay's update of the ridge, and an EM update of the floor."""
    slopes = np.nonzero(posterior.active)[1] > 0
    coefficients = posterior.coefficients[posterior.active][slopes]
    determined = (1 - posterior.prior.precision * posterior.covariance.diagonal()[slopes]).sum()
    # One imagined coefficient of size 1 steadies the update where there are few.
    precision = float(np.clip((determined + 1) / (coefficients @ coefficients + 1), *_PRECISIONS))
    if not posterior.prior.floor:
        return Prior(precision)
    wrong = 1 - posterior.likelihood.trust.sum() / posterior.targets.weights.sum()
    floor = min(float(wrong), _MOST_WRONG) / posterior.targets.n_classes
    return Prior(precision, max(floor, _LEAST_FLOOR))


def tune(bench: Workbench, model: Fitted, rounds: int = 1) -> Fitted:
    for _ in range(rounds):
        model = bench.fit(model.draft(prior=tuned_prior(model.posterior)))
    return model


def toggle_floor(bench: Workbench, model: Fitted) -> Fitted:
    """The better of the model and its twin with, or without, an allowance for wrong labels."""
    posterior = model.posterior
    if posterior.prior.floor:
        twin = bench.fit(model.draft(prior=Prior(posterior.prior.precision)))
    else:
        # Start from a steeper model that blames half of its errors on the labels.
        decided = posterior.likelihood.softmax.argmax(axis=0)
        errors = float(bench.shares @ (decided != bench.targets.proba.argmax(axis=0)))
        floor = max(min(errors, _MOST_WRONG) / 2 / (bench.targets.n_classes - 1), _LEAST_FLOOR)
        prior = Prior(posterior.prior.precision / 3, floor)
        steeper = model.draft(coefficients=posterior.coefficients * 1.5, prior=prior)
        twin = tune(bench, bench.fit(steeper))
    return twin if twin.score > model.score else model
