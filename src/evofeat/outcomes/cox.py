"""The time to an event, with right censoring: Cox's proportional hazards."""

import numpy as np

from evofeat.arrays import Bools, Floats
from evofeat.outcomes.family import Family, Likelihood, gram


class Cox(Family):
    """The partial likelihood, with Efron's correction for ties. Scores are log hazard ratios.

    Each event has a denominator: the risk w * exp(s) of all rows still followed at its time,
    less a share 0, 1/d, ..., (d - 1)/d of the risk of the d events at that time. Tied events
    count with their mean weight, as in Therneau and Grambsch's "Modeling Survival Data".
    """

    name = "cox"
    has_intercept = False

    def __init__(self, times: Floats, events: Bools, weights: Floats) -> None:
        self.weights = weights
        self._events = np.flatnonzero(events)
        event_times, counts = np.unique(times[self._events], return_counts=True)
        # A row's period is the number of event times that it was followed to.
        self._periods = np.searchsorted(event_times, times, side="right")
        self._n_periods = len(event_times) + 1
        self._event_weights = weights * (events != 0)
        # One entry for each event, in order of time.
        self._period_of = np.repeat(np.arange(1, self._n_periods), counts)
        n_tied = np.repeat(counts, counts)
        self._spent = (
            np.arange(len(n_tied)) - np.repeat(counts.cumsum() - counts, counts)
        ) / n_tied
        self._mean_weights = self._by_period(self._event_weights)[self._period_of] / n_tied

    def at(self, scores: Floats) -> Likelihood:
        score = np.maximum(scores[0] - scores[0].max(), -300.0)
        risks = self.weights * np.exp(score)
        denominators = self._at_risk(risks)
        log = self._event_weights @ score - self._mean_weights @ np.log(denominators)
        hazards = self._mean_weights / denominators
        cumulative = np.bincount(self._period_of, hazards, self._n_periods).cumsum()[self._periods]
        spared = np.bincount(self._period_of, hazards * self._spent, self._n_periods)
        cumulative[self._events] -= spared[self._periods[self._events]]
        expected = risks * cumulative
        gradient = self._event_weights - expected
        return Likelihood(float(log), gradient[None], expected[None], (risks, denominators))

    def information(self, design: Floats, likelihood: Likelihood) -> Floats:
        risks, denominators = likelihood.detail
        means = np.empty((len(design), len(denominators)))
        for position, values in enumerate(design):
            means[position] = self._at_risk(values * risks) / denominators
        return gram(design, likelihood.curvature[0]) - gram(means, self._mean_weights)

    def _at_risk(self, values: Floats) -> Floats:
        """For each event, the sum of the values over the rows of its denominator."""
        followed = self._by_period(values)[::-1].cumsum()[::-1]
        ending = np.bincount(self._periods[self._events], values[self._events], self._n_periods)
        return followed[self._period_of] - self._spent * ending[self._period_of]

    def _by_period(self, values: Floats) -> Floats:
        return np.bincount(self._periods, values, self._n_periods)  # type: ignore[return-value]
