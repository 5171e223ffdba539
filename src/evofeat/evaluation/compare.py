"""Scoring several estimators on the same outer folds of one or more data sets."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor

from evofeat.errors import EvofeatError, warn
from evofeat.estimators.base import ModelEstimator
from evofeat.estimators.parameters import seed_from, thread_count
from evofeat.estimators.targets import is_survival
from evofeat.evaluation.comparison import Comparison
from evofeat.evaluation.cross_validation import CrossValidation
from evofeat.evaluation.data_set_scores import reference_of, scores_in
from evofeat.evaluation.fits.budget import Budget
from evofeat.evaluation.fits.checkpoint_folder import CheckpointFolder
from evofeat.evaluation.fits.result import Result
from evofeat.evaluation.fits.schedule import OnFit, run_jobs
from evofeat.evaluation.fits.workers import Workers
from evofeat.evaluation.rows import Fold, Part, draw_folds
from evofeat.evaluation.tasks.choice import Task, checked_rows
from evofeat.evaluation.tasks.classes.scorers import check_scoring
from evofeat.storage import PathLike

_NEEDED = ("__sklearn_tags__", "fit", "predict")


def compare(
    estimators: Any,
    X: Any,
    y: Any = None,
    *,
    cv: Any = 5,
    groups: Any = None,
    sample_weight: Any = None,
    exposure: Any = None,
    scoring: Any = None,
    n_jobs: int | None = None,
    checkpoint: PathLike | None = None,
    random_state: Any = 0,
) -> Comparison:
    """Score several estimators on the same outer folds, and test their differences.

    Each estimator is cloned and fitted anew on every training part, search included. Each of
    evofeat's searches is joined by a model "NAME without evolution", and gets a verdict.

    Parameters
    ----------
    estimators : dict or list
        Any scikit-learn classifiers, regressors or survival models, of one kind, by name. A list
        holds estimators, or pairs of a name and an estimator.
    X : table of shape (n_samples, n_features), or dict
        The rows. For several data sets, a dict from each one's name to ``(X, y)`` or
        ``(X, y, groups)``.
    y : array-like of shape (n_samples,)
        The outcome, as `fit` takes it. None where `X` is a dict.
    cv : int, splitter or iterable, default=5
        A number of shuffled, stratified folds, a scikit-learn splitter, or pairs of training and
        test row indices.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group stay in one fold, also within the estimators that take `groups`.
    sample_weight : array-like of shape (n_samples,), default=None
        Frequencies, for fitting and for scoring.
    exposure : array-like of shape (n_samples,), default=None
        Of counts. A regressor whose `fit` takes none learns the rate, weighted by the exposure.
    scoring : str or scorer, default=None
        The metric of the printed differences and of `overall`. By default accuracy, R², the
        deviance explained (given an exposure, or a Poisson loss) or Harrell's C. A scorer is
        applied to stored predictions, and sees neither the estimator nor the columns.
    n_jobs : int, default=None
        How many fits run at once, on joblib's active back end. -1 is every core.
    checkpoint : path, default=None
        A folder that keeps finished folds, so that the same call resumes.
    random_state : int, default=0
        Seeds the folds, and each estimator that has no seed of its own.

    Returns
    -------
    Comparison
        It prints as tables, and `to_dict()` gives all of it as JSON values. It has these data
        frames, whose index starts with the data set where `X` is a dict:

        - `scores`: by model, the mean of each metric, and the mean size of evofeat's models.
        - `folds`: by model and fold, each metric.
        - `differences`: by model, other model and metric, the `value` of the first less the
          second, its 95% interval from `low` to `high`, and its `p_value`.
        - `verdicts`: by search, the `verdict`, its `metric` and its `sentence`.
        - `overall`: by model and other model, over two or more data sets, the mean `difference`,
          `wins`, `ties`, `losses`, and Wilcoxon's `p_value` with Holm's correction.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from evofeat import C45Classifier
    >>> result = compare([C45Classifier(), GaussianNB()], *load_iris(return_X_y=True))
    >>> list(result.scores.index)
    ['c45', 'GaussianNB']
    """
    check_scoring(scoring)
    thread_count(n_jobs)
    if exposure is not None and isinstance(X, Mapping):
        raise EvofeatError("An exposure belongs to one data set. Compare on each in turn.")
    seed = seed_from(random_state) % 2**32
    models = {name: _seeded(model, seed) for name, model in _named(estimators).items()}
    validations = {
        name: CrossValidation(models, _folds(*data, _task(models, data[1], exposure), cv, seed))
        for name, data in _data_sets(X, y, groups, sample_weight).items()
    }
    return compare_on(validations, scoring, Workers.active(n_jobs), checkpoint)


def compare_on(
    validations: Mapping[str, CrossValidation],
    scoring: Any,
    workers: Workers,
    checkpoint: PathLike | None = None,
    budget: Budget | None = None,
    on_fit: OnFit = lambda done, total: None,
) -> Comparison:
    for validation in validations.values():
        validation.target.metric_set(scoring).check()
    jobs = [job for validation in validations.values() for job in validation.jobs()]
    folder = None if checkpoint is None else CheckpointFolder(checkpoint, jobs)
    results = iter(run_jobs(jobs, workers, folder, budget, on_fit))
    by_data, metrics = {}, set()
    for name, validation in validations.items():
        by_model = validation.by_model(list(islice(results, len(validation.jobs()))))
        _pass_on_warnings(name, validation, by_model)
        by_data[name] = scores_in(validation, by_model, scoring)
        metrics.add(validation.target.metric_set(scoring).main_metric())
    return Comparison(by_data, min(metrics))


def _pass_on_warnings(
    data: str, validation: CrossValidation, results: dict[str, Sequence[Result]]
) -> None:
    place = f" on {data}" if data else ""
    for name, by_fold in results.items():
        for message in dict.fromkeys(m for result in by_fold for m in result.warnings):
            warn(f"{name}{place}: {message}")
    for note in validation.time_notes(results):
        warn(f"{data}: {note}" if data else note)


def _named(estimators: Any) -> dict[str, Any]:
    if isinstance(estimators, Mapping):
        estimators = list(estimators.items())
    if not isinstance(estimators, list | tuple) or not estimators:
        raise EvofeatError("estimators must be a dict or a list of at least one estimator.")
    named, uses = {}, Counter[str]()
    for item in estimators:
        name, estimator = item if isinstance(item, tuple) else (_default_name(item), item)
        if isinstance(estimator, type) or not all(hasattr(estimator, m) for m in _NEEDED):
            raise EvofeatError(
                f"{estimator!r} is not an instance of a scikit-learn estimator that predicts."
            )
        uses[name] += 1
        named[f"{name} {uses[name]}" if uses[name] > 1 else str(name)] = estimator
    if len(named) < len(estimators) or named.keys() & map(reference_of, named):
        raise EvofeatError("Two models have one name. Give the estimators other names, in a dict.")
    return named


def _task(models: Mapping[str, Any], y: Any, exposure: Any) -> Task:
    kinds = {
        "classes" if is_classifier(m) else "regression" if is_regressor(m) else "survival"
        for m in models.values()
    }
    if len(kinds) > 1 or ("survival" in kinds) != is_survival(y):
        raise EvofeatError(
            "The estimators must all be classifiers, all regressors, or all survival models with "
            "a y of times and events."
        )
    if exposure is not None and kinds != {"regression"}:
        raise EvofeatError("An exposure is for counts, and so for regressors.")
    own = [model for model in models.values() if isinstance(model, ModelEstimator)]
    if exposure is not None or any(getattr(model, "loss", None) == "poisson" for model in own):
        return Task("counts", exposure)
    horizons = (model.horizons for model in own if getattr(model, "horizons", None) is not None)
    return Task(kinds.pop(), None, next(horizons, None))


def _default_name(estimator: Any) -> str:
    return estimator._method if isinstance(estimator, ModelEstimator) else type(estimator).__name__


def _seeded(estimator: Any, seed: int) -> Any:
    settings = estimator.get_params().items()
    unset = [
        p for p, value in settings if p.rpartition("__")[2] == "random_state" and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))


def _data_sets(X: Any, y: Any, groups: Any, weights: Any) -> dict[str, tuple[Any, Any, Any, Any]]:
    """Each data set's rows, labels, groups and weights. A lone one has the name ""."""
    if not isinstance(X, Mapping):
        return {"": (X, y, groups, weights)}
    are_sets = all(isinstance(data, tuple | list) and len(data) in (2, 3) for data in X.values())
    if not X or not are_sets or any(given is not None for given in (y, groups, weights)):
        raise EvofeatError(
            "For several data sets, give X as a dict from names to (X, y) or (X, y, groups), and "
            "leave out y, groups and sample_weight."
        )
    return {str(name): (*data, None, None)[:4] for name, data in X.items()}


def _folds(X: Any, y: Any, groups: Any, weights: Any, task: Task, cv: Any, seed: int) -> list[Fold]:
    rows, training = checked_rows(X, y, weights, groups, task)
    plan = training.fold_plan(cv, seed)
    if (pairs := plan.fixed) is None:
        return draw_folds(rows, plan.count, seed)
    if any(np.intersect1d(train, test).size for train, test in pairs):
        raise EvofeatError("cv tests on rows that it trains on. Give folds that keep them apart.")
    if rows.groups is not None and any(
        np.intersect1d(rows.groups[train], rows.groups[test]).size for train, test in pairs
    ):
        warn("cv splits some groups between training and test rows, which flatters the scores.")
    return [Fold(Part(rows, train), Part(rows, test)) for train, test in pairs]
