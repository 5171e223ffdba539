import numpy as np
import pytest

from evofeat.classic.columns import make_folds, make_sorter, sort_rows, sorted_columns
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
    (fold,) = make_folds(
        [(np.array([2, 0, 2]), np.array([1]))], np.array([1, 0, 0]), np.array([1, 1, 3.0])
    )
    assert (fold.train.tolist(), fold.weights.tolist()) == ([2, 0], [6, 1])


@pytest.mark.parametrize("n_rows", [300, 3000])
def test_columns_are_sorted_even_where_values_differ_only_in_their_last_bits(n_rows):
    rng = np.random.default_rng(0)
    normal, steps = rng.normal(size=n_rows), rng.integers(-9, 9, n_rows)
    extremes = rng.choice([-1e308, -5e-324, -0.0, 0.0, 5e-324, 1e308, np.nan, -np.nan], n_rows)
    values = np.c_[normal, 1.7e9 + normal, normal.round(2) * (1 + steps * 1e-16), extremes]
    columns = sorted_columns(values, np.zeros(4, np.int64))
    np.testing.assert_array_equal(
        np.take_along_axis(values, columns.order.T, 0), np.sort(values, 0)
    )
    assert (np.sort(columns.order) == np.arange(n_rows)).all()
