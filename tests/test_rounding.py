from hypothesis import given
from hypothesis import strategies as st

from evofeat.rounding import short_between, shortest_near

FINITE = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(FINITE, min_size=2, max_size=2, unique=True).map(sorted))
def test_a_short_threshold_parts_its_neighbours(ends):
    assert ends[0] <= short_between(*ends) < ends[1]


@given(FINITE, st.floats(0, 1e6))
def test_a_short_number_is_within_its_tolerance(value, tolerance):
    assert abs(shortest_near(value, tolerance) - value) <= tolerance


def test_the_numbers_are_short():
    assert (short_between(0.04672897, 0.05311111), short_between(-1, 1.5)) == (0.05, 0)
    assert shortest_near(1234.5678, 5) == 1230
