"""An equation from the command line, beginning with the commands of its guide."""

import contextlib
import re
import shlex
from pathlib import Path

import pytest

from tests.cli.program import run

GUIDE = (Path(__file__).parents[2] / "docs" / "equations.md").read_text(encoding="utf-8")


def block(language):
    return re.search(rf"^```{language}\n(.*?)^```", GUIDE, re.M | re.S)[1]


@pytest.fixture(scope="module")
def guide(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guide")
    (folder / "planets.csv").write_text(block("csv"))
    with contextlib.chdir(folder):
        return folder, [run(*shlex.split(line)[1:]) for line in block("sh").splitlines()]


def test_the_guide_prints_what_it_shows(guide):
    fitted, exported = guide[1]
    assert block("text") in fitted.out
    assert r"365.3 \cdot {\text{distance}}^{1.5}" in exported.out


def test_the_report_has_the_residuals_and_the_typeset_front(guide):
    html = (guide[0] / "law" / "report.html").read_text(encoding="utf-8")
    assert "The residuals against the prediction" in html
    front = html.partition('<section id="front">')[2].partition("</section>")[0]
    assert front.count("<math") >= 2
    assert front.count('class="ours"') == 1


def test_an_undefined_row_is_marked(guide):
    model = guide[0] / "law" / "model.json"
    columns = run("predict", model, "-", stdin="distance\n4\n-1\n").columns
    assert columns == {"prediction": ["2922.4", ""], "undefined": ["False", "True"]}
    scored = run("evaluate", model, "-", "--json", stdin=f"{block('csv')}-1,5\n").json
    assert any("1 of the scored rows have no prediction" in note for note in scored["notes"])


def test_held_out_rows_with_a_function_and_a_gap(tmp_path):
    rows = [f"{x / 2 if x != 7 else ''},{1.5 * max(x - 8, 0)}" for x in range(30)]
    options = ["--learner", "equation", "--function", "over(v) = max(v - 4, 0)", "--folds", 1]
    text = "\n".join(["x,y", *rows])
    fitted = run("fit", "-", *options, "--jobs", 1, "--out", tmp_path, "--json", stdin=text).json
    assert fitted["formulas"] == ["3 * max(x - 4, 0)"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--unit", "distance"], "--unit takes the form"),
        (["--unit", "distanse=m"], "Did you mean 'distance'"),
        (["--unit", "distance=parsnip"], "Cannot read 'parsnip'"),
        (["--unit", "distance=m", "--unit", "distance=km"], "twice"),
        (["--function", "half"], "--function takes the form"),
        (["--increasing", "distance"], "cannot honour"),
    ],
)
def test_refusals(options, message, tmp_path):
    options = [*options, "--learner", "equation", "--out", tmp_path]
    assert message in run("fit", "-", *options, stdin=block("csv")).error
