from itertools import pairwise

import numpy as np
import pytest

from evofeat.classic.genetic_tree.encoding.grid import make_grid
from evofeat.search.problem import Problem


@pytest.mark.parametrize("seed", range(20))
def test_cuts_lie_where_the_class_can_change_and_codes_count_those_below(seed):
    rng = np.random.default_rng(seed)
    values = np.append(rng.integers(1 + 3 * seed, size=60), np.nan)
    labels = rng.choice(3, len(values), p=[0.8, 0.1, 0.1])
    problem = Problem(values[:, None], np.zeros(1, int), labels, 3, np.ones(len(values)))
    (coded,) = make_grid(problem, np.arange(len(values)), lambda: None)
    pairs = pairwise(np.unique(values[:-1]))
    cuts = [pair[0] for pair in pairs if len({*labels[np.isin(values, pair)]}) > 1]
    assert coded.cuts.tolist() == cuts
    codes = [sum(cut < value for cut in cuts) for value in values[:-1]]
    assert coded.encode(values).tolist() == [*codes, coded.n_codes]
