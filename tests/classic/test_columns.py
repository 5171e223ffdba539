import numpy as np
import pytest

from evofeat.classic.columns import make_fold, make_sorter, sort_rows, sorted_columns
from evofeat.jit.compiled import entry


@entry
def call_sort_rows(sorter, columns, rows):
    sort_rows(sorter, columns, 0, rows)


@pytest.mark.parametrize("n_rows", [1, 64, 65, 10_000])
def test_any_rows_come_in_order_with_missing_values_last(n_rows):
    rng = np.random.default_rng(n_rows)
    values = np.where(rng.random(n_rows) < 0.1, np.nan, rng.integers(n_rows, size=n_rows))
    columns, sorter = sorted_columns(values[:, None], np.array([0])), make_sorter(n_rows)
    for size in (1, n_rows // 200, n_rows // 2, n_rows):
        rows = rng.choice(n_rows, size, replace=False).astype(np.uint32)
        call_sort_rows(sorter, columns, rows)
        assert sorted(sorter.rows[:size]) == sorted(rows)
        np.testing.assert_array_equal(values[sorter.rows[:size]], np.sort(values[rows]))


def test_a_training_row_given_twice_weighs_double():
    fold = make_fold(np.array([2, 0, 2]), np.array([1]), np.array([1, 0, 0]), np.array([1, 1, 3.0]))
    assert (fold.train.tolist(), fold.weights.tolist()) == ([2, 0], [6, 1])
