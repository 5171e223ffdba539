"""SPSS, Stata and SAS, through the optional pyreadstat."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evofeat import limits
from evofeat.errors import EvofeatError
from evofeat.rounding import as_doubles
from evofeat.table.cells.date_columns import holds_moments
from evofeat.table.cells.numbers import NumberStyle, marker_values
from evofeat.table.column_types import FEW_LEVELS
from evofeat.table.grid import (
    Declared,
    Grid,
    Notes,
    Parsed,
    check_cells,
    check_width,
    pasted,
    shown,
)
from evofeat.table.layout.columns import distinct_names
from evofeat.table.levels import level_text
from evofeat.table.markers import Markers
from evofeat.table.options import ReadOptions
from evofeat.table.readers.source import Source, size_of

# pyreadstat's name of each format, and the program that writes it.
PROGRAMS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS"}

# Display formats that make a number a date, beyond those that pyreadstat knows.
_DATE = re.compile(r"%-?t?d|(MONYY|YYMM|YYQ|YYMON|WORDDAT|NLDATE|EURDFD[DE]|MOYR|QYR|WKYR)")
_MOMENT = re.compile(r"%-?t[cC]|NLDATM|MDYAMPM")
_STATA_MONTHS = {"%tm": 1, "%tq": 3, "%th": 6}  # in each period since 1960


def read_statistics(source: Source, options: ReadOptions) -> Grid:
    notes = Notes()
    about = _read(source, options, metadataonly=True)[1]
    check_width(about.number_columns)
    # A cell takes a byte, unless the file is compressed.
    most = min(limits.MAX_CELLS, limits.MAX_EXPANSION * size_of(source.file))
    check_cells((about.number_rows or 0) * about.number_columns, most)
    forms = {stored: form or "" for stored, form in about.original_variable_types.items()}
    dated = {
        "extra_date_formats": list(filter(_DATE.match, forms.values())),
        "extra_datetime_formats": list(filter(_MOMENT.match, forms.values())),
    }
    frame = _read(source, options, **dated)[0]
    names = distinct_names(about.column_names, notes)
    markers = Markers(options.missing, names)
    columns, codes, declared = [], {}, {}
    for j, (name, (stored, values)) in enumerate(zip(names, frame.items(), strict=True)):
        if about.readstat_variable_types[stored] == "float" and values.dtype.kind == "f":
            values = pd.Series(as_doubles(values.to_numpy(np.float32)))
        if months := _STATA_MONTHS.get(forms[stored][:3]):
            since_1970 = (values * months - 120).to_numpy(np.float64).astype("datetime64[M]")
            values = pd.Series(since_1970.astype("datetime64[s]"))
        # A code that the user calls a gap keeps its number, by which the marker finds it.
        gaps = {*markers.of(name), *marker_values(markers.of(name))}
        labels = about.variable_value_labels.get(stored, {})
        labels = {code: label.strip() for code, label in labels.items() if code not in gaps}
        if levels := _levels(name, values, labels, notes):
            codes[j] = values
            values, declared[j] = values.map(levels), Declared("levels", tuple(levels.values()))
        elif values.dtype.kind in "iuf":
            declared[j] = Declared("number")
        else:
            declared[j] = Declared("date" if holds_moments(values) else "any")
        columns.append(values)
    blocks = [_Columns(columns, codes, range(1, len(frame) + 1))] if len(frame) else []
    style = NumberStyle(options.decimal) if options.decimal else NumberStyle(doubtful=",")
    grid = Grid(PROGRAMS[source.format], names, lambda: iter(blocks), notes, style, declared)
    grid.labels = {n: label for n, label in zip(names, about.column_labels, strict=False) if label}
    if source.format == "sav":
        grid.markers = _declared_gaps(source, options, frame)
    return grid


def _declared_gaps(
    source: Source, options: ReadOptions, frame: pd.DataFrame
) -> dict[str, tuple[str, ...]]:
    """SPSS's missing values by column. Of a range, its ends and those that the file holds."""
    stored, about = _read(source, options, user_missing=True)
    found = {}
    for name, spans in about.missing_ranges.items():
        held = stored[name][frame[name].isna()].dropna().unique()
        values = {*held, *(end for span in spans for end in span.values())}
        found[name] = tuple(sorted(map(level_text, values - {np.inf, -np.inf})))
    return found


def _read(source: Source, options: ReadOptions, **settings: Any) -> tuple[pd.DataFrame, Any]:
    """Values that the file declares missing come back as NaN."""
    program = PROGRAMS[source.format]
    try:
        import pyreadstat
    except ImportError:
        raise EvofeatError(
            f"Reading {program} files needs an extra: pip install 'evofeat[stats]'"
        ) from None
    stated = {"encoding": options.encoding} if options.encoding and source.format != "por" else {}
    source.file.seek(0)
    try:
        return getattr(pyreadstat, f"read_{source.format}")(source.file, **stated, **settings)
    except Exception as error:  # a damaged file raises errors of many kinds
        raise EvofeatError(
            f"It cannot be read as {program} ({shown(str(error))}). Set --encoding if its letters "
            "are at fault, or save it again."
        ) from None


def _levels(
    name: str, values: pd.Series, labels: Mapping[Any, str], notes: Notes
) -> dict[Any, str]:
    """The level of each code, in the codes' order. Empty for a measurement with a labelled code."""
    codes = sorted(set(values.dropna()) - {""}) if labels else []
    labelled = [code for code in codes if labels.get(code)]
    if not labelled:
        return {}
    if len(codes) - len(labelled) > FEW_LEVELS and values.dtype.kind in "iuf":
        code = level_text(labelled[0])
        notes.add(
            f"Column {shown(name)} is read as numbers, though {code} is labelled "
            f"{shown(labels[labelled[0]])}; if that is a gap, "
            f"pass --missing {pasted(f'{name}={code}')}."
        )
        return {}
    # Judged by all the labels, so that a later file with fewer codes has the same levels.
    every = list({*codes, *labels})
    texts = pd.Series([labels.get(code) or level_text(code) for code in every], every)
    is_shared = texts.duplicated(keep=False)
    return {
        c: f"{texts.loc[c]} ({level_text(c)})" if is_shared.loc[c] else texts.loc[c] for c in codes
    }


@dataclass(frozen=True)
class _Columns:
    columns: list[pd.Series]
    codes: dict[int, pd.Series]  # of the labelled columns, for a model that takes them as numbers
    lines: range

    def parse(
        self, numeric: Collection[int], textual: Collection[int], style: NumberStyle
    ) -> Parsed:
        numbers = {
            j: values.to_numpy(np.float64)
            for j in numeric
            if (values := self.codes.get(j, self.columns[j])).dtype.kind in "iuf"
            and not np.isinf(values).any()
        }
        return numbers, {j: list(self._cells(j)) for j in {*numeric} - numbers.keys() | {*textual}}

    def _cells(self, position: int) -> Iterator[str]:
        return ("" if pd.isna(value) else level_text(value) for value in self.columns[position])
