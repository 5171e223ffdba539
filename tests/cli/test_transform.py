import numpy as np
import pandas as pd
import polars as pl
import pytest

from evofeat import EvoClassifier
from tests.cli.program import fit, run

FORMULAS = ["`größe` / `=1+1`"]


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    numbers = {name: rng.uniform(1, 2, 60) for name in ("=1+1", "größe")}
    return pd.DataFrame(numbers)


@pytest.fixture(scope="module")
def fitted(table):
    y = table["=1+1"] > table["größe"]
    return EvoClassifier(learner="tree", formulas=FORMULAS, random_state=0, n_jobs=1).fit(table, y)


def test_the_command_gives_the_librarys_values(fitted, table, tmp_path):
    fitted.save(tmp_path / "model.json")
    text = table.rename_axis("id").to_csv(sep=";", decimal=",")
    columns = run("transform", tmp_path / "model.json", "-", "--keep", "id", stdin=text).columns
    names = fitted.get_feature_names_out().tolist()
    assert list(columns) == [*names, "id"]
    for name in columns.keys() - {"id"}:
        expected = fitted.transform(table)[:, names.index(name)]
        assert list(map(float, columns[name])) == expected.tolist()


@pytest.mark.parametrize(("library", "kind"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
def test_the_library_takes_and_gives_either_kind_of_frame(fitted, table, library, kind):
    expected = fitted.transform(table)
    try:
        found = fitted.set_output(transform=library).transform(pl.DataFrame(table.to_dict("list")))
    finally:
        fitted.set_output(transform="default")
    assert isinstance(found, kind)
    assert list(found.columns) == fitted.get_feature_names_out().tolist()
    assert (found.to_numpy() == expected).all()


def test_a_categorical_feature_is_printed_as_its_level(tmp_path):
    model = fit(tmp_path, "ward,class\n" + "east,a\n=west,b\n" * 9)
    result = run("transform", model, "-", stdin="ward,n\n=west,1\nEAST,2\nnew,3\n")
    assert result.columns == {"ward": ["'=west", "east", ""]}
