"""What the user asks of a scorecard, and the tuned constants of its finishing."""

from dataclasses import dataclass
from typing import NamedTuple

from evofeat.model.scorers.additive import Scaling


class Limits(NamedTuple):
    """With a `scaling`, the points of an effect have no limit."""

    size: int
    effects: int
    points: int
    scaling: Scaling | None = None


@dataclass(frozen=True)
class CardTuning:
    label_share: float = 0.5
    """Bands are chosen to fit this much of the labels, and for the rest the search's curves."""
    step_scale: float = 1.0
    """The prior standard deviation of a step, in log odds."""

    # What a card pays.
    condition_price: float = 0.5
    """In nats."""
    condition_matter: float = 0.004
    """A further price, as a share of all that the search's model explains."""
    node_price: float = 0.3
    """Of each node of a feature, as a share of a condition's price."""
    threshold_price: float = 1.0
    """Of each nat that it takes to state a threshold, likewise."""
    point_price: float = 0.1
    """In nats, of an effect that spans `max_points`: of two cards alike, smaller points win."""

    # The least that a band holds: all three of these.
    least_rows: float = 10.0
    least_share: float = 0.02
    least_class_share: float = 0.05
    """Of the rows of either class."""

    # How hard it looks.
    thresholds: int = 32
    other_columns: int = 8
    """How many of the strongest columns may stand in for the search's features on a small card."""


CARD = CardTuning()
