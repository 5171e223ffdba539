import numpy as np
import pytest

from evofeat import C45Classifier
from tests.cli.program import patients, run, written

NEW = patients(60, seed=1)


@pytest.fixture
def model():
    table = patients()
    return C45Classifier().fit(table[["dose", "weight"]], table.state).set_threshold(0.05, "ill")


@pytest.fixture
def evaluate(tmp_path, model):
    model.save(tmp_path / "model.json")

    def evaluate(table, *options):
        data = written(table, tmp_path / "new.csv")
        return run("evaluate", tmp_path / "model.json", data, "--target", "state", *options)

    return evaluate


def test_scores_are_those_of_predict_overall_and_by_level(evaluate, model):
    result = evaluate(NEW, "--by", "site", "--json").json
    is_right = model.predict(NEW) == NEW.state
    assert result["scores"]["accuracy"] == pytest.approx(is_right.mean())
    assert result["scores"]["sensitivity"] == pytest.approx(is_right[NEW.state == "ill"].mean())
    by_site = {site: level["scores"]["accuracy"] for site, level in result["levels"].items()}
    assert by_site == pytest.approx(is_right.groupby(NEW.site).mean().to_dict())
    low, high = result["intervals"]["accuracy"]
    assert low < is_right.mean() < high


def test_weights_are_frequencies(evaluate):
    counts = np.arange(len(NEW)) % 3
    weighted = evaluate(NEW.assign(n=counts), "--weight", "n", "--json").json
    repeated = evaluate(NEW.loc[NEW.index.repeat(counts)], "--json").json
    assert weighted["scores"] == pytest.approx(repeated["scores"])


def test_a_level_of_one_row_or_none_is_shown_as_text(evaluate):
    table = NEW.assign(site=["\x1b[31mwest", "", *NEW.site[2:]])
    out = evaluate(table, "--by", "site").out
    assert "\\x1b[31mwest (1)" in out
    assert "(missing) (1)" in out


def test_an_unknown_class_counts_as_an_error(evaluate, model):
    table = NEW.assign(state=["dead"] * 6 + NEW.state[6:].tolist())
    ending = evaluate(table, "--json")
    assert ending.json["scores"]["accuracy"] == (model.predict(table) == table.state).mean()
    assert "never saw the class of 6 of the rows ('dead')" in ending.err


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (NEW.assign(state="other"), [], "No row has one of the model's classes"),
        (NEW.drop(columns="dose"), [], "'dose'"),
        (NEW, ["--by", "sitee"], "'site'"),
        (NEW.assign(n=-1), ["--weight", "n"], "at least 0"),
        (patients(300).assign(id=range(300)), ["--by", "id"], "Cut it into bands"),
    ],
)
def test_mistakes_are_named(evaluate, table, options, cause):
    assert cause in evaluate(table, *options).error
