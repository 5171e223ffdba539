"""C4.5 by recursion over lists of (values, label, weight), with nothing sorted ahead or cached."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import NormalDist

EPSILON = 1e-6


@dataclass
class Node:
    cases: list
    column: int | None = None
    threshold: float | None = None
    children: list = field(default_factory=list)

    def size(self):
        return 1 + sum(child.size() for child in self.children)


def weight(cases):
    return sum(w for _, _, w in cases)


def class_weights(cases):
    totals = {}
    for _, label, w in cases:
        totals[label] = totals.get(label, 0) + w
    return list(totals.values())


def errors(cases):
    return weight(cases) - max(class_weights(cases), default=0)


def bits(weights):
    """Entropy times the total weight."""
    return sum(w * math.log2(sum(weights) / w) for w in weights if w > EPSILON)


def gain(parts, total):
    before = bits(class_weights([case for part in parts for case in part]))
    return (before - sum(bits(class_weights(part)) for part in parts)) / total


class C45:
    def __init__(self, n_levels, n_classes, confidence=0.25, min_leaf=2, prune=True):
        self.n_levels, self.n_classes = list(n_levels), n_classes
        self.confidence, self.min_leaf, self.prunes = confidence, min_leaf, prune

    def fit(self, values, labels, weights):
        self.training = list(zip(values.tolist(), labels.tolist(), weights.tolist(), strict=True))
        self.root = self.grow(self.training)
        self.collapse(self.root)
        if self.prunes:
            self.root = self.prune(self.root)
        return self

    def grow(self, cases):
        node = Node(cases)
        if errors(cases) < EPSILON or weight(cases) < 2 * self.min_leaf - EPSILON:
            return node
        if test := self.best_test(cases):
            node.column, node.threshold = test
            node.children = [self.grow(part) for part in self.divide(node, cases)]
        return node

    def best_test(self, cases):
        splits = {c: split for c in range(len(self.n_levels)) if (split := self.split(cases, c))}
        many = [n > 0 and n >= 0.3 * weight(self.training) - EPSILON for n in self.n_levels]
        counted = [split[0] for c, split in splits.items() if all(many) or not many[c]]
        best, best_ratio = None, 0
        for column, (own_gain, parts, threshold) in splits.items() if counted else ():
            sizes = [weight(part) for part in parts]
            split_bits = bits([*sizes, weight(cases) - sum(sizes)])
            ratio = own_gain * weight(cases) / split_bits
            if own_gain >= sum(counted) / len(counted) - 1e-3 and ratio > best_ratio + EPSILON:
                best, best_ratio = (column, threshold), ratio
        return best

    def split(self, cases, column):
        known = [case for case in cases if not math.isnan(case[0][column])]
        if not self.n_levels[column]:
            return self.cut(known, column, weight(cases))
        parts = [[c for c in known if c[0][column] == n] for n in range(self.n_levels[column])]
        if sum(weight(part) > self.min_leaf - EPSILON for part in parts) < 2:
            return None
        return gain(parts, weight(cases)), parts, None

    def cut(self, known, column, total):
        least = max(min(0.1 * weight(known) / self.n_classes, 25), self.min_leaf)
        best_gain, best, n_cuts = 0, None, 0
        for low, high in pairwise(sorted(case[0][column] for case in known)):
            if low + 1e-5 >= high:
                continue
            parts = [[c for c in known if (c[0][column] > low) == side] for side in (False, True)]
            if min(map(weight, parts)) > least - EPSILON:
                n_cuts += 1
                if gain(parts, total) > best_gain + EPSILON:
                    best_gain, best = gain(parts, total), (parts, (low + high) / 2)
        if best is None or best_gain - math.log2(n_cuts) / total < EPSILON:
            return None
        threshold = max(v[column] for v, _, _ in self.training if v[column] < best[1] + EPSILON)
        return best_gain - math.log2(n_cuts) / total, best[0], threshold

    def branch(self, node, values):
        value = values[node.column]
        if math.isnan(value):
            return None
        return int(value) if self.n_levels[node.column] else int(value > node.threshold)

    def divide(self, node, cases):
        branches = range(self.n_levels[node.column] or 2)
        parts = [[case for case in cases if self.branch(node, case[0]) == b] for b in branches]
        gaps = [case for case in cases if self.branch(node, case[0]) is None]
        known = sum(map(weight, parts))
        shares = [weight(part) / known if known else 1 / len(parts) for part in parts]
        return [
            part + [(v, label, w * share) for v, label, w in gaps if share > EPSILON]
            for part, share in zip(parts, shares, strict=True)
        ]

    def over_leaves(self, measure, node):
        if not node.children:
            return measure(node.cases)
        return sum(self.over_leaves(measure, child) for child in node.children)

    def collapse(self, node):
        if self.over_leaves(errors, node) >= errors(node.cases) - 1e-3:
            node.children = []
        for child in node.children:
            self.collapse(child)

    def prune(self, node):
        if not node.children:
            return node
        node.children = [self.prune(child) for child in node.children]
        heaviest = max(weight(child.cases) for child in node.children)
        largest = [child for child in node.children if weight(child.cases) > heaviest - EPSILON][-1]
        raised = self.refill(largest, node.cases)
        as_subtree, as_branch = (self.over_leaves(self.estimate, n) for n in (node, raised))
        if self.estimate(node.cases) < min(as_subtree, as_branch) + 0.1 + EPSILON:
            return Node(node.cases)
        return self.prune(raised) if as_branch < as_subtree + 0.1 + EPSILON else node

    def refill(self, node, cases):
        parts = self.divide(node, cases) if node.children else []
        children = [self.refill(*pair) for pair in zip(node.children, parts, strict=True)]
        return Node(cases, node.column, node.threshold, children)

    def estimate(self, cases):
        n, e = weight(cases), errors(cases)
        return e + self.added_errors(n, e) if n > EPSILON else 0

    def added_errors(self, n, e):
        if e < 1:
            exact = n * (1 - self.confidence ** (1 / n))
            return exact + e * (self.added_errors(n, 1) - exact)
        if e + 0.5 >= n:
            return max(n - e, 0)
        z, f = NormalDist().inv_cdf(1 - self.confidence), (e + 0.5) / n
        spread = z * math.sqrt(f * (1 - f) / n + z**2 / (4 * n**2))
        return n * (f + z**2 / (2 * n) + spread) / (1 + z**2 / n) - e

    def predict_proba(self, values):
        return [[self.share(self.root, row, c) for c in range(self.n_classes)] for row in values]

    def share(self, node, row, label):
        if node.children and self.branch(node, row) is None:
            filled = [child for child in node.children if weight(child.cases) > EPSILON]
            total = sum(weight(child.cases) * self.share(child, row, label) for child in filled)
            return total / weight(node.cases)
        if node.children and weight((child := node.children[self.branch(node, row)]).cases):
            return self.share(child, row, label)
        return weight([case for case in node.cases if case[1] == label]) / weight(node.cases)
