"""The accuracy benchmark's stored fits, side by side on the splits that all the models have."""

from itertools import product

import pandas as pd

from benchmarks import markdown, store
from benchmarks.significance import across_sets

FORMATS = {
    "accuracy": "**{:.2f}**",
    "log loss": "{:.3f}",
    "size": "{:,.0f}",
    "numbers": "{:,.0f}",
    "seconds": "{:.2f}",
}


def key_of(model, name, split):
    return f"accuracy/{model}/{name}-{split}"


def stored_fits(names, models, splits):
    """A row for each stored fit. One that gave no model has only its reason, `unfinished`."""
    rows = [
        {"model": model, "data": name, "split": split, **figures}
        for model, name, split in product(models, names, splits)
        if (figures := store.stored(key_of(model, name, split)))
    ]
    if absent := set(models) - {row["model"] for row in rows}:
        raise SystemExit(f"No fit of {', '.join(sorted(absent))} is stored for these data sets.")
    fits = pd.DataFrame(rows).set_index(["model", "data", "split"])
    return fits.reindex(columns=[*FORMATS, "unfinished"]).astype(dict.fromkeys(FORMATS, float))


def on_common_splits(fits):
    finished = fits.loc[fits["unfinished"].isna(), list(FORMATS)]
    n_finished = finished.groupby(["data", "split"])["accuracy"].transform("size")
    common = finished[n_finished == len(fits.index.unique("model"))]
    if common.empty:
        raise SystemExit("\n".join(["No finished split is common to all.", *failures(fits)]))
    return common


def by_set(fits):
    return fits.groupby(["model", "data"], sort=False).mean()


def by_model(fits):
    """Means over splits and then over data sets, so that each set counts the same."""
    return by_set(fits).groupby("model", sort=False).mean()


def failures(fits):
    unfinished = fits["unfinished"].dropna().reset_index()
    return [
        f"{model} {reason} on {', '.join(own['data'].unique())}."
        for (model, reason), own in unfinished.groupby(["model", "unfinished"])
    ]


def summary(fits):
    common = on_common_splits(fits)
    accuracy = dict(list(common["accuracy"].groupby("model", sort=False)))
    first = next(iter(accuracy))
    counts = accuracy[first].groupby("data", sort=False).size()
    sets, means = by_set(common)["accuracy"], by_model(common)
    rows = [
        [
            model,
            *(f"{sets[model, name]:.1f}" for name in counts.index),
            *(_cell(form, means.loc[model, figure]) for figure, form in FORMATS.items()),
            "" if model == first else _lead(accuracy[model], accuracy[first]),
        ]
        for model in accuracy
    ]
    rows.append(["splits", *counts, *[""] * (len(FORMATS) + 1)])
    header = ["", *counts.index, *FORMATS, f"against {first} (95% over sets)"]
    return "\n\n".join([markdown.table(header, rows), *failures(fits)])


def _cell(form, figure):
    return "" if pd.isna(figure) else form.format(figure)


def _lead(scores, others):
    lead = across_sets(scores, others)
    interval = "" if lead.low is None else f" ({lead.low:+.1f} to {lead.high:+.1f})"
    return f"{lead.value:+.1f}{interval}"
