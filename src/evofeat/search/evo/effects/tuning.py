"""Every tuned constant of the search. Prices are in nats."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # What an effect costs, beyond the evidence that its own numbers use up.
    bonus: float = 1.2
    """Taken off the price, since a small table cannot show all that matters in it."""
    bonus_halved_at: float = 100.0
    """Nats that the model explains."""
    crowding: float = 0.25
    """Added for each effect past the `usual_effects`."""
    least_choice_price: float = 0.0
    """The price of choosing one more column, however few are left to choose from."""
    matter: float = 0.0008
    """The share of all that the model explains which an effect must add; more past the usual."""
    matter_a_row: float = 0.0003
    most_matter: float = 0.004
    """Where that is less than so many nats a row, it must add more, up to this share."""
    usual_effects: int = 7
    most_explained_a_row: float = 1.5
    """Past this many nats a row, an effect is held to a share of the noise instead."""

    # What a formula costs, beyond an effect.
    description: float = 1.0
    """The share that it pays of its description length."""
    operator_length: float = 1.6
    constant_length: float = 1.0
    node_matter: float = 2.0
    """Of each further node, as a share of what an effect must add."""
    reuse_price: float = 1.0
    most_uses: int = 3
    """Of one column, by all effects."""
    most_columns: int = 4
    reuse_matter: float = 1.0
    cancel_matter: float = 0.02
    cancelling: float = 1.5
    """The effects' variances, over that of their total."""

    # The prior of a shape.
    typical_scale: float = 0.4
    scale_spread: float = 1.0
    bends: tuple[float, ...] = (0.0, 0.15, 0.5, 1.5)
    """How far a curve may stray from a line, relative to the effect's scale."""
    bend_prices: tuple[float, ...] = (0.0, 0.5, 0.5, 1.0)
    rank_share: float = 0.8
    """Of a curve's trend, how much is a line in the ranks rather than in the values."""
    level_scale: float = 1.3
    intervals_a_doubling: float = 0.7
    tail: float = 1.0
    """A curve ends within this many 5-95% spreads of those quantiles."""
    knot_price: float = 3.5
    fine_intervals: int = 48
    least_missing_rows: float = 25.0
    least_missing_share: float = 0.05
    """Gaps that are fewer than both get no number of their own: they are accidents of recording."""

    # What it takes to stay in the printed model.
    row_price: float = 0.5
    row_matter: float = 0.2
    turn_price: float = 3.0
    turn_matter: float = 1.0
    class_price: float = 0.2
    score_price: float = 0.5
    """Of each further number in a row, with many classes."""

    # How hard the search looks.
    opening_columns: int = 60
    operands: int = 10
    proposals: int = 500
    near_misses: int = 16
    shortlist: int = 10
    most_conditions: int = 3
    least_condition_share: float = 0.08
    """An effect may hold just where a column has one of its commonest levels."""
    least_progress: float = 1.0
    most_cycles: int = 14
    tunes_constants: bool = True

    # When a teacher labels the rows for a second search.
    most_taught_rows: int = 1000
    taught_rows_a_slope: float = 20.0
    """For each coefficient of a logistic regression on the columns."""
    least_lead: float = 0.05
    """Of the teacher over logistic regression, in nats a row."""
    taught_weight: float = 0.5
    taught_matter: float = 0.004


ADDITIVE = Tuning()
LINEAR = Tuning(
    matter=0.001,
    node_matter=0.5,
    reuse_price=0.0,
    reuse_matter=0.0,
    crowding=0.0,
    cancel_matter=0.0,
    turn_matter=0.0,
    most_uses=6,
    turn_price=0.0,
)
# A card is added up by hand, and each of its lines may be given as a reason.
SCORECARD = Tuning(matter=0.003, row_matter=0.15, turn_matter=0.5, most_columns=2)
TUNINGS = {"additive": ADDITIVE, "linear": LINEAR, "scorecard": SCORECARD}
