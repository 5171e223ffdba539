"""What every fitted scorer offers."""

from collections.abc import Sequence

import msgspec

from evofeat.arrays import Floats


class Scorer(msgspec.Struct, frozen=True, tag_field="kind"):
    """A fitted classifier as plain data: its fields are its part of the model file.

    It reads a matrix of feature values, shape (rows, features). NaN is a gap, and a categorical
    feature holds the index of its level.
    """

    def predict_proba(self, values: Floats) -> Floats:
        """Class probabilities, shape (rows, classes). Unused features are not read."""
        raise NotImplementedError

    def used_features(self) -> list[int]:
        """The features that predictions depend on, in ascending order."""
        raise NotImplementedError

    def count_numbers(self) -> int:
        """How many fitted numbers a person needs to apply the scorer."""
        raise NotImplementedError

    def count_nodes(self) -> int:
        """What the scorer adds to the size of its formulas."""
        return 0

    def check(self, n_levels: Sequence[int], n_classes: int) -> None:
        """Raise `ValueError` unless this fits features with those numbers of levels (0: numeric).

        A scorer that was read from a file and passes this must predict without an error.
        """
        raise NotImplementedError


def require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
