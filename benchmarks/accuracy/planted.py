"""Whether the default search finds planted rules, and finds none in random labels.

Usage: python -m benchmarks.accuracy.planted [--seeds 10] [--learner additive] [--show]
"""

import argparse
import re
import warnings

import numpy as np
import pandas as pd

from evofeat import EvoClassifier

ROWS = 1000
IRRELEVANT = 10
FLIPPED = 0.05
AGREEMENT = 0.97
MOST_FORMULAS = 3

# Each rule with its columns, and how they are drawn.
RULES = {
    "ratio": ("ab", lambda rng, size: rng.uniform(0.5, 2, size), lambda t: t.a / t.b**2 > 0.8),
    "wild ratio": ("ab", lambda rng, size: rng.normal(size=size), lambda t: t.a / t.b**2 > 0.3),
    "products": ("abcd", lambda rng, size: rng.random(size), lambda t: t.a * t.b > t.c * t.d),
    "signed products": (
        "abcd",
        lambda rng, size: rng.normal(size=size),
        lambda t: t.a * t.b > t.c * t.d,
    ),
    "disc": ("ab", lambda rng, size: rng.uniform(-1, 1, size), lambda t: t.a**2 + t.b**2 < 0.6),
    "shifted disc": (
        "ab",
        lambda rng, size: rng.uniform(0, 10, size),
        lambda t: (t.a - 4) ** 2 + (t.b - 5.5) ** 2 < 13,
    ),
    "xor": ("ab", lambda rng, size: rng.normal(size=size), lambda t: (t.a > 0) ^ (t.b > 0)),
    "shifted xor": ("ab", lambda rng, size: rng.random(size), lambda t: (t.a > 0.5) ^ (t.b > 0.4)),
    "binary xor": ("ab", lambda rng, size: rng.integers(2, size=size), lambda t: t.a != t.b),
}


def draw(rule, n_rows, rng):
    """A table and its clean labels."""
    relevant, values, holds = RULES[rule]
    names = [*relevant, *(f"noise{number}" for number in range(IRRELEVANT))]
    table = pd.DataFrame(values(rng, (n_rows, len(names))), columns=names)
    return table, holds(table).to_numpy()


def constructed(model):
    return [formula for formula in model.formulas_ if not formula.isidentifier()]


def try_rule(rule, seed, learner="additive"):
    """The model, its agreement with the clean rule on new rows, and whether it is the rule."""
    rng = np.random.default_rng(seed)
    X, y = draw(rule, ROWS, rng)
    model = EvoClassifier(learner=learner, random_state=seed, n_jobs=1)
    model.fit(X, y ^ (rng.random(ROWS) < FLIPPED))
    agreement = model.score(*draw(rule, 10 * ROWS, rng))
    is_clean = not any(re.search(r"noise\d", formula) for formula in model.formulas_)
    is_short = len(constructed(model)) <= MOST_FORMULAS
    if learner == "additive":
        is_short = len(model.formulas_) == 1
    return model, agreement, agreement >= AGREEMENT and is_clean and is_short


def try_random_labels(seed, n_rows=ROWS, learner="additive"):
    rng = np.random.default_rng(seed)
    X, _ = draw("xor", n_rows, rng)
    model = EvoClassifier(learner=learner, random_state=seed, n_jobs=1)
    return model.fit(X, rng.integers(2, size=n_rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--learner", default="additive")
    parser.add_argument("--show", action="store_true", help="print the models that miss")
    options = parser.parse_args()
    seeds = range(options.seeds)
    warnings.filterwarnings("ignore", "The model is empty")
    for rule in RULES:
        trials = [try_rule(rule, seed, options.learner) for seed in seeds]
        found = sum(is_found for _, _, is_found in trials)
        agreement = np.mean([agreement for _, agreement, _ in trials])
        print(f"{rule:16} found in {found} of {len(seeds)}, agreement {agreement:.1%}", flush=True)
        for model, agreement, is_found in trials:
            if options.show and not is_found:
                print(f"    {agreement:.1%}  {model.formulas_}")
    for n_rows in (200, ROWS):
        models = [try_random_labels(seed, n_rows, options.learner) for seed in seeds]
        empty = sum(not constructed(model) for model in models)
        print(f"random labels, {n_rows} rows: no constructed formula in {empty} of {len(seeds)}")


if __name__ == "__main__":
    main()
