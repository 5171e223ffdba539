"""A sum of effects as LaTeX tables: the model, its risks, and its ratios or differences."""

import re
from collections.abc import Sequence

from evofeat.export.documents.latex_notation import Latex, escaped, paragraph
from evofeat.model import characteristics
from evofeat.model.effect_tables import summary_note, summary_table
from evofeat.model.scale import Grid
from evofeat.model.view import Effects, View

_ROWS_OF_A_TABLE = 36
_COLUMNS_OF_A_TABLE = 6
_LONGEST_UNWRAPPED = 28
_WIDEST_IN_SMALL_TYPE = 80
_NUMBER = re.compile(r"[-+x]?\d+\.?\d*(e[-+]\d+)?")


def effects_blocks(view: View, effects: Effects, latex: Latex, names: object) -> list[str]:
    scale, blocks = view.scale, [paragraph(f"{effects.rule} {effects.instruction}".strip())]
    title = "Points" if effects.per_point else "Factor" if scale.as_factors else "Adds"
    rows = [["Effect", "At", *map(escaped, scale.names or [title])]]
    if scale.names:
        rows.append(["Start from", "", *map(_cell, effects.start)])
    for each in effects.listings:
        name = escaped(each.name)
        if not each.formula.is_column:
            name = f"${latex.formula(each.formula)}${escaped(each.where)}"
        heads = [name, escaped(", ".join(filter(None, [each.direction, each.slope])))]
        for place, case in enumerate(each.cases + each.others):
            head = heads[place] if place < len(heads) else ""
            head = rf"\quad\emph{{{head}}}" if head and place else head
            rows.append([head, _cell(case.label), *map(_cell, case.texts)])
    for start in range(2, len(rows[0]) if len(rows) > 1 else 0, _COLUMNS_OF_A_TABLE):
        blocks += _tables([row[:2] + row[start : start + _COLUMNS_OF_A_TABLE] for row in rows], 2)
    return blocks + list(map(paragraph, effects.groups))


def grid_blocks(grid: Grid | None) -> list[str]:
    if grid is None:
        return []
    rows = [list(map(_cell, pair)) for pair in zip(grid.top, grid.bottom, strict=True)]
    return [paragraph(grid.before), *_tables(rows, 0), paragraph(grid.after)]


def summary_blocks(view: View) -> list[str]:
    if len(rows := summary_table(view)) < 2:
        return []
    cells = [list(map(_cell, row)) for row in rows]
    return [*_tables(cells, len(rows[0]) - 2), paragraph(summary_note(view))]


def characteristics_blocks(rows: characteristics.Table) -> list[str]:
    if not rows:
        return []
    cells = [list(map(_cell, row)) for row in rows]
    if sum(max(map(len, column)) for column in zip(*rows, strict=True)) > _WIDEST_IN_SMALL_TYPE:
        cells = [row[:2] + list(map(_stacked, row[2:])) for row in cells]
    tables = [rf"{{\footnotesize\tabcolsep=4pt{table}}}" for table in _tables(cells, 2)]
    return [*tables, paragraph(characteristics.NOTE)]


def _stacked(cell: str) -> str:
    """Quartiles go beneath their median."""
    median, bracket, rest = cell.partition(" (")
    if not bracket or " to " not in rest:
        return cell
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{median}\\({rest}\end{{tabular}}"


def _cell(text: str) -> str:
    """Numbers get a true minus or times sign."""
    words = [
        f"${word}$".replace("x", r"\times") if _NUMBER.fullmatch(word) and "e" not in word else word
        for word in escaped(text).split(" ")
    ]
    return " ".join(words).replace(r"\textgreater{}=", r"$\geq$")


def _tables(rows: Sequence[list[str]], n_texts: int) -> list[str]:
    """The first `n_texts` columns are text. A table cannot span pages, so a long one is several."""
    titles, *body = rows
    longest = [
        max(len(re.sub(r"\\\w+|[{}$]", "", cell)) for cell in c) for c in zip(*rows, strict=True)
    ]
    columns = [r"p{0.27\linewidth}" if n > _LONGEST_UNWRAPPED else "l" for n in longest[:n_texts]]
    opening = (
        r"\begin{center}\begin{tabular}{" + "".join(columns) + "r" * (len(titles) - n_texts) + "}"
    )
    tables = []
    for start in range(0, len(body), _ROWS_OF_A_TABLE):
        lines = [
            " & ".join(row) + r" \\" for row in [titles, *body[start : start + _ROWS_OF_A_TABLE]]
        ]
        lines = [opening, r"\hline", lines[0], r"\hline", *lines[1:], r"\hline"]
        tables.append("\n".join([*lines, r"\end{tabular}\end{center}"]))
    return tables
