"""The public surface is a promise. Add to what is pinned here, and never change or remove it."""

import inspect
import re
from pathlib import Path

import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin

import evofeat
from tests.estimators.quick import METHODS, quick, table

OF_A_SEARCH = {
    "sample_size": 10_000,
    "class_weight": None,
    "max_time": None,
    "checkpoint": None,
    "n_jobs": -1,
    "random_state": None,
    "verbose": 0,
}
OF_EVO = (
    "max_size=100, max_effects=None, operators=None, formulas=None, functions=None, units=None, "
    "monotonic_cst=None, required=None, special_values=None, missing_effects=True, "
    "weights='frequency'"
)
SIGNATURES = {
    "EvoClassifier": f"(*, learner='additive', {OF_EVO})".replace(
        "max_effects=None", "max_effects=None, max_points=5, scaling=None"
    ),
    "EvoRegressor": f"(*, learner='additive', loss='auto', {OF_EVO})".replace(
        "units=None", "units=None, target_unit=None"
    ),
    "EvoSurvival": f"(*, learner='additive', horizons=None, {OF_EVO})",
    "GAPClassifier": (
        "(learner='c45', *, stages='combined', init='p-leaf', reorder=True, population_size=101, "
        "cv=10, scoring=None, smoothing=0.0)"
    ),
    "KaizenClassifier": (
        "(*, n_experts=10, ideas_per_expert=5, cycles=2000, stagnation=0.025, expansion=0.0, "
        "rescore=False, features='new', max_depth=5, min_leaf=10, prune=True, smoothing=0.0, "
        "cv=10, scoring=None)"
    ),
    "GeneticTreeClassifier": (
        "(schedule='steady', *, population_size=None, generations=None, max_depth=12, "
        "max_conditions=3, size_penalty=1.0, second_chance=0.1, stop_at=10, "
        "validation_fraction=None, smoothing=0.0)"
    ),
    "C45Classifier": "(*, confidence=0.25, min_leaf=2, prune=True, smoothing=0.0)",
    "compare": (
        "(estimators, X, y=None, *, cv=5, groups=None, sample_weight=None, exposure=None, "
        "scoring=None, n_jobs=None, checkpoint=None, random_state=0)"
    ),
    "load": "(path)",
    "read_table": (
        "(source, *, separator=None, decimal=None, encoding=None, header=None, skip=(), "
        "sheet=None, missing=(), categorical=(), header_rows=None, dates=None)"
    ),
}
SEARCHES = [name for name in SIGNATURES if name[0].isupper() and name != "C45Classifier"]

# A method's signature, or None for an attribute.
C45 = {
    **dict.fromkeys(["classes_", "n_features_in_", "feature_names_in_"]),
    **dict.fromkeys(["formulas_", "size_", "n_numbers_"]),
    "fit": "(X, y, sample_weight=None)",
    "predict": "(X)",
    "predict_proba": "(X)",
    "describe": "()",
    "explain": "(X, *, reasons=0)",
    "export": "(to, *, dialect=None, table='data', keep=(), reasons=0)",
    "save": "(path)",
    "set_threshold": "(threshold, positive=None)",
}
SEARCH = C45 | {"fit": "(X, y, sample_weight=None, groups=None)", "history_": None}
TRANSFORMER = SEARCH | {"transform": "(X)", "get_feature_names_out": "(input_features=None)"}
EVO = TRANSFORMER | {"front_": None, "at_size": "(size)", "at_effects": "(count)"}
EVO |= {"effects_": None, "summary": "()", "plot": "()", "points": "(X)"}
OF_CLASSES = ["classes_", "predict_proba", "set_threshold", "points"]
ANY_OUTCOME = {name: member for name, member in EVO.items() if name not in OF_CLASSES}
REGRESSOR = ANY_OUTCOME | {
    "fit": "(X, y, sample_weight=None, groups=None, exposure=None)",
    "predict": "(X, exposure=None)",
    "predict_interval": "(X, coverage=0.9, exposure=None)",
    "explain": "(X, *, reasons=0, exposure=None)",
    "loss_": None,
    "to_sympy": "()",
}
SURVIVAL = ANY_OUTCOME | {"predict_survival": "(X, times)"}
MEMBERS = {
    "C45Classifier": C45,
    "GeneticTreeClassifier": SEARCH,
    "GAPClassifier": TRANSFORMER,
    "KaizenClassifier": TRANSFORMER,
    "EvoClassifier": EVO,
    "EvoRegressor": REGRESSOR,
    "EvoSurvival": SURVIVAL,
}
HISTORY = ["stage", "best_fitness", "mean_fitness", "candidates", "seconds"]
FRONT = ["size", "effects", "n_numbers", "formulas", "score"]
COMPARISON = ["scores", "folds", "differences", "verdicts", "overall", "metric", "to_dict"]

EXPLANATION = ["prediction", "probability", "outside_range", "missing", "fell_back"]
CONTRIBUTIONS = ["log_odds_of", "rather_than", "log_odds", "baseline"]
REASONS = {
    "evo": CONTRIBUTIONS,
    "gap-bayes": CONTRIBUTIONS,
    "gap-knn": ["nearest_rows", "distance"],
    "regression": ["total", "baseline"],
    "survival": ["total", "baseline", "survival_at_5"],
}


def signature(function, without=()):
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name not in without]
    return str(inspect.Signature(bare))


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def members(model):
    """Without the parameters, and without what scikit-learn adds."""
    inherited = public(BaseEstimator) | public(ClassifierMixin) | public(TransformerMixin)
    names = public(model) - inherited - model.get_params().keys()
    names = {name for name in names if hasattr(model, name) and not name.endswith("_request")}
    found = {name: getattr(model, name) for name in names}
    return {name: signature(value) if callable(value) else None for name, value in found.items()}


def quoted_words(page):
    text = (Path(__file__).parent.parent / "docs" / page).read_text(encoding="utf-8")
    return {word for code in re.findall(r"`([^`\n]+)`", text) for word in re.findall(r"\w+", code)}


@pytest.fixture(scope="module", params=[*METHODS, "regression", "survival"])
def method(request):
    return request.param


@pytest.fixture(scope="module")
def model(method):
    X, y = table(60)
    if method == "regression":
        return evofeat.EvoRegressor(random_state=0).fit(X, X.a + X.b)
    if method == "survival":
        y = X.assign(time=(X.a + X.b).rank(), event=True)[["time", "event"]]
        return evofeat.EvoSurvival(horizons=[5], random_state=0).fit(X, y)
    return quick(method).fit(X, y)


def test_the_names():
    assert public(evofeat) == {*evofeat.__all__} == {*SIGNATURES, "EvofeatError", "EvofeatWarning"}
    assert issubclass(evofeat.EvofeatError, ValueError)
    assert issubclass(evofeat.EvofeatWarning, UserWarning)


def test_the_stub_names_the_same_things():
    stub = {}
    exec(Path(evofeat.__file__).with_suffix(".pyi").read_text(), stub)
    assert all(stub[name] is getattr(evofeat, name) for name in evofeat.__all__)


@pytest.mark.parametrize("name", SIGNATURES)
def test_the_parameters_and_their_defaults(name):
    function, shared = getattr(evofeat, name), OF_A_SEARCH if name in SEARCHES else {}
    if name == "GAPClassifier":
        shared = shared | {"sample_size": 5000}
    if name in ("EvoRegressor", "EvoSurvival"):
        shared = {each: default for each, default in shared.items() if each != "class_weight"}
    parameters = inspect.signature(function).parameters
    assert signature(function, without=shared) == SIGNATURES[name]
    assert {each: parameters[each].default for each in shared} == shared
    if name != "load":
        assert parameters.keys() <= set(re.findall(r"^\s*(\w+) : ", function.__doc__, re.M))


def test_the_members_after_fitting_and_loading(model, tmp_path):
    expected = MEMBERS[type(model).__name__]
    if getattr(model, "learner", None) == "tree":
        expected = {name: member for name, member in expected.items() if name != "effects_"}
    assert members(model) == expected
    model.save(tmp_path / "model.json")
    loaded = evofeat.load(tmp_path / "model.json")
    assert type(loaded) is type(model)
    assert members(loaded).keys() == expected.keys() - {"history_", "front_"}


def test_the_records_hold_plain_values(model):
    for name, keys in (("history_", HISTORY), ("front_", FRONT)):
        for record in getattr(model, name, []):
            assert record.keys() == {*keys}
            assert {type(value) for value in record.values()} <= {str, int, float, list}
    assert type(model.size_) is type(model.n_numbers_) is int


def test_the_columns_of_an_explanation(method, model):
    reasons = REASONS.get(method, ["path"])
    terms = [f"contribution of {text}" for text in model.formulas_ if "baseline" in reasons]
    columns = model.explain(table(5)[0]).columns
    shared = [name for name in EXPLANATION if name != "probability" or method in METHODS]
    assert sorted(columns) == sorted([*shared, *model.formulas_, *reasons, *terms])


def test_the_members_of_a_comparison():
    result = evofeat.compare([evofeat.C45Classifier()], *table(60), cv=2)
    assert public(result) == {*COMPARISON}


def test_the_manual_names_all_of_it():
    parameters = re.findall(r"(\w+)=", " ".join(SIGNATURES.values()))
    names = {*evofeat.__all__, *parameters, *OF_A_SEARCH, *EVO, *HISTORY, *FRONT, *COMPARISON}
    assert {*names, *REGRESSOR, *SURVIVAL} <= quoted_words("reference.md")
    reasons = {name for names in REASONS.values() for name in names}
    reasons = {name.replace("_5", "_T") for name in reasons}
    assert {*EXPLANATION, *reasons, "path"} <= quoted_words("deploying.md")
