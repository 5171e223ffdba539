"""Every tuned constant of the teacher."""

MOST_ROWS = 5000
"""A larger table's own labels say enough."""

# What its members see.
MOST_INPUTS = 300
ROWS_AN_INPUT = 2
FEWEST_INPUTS = 8
LONG_TAIL_SKEW = 1.0
N_FOLDS = 40
N_PARTS = 5
"""The folds are gathered in this many parts wherever leaving rows out takes a new fit."""

# Logistic regression and the forest.
MOST_COEFFICIENTS = 600
RIDGE_UPDATES = 2
TREES_A_PART = 6
VOTE_SMOOTHING = 0.05

# Kernel regression. Distances count each input by a power of its importance to the forest.
MOST_EXACT_ROWS = 800
LANDMARKS = 400
GAUSSIAN_POWER = 0.25
GAUSSIAN_START = (1.0, 0.1)
GAUSSIAN_MOVES = ((1.0, 0.1), (1.0, 10.0), (2.0, 1 / 3), (0.5, 3.0))
"""Factors on the width and the ridge. A wider kernel needs a weaker ridge."""
MOST_STEPS_ONE_WAY = 2
LAPLACE_POWER = 0.6
LAPLACE_WIDTH = 0.7
LAPLACE_RIDGE = 0.05

# The blend.
PULL_TO_EQUAL_VOTES = 15.0
PULL_TO_NO_CALIBRATION = 0.01

# The made-up rows.
N_MADE_UP = 1200
NEIGHBOURS = 4
CHANCE_OF_A_FAR_ROW = 0.35
REACH = 0.6
SPREAD = 0.5
CHANCE_TO_BORROW_A_CELL = 0.2

# How far it is trusted. Its detail, from 0 to 1, grows with its lead over logistic regression.
SHARE_OF_OWN_LABEL = 0.2
LEAD_OF_HALF_DETAIL = 0.07
MOST_FURTHER_WEIGHT_OF_A_REAL_ROW = 5.0
LEAST_WEIGHT = 1000.0
WEIGHT_A_ROW = 10.0
WEIGHT_OF_DETAIL = 8000.0
