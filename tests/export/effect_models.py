"""Sums of effects built by hand, for every link: some to read, and some to be hard."""

import numpy as np
import pandas as pd
from msgspec import structs

from evofeat.formula.formula import apply, column, constant
from evofeat.formula.parsing import parse
from evofeat.model.model import Model, Solution, vocabulary_of
from evofeat.model.scorers.additive import (
    Additive,
    Code,
    Curve,
    Effect,
    Entry,
    Levels,
    Points,
    Steps,
)
from evofeat.model.scorers.linear import Linear, Term
from evofeat.outcomes.links import Hazards, Identity, Log
from evofeat.table.schema import Column, Schema
from tests.export.models import (
    CATEGORICAL,
    CLASSES,
    NUMERIC,
    SCHEMA,
    TRANSCENDENTAL,
    hard_rows,
    random_formula,
)

EXPOSURE = "years at risk"
LINKS = {
    "identity": Identity(dispersion=4.0, residuals=(-2.0, 0.0, 3.0)),
    "gamma": Log("gamma", 0.5),
    "poisson": Log("poisson", 1.2, exposure=EXPOSURE),
    "hazards": Hazards((1.0, 2.5, 8.0), (0.02, 0.1, 0.4), (0.5, 2.5, 10.0), "years"),
}
OUTCOMES = ["two classes", "first class", "many classes", *LINKS]
KINDS = [(form, outcome) for form in ("additive", "linear") for outcome in OUTCOMES]
KINDS += [("scorecard", "two classes"), ("scorecard", "first class")]

_LOAN_COLUMNS = (
    *map(Column, ["bureau_score", "debt", "income"]),
    Column("job", ("fixed", "freelance", "other", "part-time")),
    *map(Column, ["age", "owner"]),
)
LOANS = Schema(_LOAN_COLUMNS, tuple(each.name for each in _LOAN_COLUMNS))
LOAN_ROWS = pd.DataFrame(
    [
        [55, 5, 100, "fixed", 30, 1],
        [62.5, 47.5, 100, "other", 50, 1],
        [-9, -9, 100, "part-time", 70, 0],
        [-8, 5, None, "pilot", None, 1],
        [None, 500, 100, None, 20, None],
        [99, 5, 0, "freelance", 40, 0],
    ],
    columns=LOANS.inputs,
)


def entry(adds, rows=100.0, low=None, high=None):
    return Entry((adds,), rows, *([] if low is None else [(low,), (high,)]))


def loan_model(link=None, **changes):
    """Its rows are those of a training table in which each effect is about centred."""
    score = entry(0.9, 200, 0.5, 1.1), entry(0.1, 450), entry(-0.85, 300, -1.3, -0.6)
    ratio = entry(-0.4, 700), entry(1.1, 220, 1.0, 2.0)
    jobs = entry(-0.25, 700), entry(0.35, 220, 0.2, 1.0), entry(1.25, 80, 0.8, 2.2)
    ages = entry(0.3, 150, 0.1, 0.7), entry(-0.1, 250), entry(-0.5, 100, -0.8, 0.0)
    effects = (
        Effect(
            0, Curve((55.0, 70.0, 85.0), score), 1, codes=(Code(-9.0, entry(0.2, 50, -0.4, 0.6)),)
        ),
        Effect(1, Curve((0.05, 0.9), ratio), missing=entry(0.35, 80, 0.25, 1.25)),
        Effect(2, Levels(((0,), (1, 2), (3,)), jobs)),
        Effect(3, Steps((30.0, 50.0), ages), 1, otherwise=entry(0.06, 500, 0.0, 0.32)),
    )
    texts = ["bureau_score", "debt / income", "job", "age * (owner == 1)"]
    scorer = Additive((-1.35,), effects, 1000.0, {0: (-9.0, -8.0), 1: (-9.0,)})
    return loans_by(structs.replace(scorer, **changes), texts, link)


def loans_by(scorer, texts, link=None, classes=(0, 1), schema=LOANS):
    features = tuple(parse(text, vocabulary_of(schema)) for text in texts)
    ranges = {0: (40.0, 95.0), 1: (0.0, 90.0), 2: (10.0, 200.0), 4: (18.0, 80.0), 5: (0.0, 1.0)}
    fills = {0: 70.0, 1: 20.0, 2: 80.0, 4: 40.0, 5: 1.0}
    if schema is not LOANS:
        ranges, fills = {}, {}
    labels = np.array([] if link else classes)
    return Model(
        "evo", schema, labels, Solution(features, scorer, fills), ranges, "default", None, link
    )


def loan_card(log_odds=0.5, base=0, factor=1):
    def worth(points, rows, *interval):
        points *= factor
        return structs.replace(entry(points * log_odds, rows, *interval), points=points)

    bands = worth(3, 200, 0.6, 1.4), worth(1, 500), worth(0, 250, -0.9, -0.1)
    flag = worth(1, 500), worth(0, 500, -0.8, -0.2)
    effects = (
        Effect(
            0, Steps((60.0, 75.0), bands), 1, worth(1, 0), (Code(-9.0, worth(2, 50, 0.1, 0.9)),)
        ),
        Effect(1, Curve((0.0, 1.0), flag), missing=worth(1, 0), is_flag=True),
    )
    scorer = Additive((-3.0,), effects, 1000.0, {0: (-9.0,)}, Points(log_odds, base))
    return loans_by(scorer, ["bureau_score", "owner"])


def _random_effect(rng, feature, formula, n_scores, card):
    def new():
        points = int(rng.integers(6)) if card else None
        adds = rng.normal(size=n_scores).round(2) * (rng.random(n_scores) < 0.8)
        adds = np.array([points * card.log_odds]) if card else adds
        ends = (tuple((adds + side).tolist()) for side in (-1, 1))
        return Entry(tuple(adds.tolist()), float(rng.integers(1, 30)), *ends, points)

    count = int(rng.integers(1, 5))
    entries = tuple(new() for _ in range(count))
    is_exact = not any(part.op in TRANSCENDENTAL for part in formula.walk())
    grid = [-2, -0.5, 0, 0.1, 1, 3] if is_exact else rng.normal(size=6)
    places = tuple(np.sort(rng.choice(grid, count, replace=False)).tolist())
    operand = formula.args[0] if feature < 2 else formula
    if formula.is_column and formula.index in CATEGORICAL:
        groups = np.array_split(rng.permutation(5)[: 5 if card else 4], count)
        shape = Levels(tuple(tuple(group.tolist()) for group in groups), entries)
    elif card or rng.random() < 0.3:
        shape = Steps(places[1:], entries)
    else:
        shape = Curve(places, entries)
    has_code = operand.is_column and operand.index < 3
    return Effect(
        feature,
        shape,
        missing=new() if card or rng.random() < 0.6 else None,
        codes=(Code(-3.0, new()),) * has_code,
        otherwise=new() if feature < 2 else None,
    )


def random_sum(form, outcome, seed=0):
    """With conditions, codes listed and not, flat shapes, and a level in no group."""
    rng, link = np.random.default_rng(seed), LINKS.get(outcome)
    n_classes = 0 if link else 4 if outcome == "many classes" else 2
    flags = [apply("eq", column(c), constant(1)) for c in (CATEGORICAL[0], 8)]
    features = [
        apply("mul", column(0), flags[0]),
        apply("mul", apply("sub", column(1), column(4)), flags[1]),
    ]
    features += [apply("div", column(2), column(5)), column(1), column(3)]
    features += [apply("add", apply("missing", column(6)), column(7)), random_formula(rng, 2)]
    if form == "linear":
        weights = rng.normal(size=(len(features) + 1, n_classes or 1)).round(2)
        weights[:, 0] *= n_classes != 2
        terms = [Term(f, tuple(w), -2.5, 3.0, 0.25) for f, w in enumerate(weights[1:].tolist())]
        terms.append(Term(3, tuple(weights[0].tolist()), 0.5, 2.0, 1.0))
        scorer = Linear(tuple(weights[0].tolist()), tuple(terms))
    else:
        features += map(column, CATEGORICAL)
        card = Points(-0.0347, 600) if form == "scorecard" else None
        n_scores = n_classes if n_classes > 2 else 1
        effects = tuple(_random_effect(rng, *pair, n_scores, card) for pair in enumerate(features))
        special = dict.fromkeys(range(3), (-3.0, 2.0))
        scorer = Additive(
            tuple(rng.normal(size=n_scores).round(2).tolist()), effects, 100.0, special, card
        )
    solution = Solution(tuple(features), scorer, dict.fromkeys(range(len(NUMERIC)), 0.5))
    ranges = dict.fromkeys(range(len(NUMERIC)), (-2.0, 2.0))
    model = Model("evo", SCHEMA, CLASSES[:n_classes], solution, ranges, "<y> 5%", link=link)
    return model.with_operating_point(CLASSES[0], 0.3) if outcome == "first class" else model


def rows_for_sums(seed=0, n_rows=120):
    rng = np.random.default_rng(seed)
    rows = hard_rows(rng, n_rows)
    rows.loc[1::3, NUMERIC[8]] = 1.0
    rows.iloc[1::4, CATEGORICAL[0]] = SCHEMA.columns[CATEGORICAL[0]].levels[1]
    return rows.assign(**{EXPOSURE: rng.choice([0, 0.25, 1, 30], n_rows)})


def exposure_in(model, rows):
    return rows[EXPOSURE].to_numpy() if model.scale.exposure else None
