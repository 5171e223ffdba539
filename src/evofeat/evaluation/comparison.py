"""What `compare` returns."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from evofeat.evaluation.data_set_scores import DataSetScores, SearchVerdict
from evofeat.evaluation.scores.statistics import Difference, holm, signed_rank_p
from evofeat.evaluation.scores.tables import (
    difference_column,
    metrics_in,
    score_table,
    scores_json,
    table_text,
    wrapped,
)
from evofeat.evaluation.scores.wording import (
    DIGITS_OF_A_TIE,
    change_text,
    is_loss,
    metric_title,
    score_text,
)


class _Pair(msgspec.Struct, frozen=True):
    model: str
    other: str
    difference: float
    wins: int
    ties: int
    losses: int
    p_value: float


class Comparison:
    """The result of `evofeat.compare`, whose docstring describes the members."""

    def __init__(self, by_data: dict[str, DataSetScores], metric: str) -> None:
        self._by_data = by_data
        self.metric = metric

    @property
    def scores(self) -> pd.DataFrame:
        rows = {
            (data, model): {metric: score.value for metric, score in scores.items()}
            | ({"size": data_set.sizes[model]} if model in data_set.sizes else {})
            for data, data_set in self._by_data.items()
            for model, scores in data_set.scores.items()
        }
        return self._frame(rows, ["model"], [*self._metrics(), "size"]).astype(float)

    @property
    def folds(self) -> pd.DataFrame:
        rows = {
            (data, model, fold): {metric: values[fold] for metric, values in by_metric.items()}
            for data, data_set in self._by_data.items()
            for model, by_metric in data_set.by_fold.items()
            for fold in range(data_set.n_folds)
        }
        return self._frame(rows, ["model", "fold"], self._metrics()).astype(float)

    @property
    def differences(self) -> pd.DataFrame:
        rows = {
            (data, model, other, metric): msgspec.structs.asdict(difference)
            for data, data_set in self._by_data.items()
            for model, by_other in data_set.differences.items()
            for other, by_metric in by_other.items()
            for metric, difference in by_metric.items()
        }
        frame = self._frame(rows, ["model", "other", "metric"], Difference.__struct_fields__)
        return frame.astype(float)

    @property
    def verdicts(self) -> pd.DataFrame:
        rows = {
            (data, model): msgspec.structs.asdict(judgement)
            for data, data_set in self._by_data.items()
            for model, judgement in data_set.verdicts.items()
        }
        return self._frame(rows, ["model"], SearchVerdict.__struct_fields__)

    @property
    def overall(self) -> pd.DataFrame:
        rows = [msgspec.structs.asdict(pair) for pair in self._pairs()]
        return pd.DataFrame(rows, columns=_Pair.__struct_fields__).set_index(["model", "other"])

    def to_dict(self) -> dict[str, Any]:
        """Everything, as values that JSON can hold."""
        data = {
            name: {
                "rows": data_set.n_rows,
                "folds": data_set.n_folds,
                **scores_json(data_set.scores, metrics_in(data_set.scores.values())),
                "sizes": data_set.sizes,
                "verdicts": data_set.verdicts,
                "differences": data_set.differences,
                "by_fold": data_set.by_fold,
            }
            for name, data_set in self._by_data.items()
        }
        whole = {"metric": self.metric, "data": data, "overall": self._pairs()}
        return msgspec.to_builtins(whole)

    def __repr__(self) -> str:
        sections = [part for item in self._by_data.items() for part in self._sections(*item)]
        if pairs := self._pairs():
            sections += self._overall_sections(pairs)
        return "\n\n".join(sections)

    def _metrics(self) -> list[str]:
        return metrics_in(own for each in self._by_data.values() for own in each.by_fold.values())

    def _frame(
        self, rows: dict[Any, dict[str, Any]], names: list[str], columns: Sequence[str]
    ) -> pd.DataFrame:
        index = pd.MultiIndex.from_tuples(list(rows), names=["data", *names])
        frame = pd.DataFrame(list(rows.values()), index=index, columns=list(columns))
        return frame.droplevel("data") if list(self._by_data) == [""] else frame

    def _means(self) -> pd.DataFrame:
        """Shape (data sets, models), without the data sets on which some model has no score.

        A baseline that the time budget left out anywhere is left out here.
        """
        everywhere = set.intersection(*(set(each.scores) for each in self._by_data.values()))
        rows = [
            {model: own[self.metric].value for model, own in scores.items() if self.metric in own}
            for scores in (data_set.scores for data_set in self._by_data.values())
        ]
        means = pd.DataFrame(rows)
        return means[[model for model in means if model in everywhere]].dropna()

    def _pairs(self) -> list[_Pair]:
        means = self._means()
        if len(means) < 2:
            return []
        pairs = [self._pair(means, *names) for names in combinations(means.columns, 2)]
        adjusted = holm([pair.p_value for pair in pairs])
        return [msgspec.structs.replace(a, p_value=p) for a, p in zip(pairs, adjusted, strict=True)]

    def _pair(self, means: pd.DataFrame, model: str, other: str) -> _Pair:
        differences = (means[model] - means[other]).to_numpy().round(DIGITS_OF_A_TIE)
        signs = np.sign(-differences if is_loss(self.metric) else differences)
        wins, ties, losses = (int((signs == sign).sum()) for sign in (1, 0, -1))
        mean = float(differences.mean())
        return _Pair(model, other, mean, wins, ties, losses, signed_rank_p(differences))

    def _sections(self, name: str, data_set: DataSetScores) -> list[str]:
        first = next(iter(data_set.scores))
        last = difference_column(first, self.metric, data_set.differences[first])
        shape = f"{data_set.n_rows:,} rows, {data_set.n_folds} fold{'s' * (data_set.n_folds > 1)}"
        sections = [
            wrapped(f"{name or 'Held-out scores'} ({shape})"),
            score_table(
                data_set.scores, [*data_set.overall, self.metric], last if last[1] else None
            ),
        ]
        if sizes := ", ".join(f"{model} {size:.0f}" for model, size in data_set.sizes.items()):
            sections.append(wrapped(f"Mean size: {sizes}."))
        verdicts = [f"{model}: {own.sentence}" for model, own in data_set.verdicts.items()]
        return [*sections, *map(wrapped, [*verdicts, *data_set.notes])]

    def _overall_sections(self, pairs: list[_Pair]) -> list[str]:
        means, metric, first = self._means(), self.metric, pairs[0].model
        against = {
            pair.other: [
                change_text(metric, pair.difference),
                f"{pair.wins}-{pair.ties}-{pair.losses}",
                f"{pair.p_value:.3f}",
            ]
            for pair in pairs
            if pair.model == first
        }
        rows = [
            ["", "mean", first, f"{first} wins-", "Wilcoxon"],
            ["", metric_title(metric), "minus this", "ties-losses", "p (Holm)"],
        ]
        for model, mean in means.mean().items():
            rows.append([model, score_text(metric, mean), *against.get(model, ["", "", ""])])
        return [f"Over {len(means)} data sets", table_text(rows)]
