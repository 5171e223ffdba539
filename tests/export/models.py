"""Models built by hand, over every operator and kind of node, and hard rows to try them on."""

import numpy as np
import pandas as pd

from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import apply, column, constant
from evofeat.formula.operators import OPERATORS
from evofeat.formula.parsing import parse
from evofeat.model.model import Model, Solution, training_ranges, vocabulary_of
from evofeat.model.scorers.bayes import Bayes, Frequencies, Normal
from evofeat.model.scorers.knn import Knn
from evofeat.model.scorers.linear import Linear, Term
from evofeat.model.scorers.tree import Condition, Cut, Groups, Node, Rule, Tree
from evofeat.table.schema import Column, Schema

NUMERIC = ["dose (mg)", "dose-mg", "N", "lambda", "select", "fat %", "größe", 'a"b', "=1+1"]
LEVELS = {
    "</script>": ("it's", 'say "no"', "<b>", "a\\b", "two\nlines", "%s */ --"),
    "kind /* `x`": ("A", "a", "Mixed Case", "3", "None"),
}
SCHEMA = Schema(
    (*map(Column, NUMERIC), *(Column(name, levels) for name, levels in LEVELS.items())),
    (*NUMERIC, *LEVELS),
)
CATEGORICAL = range(len(NUMERIC), len(SCHEMA.columns))
CLASSES = np.array(["no", 'o\'k "x"', "<i>&amp;", "\\end{x} 100%"], dtype=object)
EXTREMES = [
    0,
    1e-12,
    1e-300,
    5e-324,
    1e-160,
    0.1,
    0.3,
    0.5,
    1,
    2,
    3,
    710,
    1e17,
    1e155,
    1e300,
    1.7e308,
]
ARITHMETIC = [name for name in OPERATORS if name != "missing"]
# These differ in the last bit between maths libraries, and the others would magnify that.
TRANSCENDENTAL = {"log", "slog", "sin", "cos", "tan", "tanh", "sigmoid", "hypot", "pow"}
TRANSCENDENTAL |= {"exp", "ln", "log10", "asin", "acos", "atan"}


def hard_rows(rng, n_rows=120):
    """With gaps, zeros, whole numbers, extremes, unseen levels and other spellings of levels."""
    shape = (n_rows, len(NUMERIC))
    kinds = [
        rng.normal(size=shape).round(2),
        rng.integers(-3, 4, shape),
        rng.choice(EXTREMES, shape) * rng.choice([-1, 1], shape),
        np.full(shape, np.nan),
    ]
    numbers = np.choose(rng.choice(4, shape, p=[0.5, 0.25, 0.1, 0.15]), kinds)
    frame = pd.DataFrame(numbers, columns=NUMERIC)
    for name, levels in LEVELS.items():
        spellings = [*levels, *levels, None, "unseen", " mixed CASE ", "3.0", "A ", "IT'S"]
        frame[name] = pd.Series(rng.choice(np.array(spellings), n_rows), dtype=object)
    frame.iloc[0] = np.nan
    return frame


def random_formula(rng, depth, ops=ARITHMETIC):
    draw = rng.random()
    if depth == 0 or draw < 0.1:
        return column(rng.integers(len(NUMERIC)))
    if draw < 0.16:
        return apply("missing", column(rng.integers(len(SCHEMA.columns))))
    if draw < 0.22:
        tested = rng.choice(CATEGORICAL)
        return apply("eq", column(tested), constant(rng.integers(SCHEMA.n_levels[tested])))
    op = str(rng.choice(ops))
    exact = [name for name in ARITHMETIC if name not in TRANSCENDENTAL]
    operands = [random_formula(rng, depth - 1, exact) for _ in range(OPERATORS[op].arity)]
    if len(operands) > 1 and rng.random() < 0.25:
        operands[rng.integers(2)] = constant(rng.choice([-2, 0, 0.5, 3, rng.normal()]))
    return apply(op, *operands)


def model_from(features, scorer, n_classes=2, fills=None, schema=SCHEMA, classes=CLASSES):
    solution = Solution(tuple(features), scorer, fills or {})
    n_levels = [schema.n_levels[f.index] if f.is_column else 0 for f in features]
    scorer.check(n_levels, n_classes)
    ranges = training_ranges(
        solution, np.array([[-2.0], [2.0]]).repeat(len(schema.columns), 1), schema
    )
    return Model("evo", schema, np.asarray(classes)[:n_classes], solution, ranges, "class")


def stump(test, gap_shares=(1.0, 0.0)):
    leaves = Node((1.0, 0.0), (1.0, 0.0)), Node((0.0, 1.0), (0.0, 1.0))
    return Tree((Node((1.0, 1.0), (), test, (1, 2), gap_shares), *leaves))


def _shares(rng, count):
    return tuple(rng.dirichlet(np.ones(count)).tolist())


def _random_test(rng, features):
    feature = int(rng.integers(len(features)))
    formula = features[feature]
    if not (formula.is_column and formula.index in CATEGORICAL):
        is_exact = formula.op not in TRANSCENDENTAL
        return Cut(feature, float(rng.choice([0, 1, 0.1]) if is_exact else rng.normal()))
    levels = rng.permutation(SCHEMA.n_levels[formula.index])[: rng.integers(3, 7)]
    groups = np.array_split(levels, rng.integers(2, 4))
    return Groups(feature, tuple(tuple(group.tolist()) for group in groups))


def random_tree(rng, features, n_classes, n_tests, spread, chain=False):
    """Leaves often tie. A `chain` is as deep as it has tests."""
    tests, children, leaves, n_nodes = {}, {}, [0], 1
    for _ in range(n_tests):
        index = leaves.pop(
            rng.integers(-2, 0) if chain and n_nodes > 1 else rng.integers(len(leaves))
        )
        test = _random_test(rng, features)
        if rng.random() < 0.25:
            simple = [_random_test(rng, features) for _ in range(rng.integers(1, 4))]
            parts = (Condition(t, int(rng.integers(2)), bool(rng.integers(2))) for t in simple)
            test = Rule(tuple(parts), bool(rng.integers(2)))
        tests[index], children[index] = test, tuple(range(n_nodes, n_nodes + test.n_branches))
        leaves += children[index]
        n_nodes += test.n_branches
    nodes = [None] * n_nodes
    for index in reversed(range(n_nodes)):
        if index not in tests:
            counts = rng.integers(0, 3, n_classes) + np.eye(n_classes)[rng.integers(n_classes)]
            nodes[index] = Node(tuple(counts.tolist()), tuple((counts / counts.sum()).tolist()))
            continue
        ways = len(children[index])
        one_way = tuple(np.eye(ways)[rng.integers(ways)].tolist())
        shares = _shares(rng, ways) if spread and rng.random() < 0.7 else one_way
        counts = np.sum([nodes[child].counts for child in children[index]], axis=0)
        nodes[index] = Node(tuple(counts.tolist()), (), tests[index], children[index], shares)
    return Tree(tuple(nodes))


def _random_linear(rng, n_features, n_classes):
    terms = []
    for feature in range(n_features):
        weights = rng.normal(size=n_classes).round(3) * (rng.random(n_classes) < 0.8)
        lower, upper = (bound if rng.random() < 0.7 else None for bound in (-2.5, 3.0))
        terms.append(Term(feature, (0.0, *weights[1:].tolist()), lower, upper))
    intercepts = (0.0, *rng.normal(size=n_classes - 1).tolist())
    return Linear(intercepts, tuple(terms), float(rng.choice([0, 0.01])))


def _random_bayes(rng, features, n_classes):
    parts = []
    for formula in features:
        if formula.is_column and formula.index in CATEGORICAL:
            table = np.array(
                [_shares(rng, SCHEMA.n_levels[formula.index]) for _ in range(n_classes)]
            )
            parts.append(Frequencies(tuple(map(tuple, table.T.tolist()))))
        else:
            means, deviations = rng.normal(size=n_classes), rng.lognormal(-0.5, 1, n_classes)
            precision = float(rng.choice([0.001, 0.02, 0.37, 2.0]))
            parts.append(Normal(precision, tuple(means.tolist()), tuple(deviations.tolist())))
    return Bayes(_shares(rng, n_classes), tuple(parts))


def _random_knn(rng, features, n_classes, fills):
    values = Evaluator(SCHEMA.encode(hard_rows(rng, 30)), fills).matrix(features)
    values = np.vstack([values, values[:10]])
    rows = tuple(tuple(None if np.isnan(v) else v for v in row) for row in values.tolist())
    ranges = tuple(
        None if f.is_column and f.index in CATEGORICAL else (np.nanmin(v), np.nanmax(v))
        for f, v in zip(features, values.T, strict=True)
    )
    labels = tuple(rng.integers(n_classes, size=len(rows)).tolist())
    return Knn(rows, labels, tuple(rng.choice([1.0, 2.5], len(rows)).tolist()), ranges, n_classes)


def random_model(kind, seed):
    """`kind` is "tree", "spreading tree", "linear", "bayes" or "knn"."""
    rng = np.random.default_rng(seed)
    n_classes = int(rng.integers(2, 5))
    filled = [c for c in range(len(NUMERIC)) if kind == "linear" or rng.random() < 0.3]
    fills = {c: float(rng.normal()) for c in filled}
    exact = [name for name in ARITHMETIC if name not in TRANSCENDENTAL]
    ops = exact if kind == "knn" else ARITHMETIC
    features = [random_formula(rng, 3, ops) for _ in range(4)] + [column(0), column(1)]
    if kind != "linear":
        features += map(column, CATEGORICAL)
    if kind == "linear":
        scorer = _random_linear(rng, len(features), n_classes)
    elif kind == "bayes":
        scorer = _random_bayes(rng, features, n_classes)
    elif kind == "knn":
        scorer = _random_knn(rng, features, n_classes, fills)
    else:
        scorer = random_tree(rng, features, n_classes, 16, spread=kind == "spreading tree")
    model = model_from(features, scorer, n_classes, fills)
    return model.with_operating_point(CLASSES[1], 0.25) if seed % 3 == 1 else model


def clinic_model(scorer, texts, classes=("well", "ill"), fills=None):
    """A model over `weight`, `height` and `smoker`, for tests that read its views."""
    columns = Column("weight"), Column("height"), Column("smoker", ("no", "yes"))
    schema = Schema(columns, tuple(c.name for c in columns))
    features = [parse(text, vocabulary_of(schema)) for text in texts]
    return model_from(features, scorer, len(classes), fills, schema, classes)
