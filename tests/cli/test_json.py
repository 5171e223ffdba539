"""The keys of each `--json` output are a promise: exactly those that the reference lists."""

import re
from pathlib import Path

import pytest

from tests.cli.program import QUICK_GAP, patients, run, written

PAGE = Path(__file__).parents[2] / "docs" / "command-line.md"


def documented(command):
    """The keys in the first column of the command's table, and every name in that section."""
    text = PAGE.read_text(encoding="utf-8").partition(f"### `{command} --json`")[2]
    section = text.partition("\n#")[0]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
    return set(re.findall(r"`(\w+)`", first_cells)), set(re.findall(r"`(\w+)`", section))


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("json")
    data, other = (written(patients(seed=seed), folder / f"{seed}.csv") for seed in range(2))
    search = [*QUICK_GAP, "--folds", 1, "--jobs", 1]
    commands = {
        "fit": [data, *search, "--out", folder],
        "evaluate": [folder / "model.json", other, "--by", "site"],
        "compare": [data, other, *search, "--no-baselines"],
        "inspect": [data],
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("evofeat.report.page.report_html", lambda *_, **__: "blank")
        return {name: run(name, *given, "--json").json for name, given in commands.items()}


def first(values):
    return next(iter(values.values()))


INNER = {
    "fit": lambda out: [out["evidence"][0], first(first(out["differences"]))],
    "evaluate": lambda out: [first(out["levels"])],
    "compare": lambda out: [
        first(out["data"]),
        first(first(out["data"])["verdicts"]),
        out["overall"][0],
    ],
    "inspect": lambda out: [out["columns"][0]],
}


@pytest.mark.parametrize("command", INNER)
def test_the_keys_are_those_of_the_reference(command, outputs):
    keys, names = documented(command)
    assert set(outputs[command]) == keys
    for inner in INNER[command](outputs[command]):
        assert set(inner) <= names
