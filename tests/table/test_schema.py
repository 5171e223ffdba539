"""Frames in memory, their schema and its encoding."""

import datetime
import decimal

import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from evofeat import EvofeatError, EvofeatWarning
from evofeat.table.frames import as_frame
from evofeat.table.schema import Column, Schema, infer_schema

NAN = np.nan


def encoded(X):
    frame = as_frame(X)
    return infer_schema(frame).encode(frame)


def test_a_float_array_is_not_copied():
    X = np.ones((4, 2))
    frame = as_frame(X)
    assert list(frame) == ["x0", "x1"]
    assert np.shares_memory(frame["x1"].to_numpy(), X)


@pytest.mark.parametrize(
    "X",
    [
        [[1.5, "b"], [None, "a"]],
        np.array([[1.5, "b"], [NAN, "a"]], dtype=object),
        np.array([["1.5", "b"], ["nan", "a"]]),
        [{"x": 1.5, "t": "b"}, {"t": "a"}],
        sparse.csr_array([[1.5, 1], [NAN, 0]]),
        np.ma.masked_equal([[1.5, 1], [9, 0]], 9),
    ],
)
def test_containers(X):
    assert_array_equal(encoded(X), [[1.5, 1], [NAN, 0]])


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        ([1, 2], "Reshape"),
        ([[1, 2], [3]], "differ in length"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), "named '1'"),
        ([[1j]], "Complex"),
        (pd.DataFrame({"a": [[1], [2]]}), "'a' holds lists"),
        (pd.DataFrame({"a": [1.0, -np.inf]}), "'a' holds an infinity, first in row 2"),
        (pd.DataFrame({"a": ["1.5", "2.5", "high"]}), "'a' is numeric but holds 'high'"),
        (pd.DataFrame({"a": [0, 1] * 50 + ["l"]}), "'a' is numeric but holds 'l'"),
    ],
)
def test_refusals(X, cause):
    with pytest.raises(EvofeatError, match=cause):
        encoded(X)


EXPECTED = [[1, 1, 1, 2, 0.5, NAN], [NAN] * 6, [3, 0, 0, 0, 2, NAN]]
DAYS = [datetime.date(2024, 1, 1), None, datetime.date(2024, 1, 1)]
MONEY = [decimal.Decimal("0.5"), None, decimal.Decimal(2)]


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame(
            {
                "n": pd.array([1, pd.NA, 3], dtype="Int64"),
                "b": pd.array([True, pd.NA, False], dtype="boolean"),
                "t": pd.array(["y", pd.NA, "x"], dtype="string"),
                "c": pd.Categorical(["high", None, "low"], ["low", "mid", "high"]),
                "m": MONEY,
                "e": [pd.NA] * 3,
                "day": pd.to_datetime(DAYS),
            }
        ),
        pl.DataFrame(
            {
                "n": [1, None, 3],
                "b": [True, None, False],
                "t": pl.Series(["y", None, "x"], dtype=pl.Categorical),
                "c": pl.Series(["high", None, "low"], dtype=pl.Enum(["low", "mid", "high"])),
                "m": MONEY,
                "e": [None] * 3,
                "day": DAYS,
            }
        ),
    ],
    ids=["pandas", "polars"],
)
def test_frames_of_every_type(X):
    with pytest.warns(EvofeatWarning, match="'day' is left out"):
        assert_array_equal(encoded(X), EXPECTED)


@pytest.mark.parametrize("kind", [object, "category"])
def test_ids_are_left_out(kind):
    frame = pd.DataFrame({"id": [f"P{n}" for n in range(30)], "x": range(30)})
    with pytest.warns(EvofeatWarning, match="'id' is left out"):
        schema = infer_schema(frame.astype({"id": kind}))
    assert (schema.names, schema.inputs) == (("x",), ("id", "x"))


@pytest.mark.parametrize(
    ("levels", "values", "codes"),
    [
        (("2", "3"), [3, 3.0, "3", "3.0", 4], [1, 1, 1, 1, NAN]),
        (("false", "true"), [True, "true", "TRUE", None], [1, 1, 1, NAN]),
        (("false", "true"), [1, 0], [1, 0]),
        (("no", "yes"), ["Yes", " yes ", "maybe"], [1, 1, NAN]),
        (("AA", "aa"), ["aa", "AA", "Aa"], [1, 0, NAN]),
    ],
)
def test_levels_match_however_they_are_held(levels, values, codes):
    schema = Schema((Column("a", levels),), ("a",))
    assert_array_equal(schema.encode(pd.DataFrame({"a": values}, dtype=object))[:, 0], codes)


def test_columns_match_by_name_and_only_needed_ones_are_read():
    schema = infer_schema(pd.DataFrame({"height": [1.0], "weight": [2.0], "age": [3.0]}))
    rows = np.arange(20_000.0)
    data = schema.encode(pd.DataFrame({"extra": "x", "age": rows, "height": "tall"}), [2])
    assert data.flags.f_contiguous
    assert_array_equal(data[:, 2], rows)
    with pytest.raises(EvofeatError, match=r"column 'weight'.*Did you mean 'wieght'"):
        schema.encode(pd.DataFrame({"wieght": [1]}), [1])


def test_the_training_files_markers_reach_the_saved_schema(read):
    table = read("a,b\n1,x\n-9,y\n3,x\n", missing=-9)[0]
    schema = infer_schema(as_frame(table.drop(columns="b").iloc[1:]))
    assert schema.origin.missing == ("-9",)
    assert msgspec.json.decode(msgspec.json.encode(schema), type=Schema) == schema


@pytest.mark.parametrize(
    ("columns", "inputs"),
    [
        ([{"name": "a", "levels": []}], ["a"]),
        ([{"name": "a", "levels": ["x", "x"]}], ["a"]),
        ([{"name": "a"}, {"name": "a"}], ["a"]),
        ([{"name": "a"}], ["b"]),
    ],
)
def test_an_invalid_schema_does_not_load(columns, inputs):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert({"columns": columns, "inputs": inputs}, Schema)
