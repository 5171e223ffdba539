from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from evofeat import GAPClassifier
from tests.estimators.quick import table


def test_a_grid_search_reaches_the_parameters_of_gaps_learner():
    X, y = table()
    gap = GAPClassifier(learner=DecisionTreeClassifier(), population_size=4, cv=2, random_state=0)
    # Leaves of 1,000 rows allow no split.
    choices = {"gap__learner__min_samples_leaf": [1000, 5]}
    grid = GridSearchCV(Pipeline([("gap", gap)]), choices, cv=2, refit=False).fit(X[["a", "b"]], y)
    unsplit, split = grid.cv_results_["mean_test_score"]
    assert unsplit < 0.65 < split
