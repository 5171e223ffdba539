"""The figures that Smith and Bull report, each list in the order of `SETS`."""

from dataclasses import dataclass

from benchmarks.datasets import SUITES

SETS = SUITES["paper"]

ACCURACY = {
    "c45": [66.37, 68.28, 89.82, 92.31, 73.32, 73.86, 72.22, 93.27, 93.88, 94.42],
    "two-stage": [65.97, 73.74, 89.38, 96.27, 73.50, 73.98, 72.46, 94.68, 95.62, 95.63],
    "ramped": [66.52, 68.83, 89.62, 94.47, 73.82, 73.16, 72.28, 93.86, 94.65, 95.63],
    "select-create": [67.42, 68.75, 89.02, 93.67, 74.09, 73.16, 72.46, 94.69, 95.88, 95.13],
    "no-reorder": [66.65, 69.74, 89.77, 97.22, 71.74, 75.22, 71.94, 94.08, 94.56, 95.71],
    "one-stage": [66.55, 71.84, 90.69, 96.49, 73.64, 75.89, 72.11, 96.10, 95.71, 95.56],
    "knn": [62.62, 68.79, 86.95, 96.95, 69.90, 86.65, 70.03, 95.44, 95.44, 95.42],
    "gap-knn": [60.89, 73.92, 91.38, 95.36, 68.96, 83.72, 72.46, 96.00, 94.82, 95.64],
    "bayes": [54.19, 48.50, 82.37, 97.20, 75.13, 67.16, 43.98, 97.99, 93.26, 96.06],
    "gap-bayes": [71.35, 61.45, 90.60, 97.18, 75.77, 77.64, 69.03, 96.40, 96.75, 95.92],
    "bagging": [None, None, None, 94.40, None, None, None, None, None, None],
}
MEANS = {
    "c45": 81.77,
    "two-stage": 83.12,
    "ramped": 82.28,
    "select-create": 82.43,
    "no-reorder": 82.66,
    "one-stage": 83.46,
    "knn": 82.82,
    "gap-knn": 83.31,
    "bayes": 75.58,
    "gap-bayes": 83.21,
}
FITNESS = {
    "two-stage": [75.04, 78.17, 95.99, 98.22, 78.15, 92.33, 78.82, 98.47, 97.86, 97.65],
    "ramped": [78.10, 80.12, 95.89, 98.94, 79.65, 92.23, 79.33, 99.13, 98.55, 98.05],
}
FEATURES = [4.9, 7.1, 19.7, 3.2, 6.4, 38.0, 16.3, 5.2, 15.7, 5.0]
CONSTRUCTED = [2.6, 3.1, 7.6, 2.3, 2.7, 13.6, 5.5, 2.1, 7.0, 2.9]
FEWEST_CONSTRUCTED = [1, 1, 4, 1, 1, 5, 2, 0, 4, 1]
RAMPED_EXCESS = {"features": 0.88, "nodes a feature": 3.6}
# Table 10's best of HIDER, XCS, Ordered Fuzzy ARTMAP, Lagrangian SVM and Krawiec's method.
BEST_OF_OTHERS = [68.68, 72.53, 87.75, None, 78.12, 79.96, None, 98.27, None, 96.27]
NO_TESTS = (None,) * (len(SETS) + 1)


@dataclass(frozen=True)
class Contrast:
    """`t` is the paper's paired t for each set and then for all runs, where it gives them."""

    place: str
    first: str
    second: str
    t: tuple = NO_TESTS


CONTRASTS = [
    Contrast(
        "Table 2",
        "two-stage",
        "c45",
        (-0.22, 3.39, -0.34, 3.02, 0.19, 0.05, 0.20, 0.85, 1.87, 2.11, 2.91),
    ),
    Contrast("Table 4", "two-stage", "ramped"),
    Contrast("Section 3.4", "two-stage", "bagging", (None, None, None, 7.57, *[None] * 7)),
    Contrast("Table 5", "two-stage", "select-create"),
    Contrast(
        "Table 6",
        "no-reorder",
        "c45",
        (0.17, 0.61, -0.04, 3.99, -1.37, 0.50, -0.28, 0.55, 0.71, 2.03, 1.82),
    ),
    Contrast("Table 6", "two-stage", "no-reorder"),
    Contrast(
        "Table 7",
        "one-stage",
        "c45",
        (0.11, 1.78, 0.96, 3.69, 0.24, 0.80, -0.09, 1.76, 1.71, 1.62, 3.62),
    ),
    Contrast("Table 7", "one-stage", "two-stage"),
    Contrast(
        "Table 8",
        "gap-knn",
        "knn",
        (-0.86, 2.19, 3.62, -1.91, -0.64, -1.39, 1.87, 0.52, -1.26, 0.41, 1.01),
    ),
    Contrast(
        "Table 9",
        "gap-bayes",
        "bayes",
        (5.82, 4.23, 5.09, -0.02, 0.59, 5.80, 20.69, -1.47, 4.04, -0.32, 9.68),
    ),
    Contrast("Section 4", "gap-auto", "one-stage"),
]
