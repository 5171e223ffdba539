"""How many laws are found, and how fast: `python -m benchmarks.equations.recovery [CONDITION...]`.

Each fit is stored, so a run resumes. The laws that were set aside are never printed one by one.
"""

import argparse
import random

import numpy as np
import sympy

from benchmarks.equations import finders
from benchmarks.equations.laws import feynman, is_found, values
from benchmarks.equations.other_fields import LAWS
from benchmarks.markdown import print_table
from benchmarks.store import kept

CONDITIONS = {
    "exact": {},
    "units": {"has_units": True},
    "noise-1": {"noise": 0.01},
    "noise-10": {"noise": 0.1},
    "irrelevant": {"irrelevant": 5},
}


def suites():
    laws, aside = feynman()
    return {
        "development": [law for law in laws if law.name not in aside],
        "aside": [law for law in laws if law.name in aside],
        "other-fields": LAWS,
        "sample": random.Random(1).sample(laws, 30),
    }


def measure(law, finder, seconds, noise=0.0, irrelevant=0, has_units=False):
    X, y = law.rows(noise, irrelevant)
    units = {"units": law.units, "target_unit": law.target_unit} if has_units else {}
    found = getattr(finders, finder)(X, y, seconds, **units)
    wide, truth = law.rows(irrelevant=irrelevant, widening=1.5)
    errors = np.nan_to_num(np.abs(values(found.chosen, wide) - truth), nan=np.inf)
    return {
        "is_found": is_found(law, found.chosen, noise),
        "error": min(float(np.median(errors) / np.median(np.abs(truth))), 1e9),
        "size": len(list(sympy.preorder_traversal(found.chosen))),
        "seconds": found.seconds,
        "equation": str(found.chosen),
    }


def results(laws, condition, finder, seconds):
    def fit(law):
        return measure(law, finder, seconds, **CONDITIONS[condition])

    folder = f"equations/{finder}-{seconds:g}s/{condition}"
    return [kept(f"{folder}/{law.name}", fit, law) for law in laws]


def summary(fits):
    def median(key):
        return np.median([fit[key] for fit in fits])

    found, longest = sum(fit["is_found"] for fit in fits), max(fit["seconds"] for fit in fits)
    figures = f"{median('error'):.1g}", f"{median('size'):g}", f"{median('seconds'):.2f}"
    return f"{found} of {len(fits)}", *figures, f"{longest:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conditions", nargs="*", default=list(CONDITIONS))
    parser.add_argument("--suites", nargs="+", default=["development", "aside"])
    parser.add_argument("--finders", nargs="+", default=["evofeat"], choices=["evofeat", "operon"])
    parser.add_argument("--seconds", type=float, default=30, help="of CPU time for a law")
    parser.add_argument("--misses", action="store_true", help="print each law that is not found")
    asked, rows = parser.parse_args(), []
    every, aside = suites(), feynman()[1]
    # Compiling and importing are not timed.
    measure(every["development"][0], "evofeat", 600, has_units=True)
    for condition in asked.conditions:
        for finder in asked.finders:
            together = []
            for suite in asked.suites:
                fits = results(every[suite], condition, finder, asked.seconds)
                rows.append([condition, finder, suite, *summary(fits)])
                together += fits
                for law, fit in zip(every[suite], fits, strict=True):
                    if asked.misses and not fit["is_found"] and law.name not in aside:
                        print(f"{condition}, {law.name}: {law.formula}\n    {fit['equation']}")
            if len(asked.suites) > 1:
                rows.append([condition, finder, "together", *summary(together)])
    header = ["", "search", "laws", "found", "median error", "median size", "median s", "longest s"]
    print_table(f"At most {asked.seconds:g} s a law", header, rows)


if __name__ == "__main__":
    main()
