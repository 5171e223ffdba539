"""Why each row got its prediction."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evofeat.arrays import Bools, Floats, Ints
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.printing import quote_name
from evofeat.model.model import Model
from evofeat.model.outline import clauses_of, joiner_of
from evofeat.model.scorers.bayes import Bayes
from evofeat.model.scorers.knn import Knn
from evofeat.model.scorers.linear import Linear
from evofeat.model.scorers.tree import Node, Rule, Tree
from evofeat.model.wording import compares

Columns = dict[str, Any]

_OWN_NAMES = {
    *("prediction", "probability", "path", "nearest_rows", "distance"),
    *("log_odds_of", "rather_than", "log_odds", "baseline"),
    *("outside_range", "missing", "fell_back"),
}
_MOST_NEIGHBOURS_LISTED = 10


def explain(model: Model, frame: pd.DataFrame) -> pd.DataFrame:
    """One row for each row of `frame`: its prediction, formula values, reasons and cautions."""
    data = model.encode(frame)
    values = model.feature_values(data)
    proba = model.scorer.predict_proba(values)
    decided = model.decide(proba)
    columns = {
        "prediction": model.classes[decided],
        "probability": proba[np.arange(len(proba)), decided],
        **_value_columns(model, values),
        **_reasons(model, values, decided),
        **_cautions(model, frame, data),
    }
    return pd.DataFrame(columns, index=frame.index)


def _value_columns(model: Model, values: Floats) -> Columns:
    columns = {}
    for feature in model.scorer.used_features():
        text, column = model.text(feature), values[:, feature]
        if levels := model.levels(feature):
            codes = np.nan_to_num(column, nan=-1).astype(np.int64)
            column = np.array([*levels, None], dtype=object)[codes]
        # In backticks it is still the same formula, and no longer one of our own names.
        columns[f"`{text}`" if text in _OWN_NAMES else text] = column
    return columns


def _reasons(model: Model, values: Floats, decided: Ints) -> Columns:
    scorer = model.scorer
    if isinstance(scorer, Tree):
        return {"path": _paths(model, scorer, values)}
    if isinstance(scorer, Linear):
        terms = ((t.feature, np.outer(t.clipped(values), t.coefficients)) for t in scorer.terms)
        sides = _sides(model, scorer.scores(values), decided)
        return _contributions(model, np.array(scorer.intercepts), terms, *sides)
    if isinstance(scorer, Bayes):
        terms = ((f, scorer.log_likelihoods(values, f)) for f in scorer.used_features())
        sides = _sides(model, scorer.predict_proba(values), decided)
        return _contributions(model, np.log(scorer.priors), terms, *sides)
    return _neighbours(scorer, values) if isinstance(scorer, Knn) else {}


def _sides(model: Model, scores: Floats, decided: Ints) -> tuple[Ints, Ints]:
    """The two classes that each row's contributions weigh against each other."""
    if len(model.classes) == 2:
        point = model.operating_point
        favoured = np.full(len(scores), point.positive if point else 1)
        return favoured, 1 - favoured
    is_decided = np.arange(len(model.classes)) == decided[:, None]
    return decided, np.where(is_decided, -np.inf, scores).argmax(axis=1)


def _contributions(
    model: Model, start: Floats, terms: Iterable[tuple[int, Floats]], favoured: Ints, rival: Ints
) -> Columns:
    """`terms` holds what each feature adds to the scores, shape (rows, classes)."""
    rows = np.arange(len(favoured))
    parts = {"baseline": start[favoured] - start[rival]}
    with np.errstate(under="ignore"):
        for feature, added in terms:
            name = f"contribution of {model.text(feature)}"
            parts[name] = parts.get(name, 0.0) + added[rows, favoured] - added[rows, rival]
    return {
        "log_odds_of": model.classes[favoured],
        "rather_than": model.classes[rival],
        "log_odds": sum(parts.values()),
        **parts,
    }


def _paths(model: Model, tree: Tree, values: Floats) -> np.ndarray:
    """A row that a gap spreads over several leaves has each path, with its share."""
    names = {feature: _tested_name(model, feature) for feature in tree.used_features()}
    steps: dict[int, list[str]] = {0: []}
    paths = np.full(len(values), "", dtype=object)
    for index, rows, shares in tree.route(values):
        node = tree.nodes[index]
        for branch, child in enumerate(node.children):
            steps[child] = [*steps[index], _step_text(model, names, node, branch)]
        if node.children:
            continue
        path = " and ".join(steps[index]) or "always"
        paths[rows[shares == 1]] = path
        for row, share in zip(rows[shares != 1], shares[shares != 1], strict=True):
            paths[row] += f"{'; ' if paths[row] else ''}{100 * share:.3g}%: {path}"
    return paths


def _tested_name(model: Model, feature: int) -> str:
    text = model.text(feature)
    return f"({text})" if compares(model.features[feature]) else text


def _step_text(model: Model, names: dict[int, str], node: Node, branch: int) -> str:
    if (feature := node.presence_tested()) is not None:
        return f"{names[feature]} is {'missing' if branch else 'not missing'}"
    is_rule = isinstance(node.test, Rule)
    clauses = clauses_of(model, node, 0 if is_rule else branch)
    text = f" {joiner_of(node)} ".join(f"{names[c.feature]} {c.code}" for c in clauses)
    return f"{'not ' * branch}({text})" if is_rule else text


def _neighbours(knn: Knn, values: Floats) -> Columns:
    listed, least = [], []
    for distances in (row for block in knn.squared_distances(values) for row in block):
        nearest = np.flatnonzero(distances == distances.min()) + 1
        more = ", ..." if len(nearest) > _MOST_NEIGHBOURS_LISTED else ""
        listed.append(", ".join(map(str, nearest[:_MOST_NEIGHBOURS_LISTED])) + more)
        least.append(np.sqrt(distances.min()))
    return {"nearest_rows": listed, "distance": least}


def _cautions(model: Model, frame: pd.DataFrame, data: Floats) -> Columns:
    outside, missing = [], []
    for column in model.needed_columns():
        name, values = model.schema.names[column], data[:, column]
        unread = np.isnan(values)
        if model.schema.columns[column].levels is None:
            low, high = model.ranges.get(column, (-np.inf, np.inf))
            outside.append((f"{quote_name(name)} < {low:.12g}", values < low))
            outside.append((f"{quote_name(name)} > {high:.12g}", values > high))
        else:
            unseen = unread & frame[name].notna().to_numpy()
            outside.append((f"{quote_name(name)} has a new level", unseen))
        missing.append((quote_name(name), unread))
    evaluator = Evaluator(data, model.fills)
    used = {model.text(f): model.features[f] for f in model.scorer.used_features()}
    fell_back = [(text, evaluator.fell_back(formula)) for text, formula in used.items()]
    return {
        "outside_range": _listed(outside, len(data)),
        "missing": _listed(missing, len(data)),
        "fell_back": _listed(fell_back, len(data)),
    }


def _listed(marks: Sequence[tuple[str, Bools]], n_rows: int) -> np.ndarray:
    """For each row, the texts of the marks that it has."""
    texts = np.full(n_rows, "", dtype=object)
    for text, marked in marks:
        earlier = texts[marked]
        texts[marked] = np.where(earlier == "", earlier + text, earlier + f"; {text}")
    return texts
