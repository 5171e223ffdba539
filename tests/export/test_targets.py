import pytest
from sklearn.dummy import DummyClassifier

from evofeat import EvofeatError
from evofeat.export.targets import TARGETS, export
from evofeat.formula.formula import column
from evofeat.model.model import Model, Solution
from evofeat.model.scorers.foreign import Foreign
from tests.export.models import CLASSES, SCHEMA, random_model


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"to": "pyton"}, "Did you mean 'python'"),
        ({"to": "sql", "dialect": "mysql"}, "Choose sqlite, duckdb or postgres"),
        ({"to": "sql", "table": "a..b"}, "not a table's name"),
        ({"to": "sql", "keep": ["Prediction"]}, "Cannot keep the column 'Prediction'"),
        ({"to": "python", "dialect": "sqlite"}, "SQL only"),
        ({"to": "dot", "table": "patients"}, "SQL only"),
    ],
)
def test_a_mistake_names_its_remedy(arguments, message):
    with pytest.raises(EvofeatError, match=message):
        export(random_model("tree", 0), **arguments)


@pytest.mark.parametrize("target", ["sql", "latex", "dot", "calculator"])
def test_nearest_neighbour_exports_to_python_only(target):
    with pytest.raises(EvofeatError, match="Python only"):
        export(random_model("knn", 0), target)


@pytest.mark.parametrize("target", TARGETS)
def test_a_foreign_learner_offers_its_formulas(target):
    solution = Solution((column(0),), Foreign(DummyClassifier(), 1, 2))
    with pytest.raises(EvofeatError, match=r"DummyClassifier cannot be exported.*formulas_"):
        export(Model("gap", SCHEMA, CLASSES[:2], solution, {}), target)
