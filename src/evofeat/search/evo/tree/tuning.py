"""Every tuned constant of the tree's search. Prices and lengths are in nats."""

from typing import NamedTuple


class Effort(NamedTuple):
    """Up to `generations` of so many `proposals`, until `patience` in a row bring nothing."""

    proposals: int
    generations: int
    patience: int


# What a tree costs.
OPERATOR_LENGTH = 1.7
CONSTANT_LENGTH = 1.0
NODE_SHARE = 2e-4
"""A node's price, as a share of the rows' weight: on a large table anything is significant."""

# On the teacher's rows.
TEACHER_MUST_LEAD_BY = 4.0
TAUGHT_NODE_SHARE = 0.03
"""It is divided by the root of the number of rows, as the teacher's errors are."""
TAUGHT_DESCRIPTION = 0.8
SOFTENING = 1.2
"""The leaves' probabilities come from the teacher's scores divided by this."""

# How hard it looks. Without generations, only the atoms and the known formulas are tried.
NO_EVOLUTION = Effort(0, 0, 0)
EFFORTS = {"columns": NO_EVOLUTION, "labels": Effort(100, 2, 1), "teacher": Effort(60, 1, 1)}
ROOT_EFFORT = Effort(proposals=200, generations=12, patience=3)
MOST_CYCLES = {"columns": 16, "labels": 20, "teacher": 10}
SAMPLES_GROWN_ON = 10
"""So many samples' worth of rows, divided by the number of classes."""
WORTH_A_LOOK = 4.0
"""A node is searched again once its loss has moved by this many nats or nodes' prices."""
RISE_WORTH_A_REVIEW = 1.25
"""Every node is searched again once `max_size` raises the price of a node by this factor."""
SHRINKAGE = 0.7
"""The smaller trees of the front are revised at sizes that fall by this factor."""

# At one node.
SHORTLIST = 3
MOST_ATOMS = 60
MOST_GROUPINGS = 4
LEAST_LEVEL_SUPPORT = 3
LEAST_PROGRESS = 0.5
LEAST_PROMISE = 1.5
"""Where no plain split is worth this many nodes, a formula is unlikely to repay its own."""
ROUNDING_LOSS = 0.2
"""What a shorter threshold may cost, in nats or in nodes' prices, whichever is more."""

# Proposals. `a` and `b` are known formulas; `c` and `d` are values that they take.
TEMPLATES = {
    "max(a, c)": 0.5,
    "min(a, c)": 0.5,
    "abs(a - c)": 1.0,
    "(a - c)^2": 1.0,
    "a^2": 0.2,
    "log(a)": 0.2,
    "sqrt(a)": 0.1,
    "a * b": 2.0,
    "a / b": 2.0,
    "a + b": 1.0,
    "a - b": 1.0,
    "max(a, b)": 0.5,
    "min(a, b)": 0.5,
    "a / b^2": 0.3,
    "(a - c) * b": 1.0,
    "(a - c) * (b - d)": 1.0,
}
SHARE_OF_ANOTHER_OPERATOR = 0.5
LARGEST_PROPOSAL = 9
MUTANTS_A_PROPOSAL = 0.1
CALLS_A_PROPOSAL = 0.5

# Weighted sums.
MOST_TERMS = 6
MOST_FACTORS = 5
SWAPS = 2
WRONG_SIDE = 0.01
"""The chance, however far a row lies from the boundary, that it belongs on the other side."""
CLIPPING_MARGIN = 0.25
WEIGHT_ROUNDING = 0.04
"""Rounding a weight moves the sum by no more than this share of its largest term."""
