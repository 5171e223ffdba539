"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from tests.cli.program import run

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
GUIDES = {
    "credit-scorecard.md": {
        "card/report.html": "What each threshold would give",
        "validation/validation.html": "By opened:quarter",
        "scorecard.sql": "reason_4",
        "card/recalibrated.json": "recalibration",
    },
    "clinical-model.md": {
        "study/report.html": "By hospital",
        "tables.tex": "Odds ratio",
        "characteristics.csv": "died = yes",
        "external/validation.html": "the predictions are too high",
        "calculator.html": "Calculator for died",
    },
}
"""What each guide promises: files, and some words in each."""


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def run_command(line):
    command, _, file = line.partition(" > ")
    program, *arguments = shlex.split(command)
    assert program == "evofeat"
    ending = run(*arguments, *["--jobs", 1] * (arguments[0] == "fit"))
    assert ending.status == 0, ending.err
    if file:
        Path(file).write_text(ending.out, encoding="utf-8")


@pytest.mark.parametrize("name", GUIDES)
def test_a_guide_runs_from_top_to_bottom(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace = (ROOT / "docs" / name).read_text(encoding="utf-8"), {}
    for language, block in re.findall(r"^```(python|sh)\n(.*?)^```", text, re.M | re.S):
        if language == "python":
            exec(compile(block, name, "exec"), namespace)
        else:
            for line in block.replace("\\\n", " ").splitlines():
                run_command(line)
    for file, words in GUIDES[name].items():
        assert words in Path(file).read_text(encoding="utf-8"), file


@pytest.mark.parametrize(
    "page", [p for p in PAGES if examples(p) and p.name not in GUIDES], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), namespace)
    assert len(namespace) > 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose)
    for path, anchor in links:
        target = page.parent / (path or page.name)
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor
