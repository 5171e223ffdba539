import pytest

from evofeat import EvofeatError
from evofeat.cli.methods import Methods


def evo_with(*assignments):
    return Methods.of(["evo"], None, assignments, 7, 1).estimators()["evo"].get_params()


@pytest.mark.parametrize(
    ("assignments", "name", "value"),
    [
        ([], "random_state", 7),
        (["max-size = 12"], "max_size", 12),
        (["max_time=0.5"], "max_time", 0.5),
        (["sample_size=None"], "sample_size", None),
        (["class_weight=balanced"], "class_weight", "balanced"),
        (['class_weight={"ill": 3}'], "class_weight", {"ill": 3}),
        (["operators=+,-, /"], "operators", ["+", "-", "/"]),
        (["formulas=max(a, b)", "formulas=c == 1"], "formulas", ["max(a, b)", "c == 1"]),
        (['formulas=["a", "b"]'], "formulas", ["a", "b"]),
    ],
)
def test_values_take_their_types(assignments, name, value):
    assert evo_with(*assignments)[name] == value


def test_a_setting_goes_to_the_methods_that_have_it():
    estimators = Methods.of(["gap", "c45"], "knn", ["prune=false"], 0, 1).estimators()
    assert (estimators["gap"].learner, estimators["c45"].prune) == ("knn", False)


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ("max_sise=3", "Did you mean 'max_size'"),
        ("max_size", "NAME=VALUE"),
        ("n_jobs=2", "Use --jobs"),
        ("class_weight={ill: 3}", "not valid JSON"),
    ],
)
def test_mistakes_are_named(assignment, cause):
    with pytest.raises(EvofeatError, match=cause):
        evo_with(assignment)
