"""C4.5, equal to Weka's J48: one fitted tree, or many candidates' predictions on many folds."""

from dataclasses import dataclass

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.classic.batch import FitBatch, fit_of, make_batch, pack_folds
from evofeat.classic.c45.cuts import RESOLUTION
from evofeat.classic.c45.grow import Grower, grow, make_split_cache
from evofeat.classic.c45.lists import make_row_lists
from evofeat.classic.c45.prune import Pessimism, collapse, make_pessimism, prune
from evofeat.classic.c45.splits import make_scanner
from evofeat.classic.columns import Columns, sorted_columns, whole_fold
from evofeat.classic.nodes import NEGLIGIBLE, Nodes, branch_of, children_of, make_nodes, with_room
from evofeat.jit.compiled import entry, inlined
from evofeat.model.scorers.tree import MISSING, Cut, Groups, Node, Tree


@dataclass(frozen=True)
class C45Settings:
    confidence: float = 0.25
    min_leaf: float = 2
    prune: bool = True


DEFAULTS = C45Settings()


class C45Predictor:
    """Fits trees on some columns, and caches their splits. It serves one thread."""

    def __init__(
        self,
        columns: Columns,
        labels: Ints,
        n_classes: int,
        most_levels: int,
        cache_bytes: int,
        settings: C45Settings = DEFAULTS,
    ) -> None:
        self._columns = columns
        self._nodes = make_nodes(labels, n_classes)
        n_slots, n_rows = columns.values.shape
        self._grower = Grower(
            make_scanner(n_rows, n_classes, most_levels, settings.min_leaf),
            make_row_lists(n_rows, n_slots),
            make_split_cache(n_rows, n_slots, cache_bytes),
        )
        self._pessimism = make_pessimism(settings.confidence)
        self._prunes = bool(settings.prune)

    def predict(self, batch: FitBatch, start: int, stop: int) -> None:
        """Answer the fits from `start` to `stop`."""
        shared = self._grower, self._pessimism, self._prunes, self._columns
        self._nodes = with_room(
            self._nodes, lambda nodes: _fit_each(nodes, *shared, batch, start, stop)
        )

    def last_tree(self) -> Tree:
        """The tree of the candidate that was last predicted, with slots as its features."""
        table, counts = self._nodes.table, self._nodes.counts
        nodes, queue = [], [(0, 0)]
        for index, parent in queue:
            first, n_children = table["first_child"][index], table["n_children"][index]
            own_counts = tuple(counts[index].tolist())
            if n_children == 0:
                voter = index if table["weight"][index] > NEGLIGIBLE else parent
                nodes.append(Node(own_counts, proba=_shares(counts[voter])))
                continue
            test = self._test(int(table["slot"][index]), float(table["threshold"][index]))
            children = tuple(range(len(queue), len(queue) + n_children))
            shares = _shares(table["weight"][first : first + n_children])
            nodes.append(Node(own_counts, test=test, children=children, gap_shares=shares))
            queue += [(first + branch, index) for branch in range(n_children)]
        return Tree(tuple(nodes))

    def _test(self, slot: int, threshold: float) -> Cut | Groups:
        if n_levels := self._columns.n_levels[slot]:
            return Groups(slot, tuple((level,) for level in range(n_levels)))
        return Cut(slot, threshold)


def _shares(weights: Floats) -> tuple[float, ...]:
    return tuple((weights / weights.sum()).tolist())


def fit_c45(
    values: Floats,
    n_levels: Ints,
    labels: Ints,
    n_classes: int,
    weights: Floats,
    settings: C45Settings = DEFAULTS,
) -> Tree:
    """`values` has shape (rows, features), `n_levels` (features,), the others (rows,)."""
    columns = sorted_columns(values, n_levels)
    predictor = C45Predictor(columns, labels, n_classes, n_levels.max(initial=0), 0, settings)
    slots, folds = np.arange(len(n_levels)), pack_folds([whole_fold(labels, weights)])
    predictor.predict(make_batch(slots, np.array([0, len(slots)]), folds, n_classes), 0, 1)
    return predictor.last_tree()


def hidden_columns(values: Floats, n_levels: Ints) -> list[int]:
    """The numeric columns that vary, but nearly always in steps too small for a cut."""
    return [
        int(feature)
        for feature in np.flatnonzero(n_levels == 0)
        if _is_too_fine(np.unique(values[~np.isnan(values[:, feature]), feature]))
    ]


def _is_too_fine(distinct: Floats) -> bool:
    # A cut needs about one admissible place in the middle half of the values to be of any use.
    quarter = len(distinct) // 4
    middle = distinct[quarter : len(distinct) - quarter]
    return len(middle) > 1 and not (middle[:-1] + RESOLUTION < middle[1:]).any()


@entry
def _fit_each(
    nodes: Nodes,
    grower: Grower,
    pessimism: Pessimism,
    prunes: bool,
    columns: Columns,
    batch: FitBatch,
    start: int,
    stop: int,
) -> None:
    for number in range(start, stop):
        slots, fold, proba = fit_of(batch, number)
        grow(nodes, grower, columns, slots, fold)
        collapse(nodes)
        if prunes:
            prune(nodes, columns, pessimism)
        for position, row in enumerate(fold.test):
            _predict_row(nodes, columns, row, proba[position])


@inlined
def _predict_row(nodes: Nodes, columns: Columns, row: int, proba: Floats) -> None:
    """A node's `score` holds the share of the row that reaches it."""
    for label in range(len(proba)):
        proba[label] = 0.0
    nodes.pending[0], nodes.table[0].score, height = 0, 1.0, 1
    while height:
        height -= 1
        share = nodes.table[nodes.pending[height]].score
        index, is_missing = _descend(nodes, columns, row, nodes.pending[height])
        node = nodes.table[index]
        if not is_missing:
            for label in range(len(proba)):
                proba[label] += share * (nodes.counts[index, label] / node.weight)
            continue
        for child in children_of(nodes, index):
            if nodes.table[child].weight > NEGLIGIBLE:
                nodes.table[child].score = share * (nodes.table[child].weight / node.weight)
                nodes.pending[height] = child
                height += 1


@inlined
def _descend(nodes: Nodes, columns: Columns, row: int, index: int) -> tuple[int, bool]:
    """The row's leaf, that leaf's parent if it is empty, or the first test of a missing value."""
    while nodes.table[index].n_children:
        node = nodes.table[index]
        value = columns.values[node.slot, row]
        branch = branch_of(value, columns.n_levels[node.slot], node.threshold)
        if branch == MISSING:
            return index, True
        if nodes.table[node.first_child + branch].weight <= NEGLIGIBLE:
            break
        index = node.first_child + branch
    return index, False
