"""LaTeX, DOT and HTML: they hold the model, and users' text stays text."""

import json
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from evofeat.export.documents.html import model_html
from evofeat.export.documents.latex_notation import Latex
from evofeat.export.documents.mathml import MathML
from evofeat.export.targets import export
from evofeat.formula.formula import apply, column
from evofeat.formula.operators import OPERATORS
from evofeat.formula.printing import Vocabulary
from evofeat.model.scorers.linear import Linear, Term
from evofeat.model.scorers.tree import Cut, Groups
from evofeat.table.schema import Column, Schema
from tests.export.effect_models import KINDS as SUMS
from tests.export.effect_models import LINKS, loan_card, loan_model, random_sum
from tests.export.models import (
    CATEGORICAL,
    clinic_model,
    model_from,
    random_model,
    random_tree,
    stump,
)

KINDS = ["tree", "spreading tree", "linear", "bayes"]
NASTY = r'\N "a" &amp; <b onclick=x> $1 #{2}_^~ 5% [x] |y| \input{z}' + "\\"
BMI = Linear((0.0, -3.5), (Term(0, (0.0, 0.125), 15.0, 45.0), Term(1, (0.0, -0.75))))
BMI_MODEL = clinic_model(BMI, ["weight / height^2", 'smoker == "yes"'])


def nasty_model():
    schema = Schema((Column(NASTY, (NASTY + "1", "*")),), (NASTY,))
    tree = stump(Groups(0, ((0,), (1,))))
    return model_from([column(0)], tree, schema=schema, classes=[NASTY + "2", "[b]"])


def every_operator():
    features = [apply(op, *map(column, range(it.arity))) for op, it in OPERATORS.items()]
    terms = tuple(Term(feature, (0.0, -1.5e-7)) for feature in range(len(features)))
    return model_from(features, Linear((0.0, 0.0), terms))


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a - (b - a)", "a - ( b - a )"),
        ("a - b - a", "a - b - a"),
        ("(a + b) * a", r"( a + b ) \cdot a"),
        ("(a + b) / (a * b)", r"\frac{a + b}{a \cdot b}"),
        ("(a / b)^2", r"{( \frac{a}{b} )}^{2}"),
        ("(-a)^2", "{( - a )}^{2}"),
        ("-(a^2)", "- {a}^{2}"),
        ("-(a + b)", "- ( a + b )"),
        ("a * -2", r"a \cdot ( - 2 )"),
        ("-2 * a * b", r"- 2 \cdot a \cdot b"),
        ("a - -2 * b", r"a - ( - 2 \cdot b )"),
        ("a * (-2 * b)", r"a \cdot ( - 2 \cdot b )"),
        ("a * (b % a)", r"a \cdot ( b \bmod a )"),
        ("a % (b * a)", r"a \bmod ( b \cdot a )"),
        ("log(a - b)", r"\operatorname{ln} | a - b |"),
        ("(a > 2.5e-9) * b", r"[ a > 2.5 \times {10}^{- 9} ] \cdot b"),
    ],
)
def test_typeset_formulas_keep_their_meaning_with_few_brackets(text, expected):
    text = re.sub(r"\b[ab]\b", lambda name: {"a": "weight", "b": "height"}[name[0]], text)
    model = clinic_model(stump(Cut(0, 0.0)), [text])
    written = Latex(model.vocabulary).formula(model.features[0])
    written = written.replace(r"\text{weight}", "a").replace(r"\text{height}", "b")
    assert re.sub(r"\\left|\\right", "", written) == expected


@pytest.mark.parametrize(
    ("name", "written"),
    [("ALT/AST", "`ALT/AST'"), ("2019", "`2019'"), ("fat-free", "fat-free"), ("a--b", "a-{}-b")],
)
def test_a_typeset_name_is_not_taken_for_maths(name, written):
    latex = Latex(Vocabulary([name], [None]))
    assert latex.formula(apply("square", column(0))) == rf"{{\text{{{written}}}}}^{{2}}"


def test_mathml_is_well_formed_for_every_operator():
    model = every_operator()
    for formula in model.features:
        root = ElementTree.fromstring(MathML(model.vocabulary).whole(formula))
        assert "dose (mg)" in list(root.itertext())
        assert all(len(part) == 2 for part in root.iter() if part.tag in ("mfrac", "msup"))


def test_latex_holds_every_number_of_a_linear_model():
    text = export(BMI_MODEL.with_operating_point("ill", 0.2), "latex")
    assert re.search(r"- 3\.5.*\+ 0\.125.*, 15 .*, 45 .*- 0\.75.*at least 0\.2", text, re.DOTALL)


def test_latex_compiles(tmp_path):
    models = [nasty_model(), every_operator(), *(random_model(kind, 1) for kind in KINDS)]
    models += [loan_model(), *(random_sum(*kind) for kind in SUMS)]
    body = "\n".join(export(model, "latex") for model in models)
    document = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    (tmp_path / "models.tex").write_text(f"{document}\n{body}\\end{{document}}", encoding="utf-8")
    command = [
        program("pdflatex"),
        "-halt-on-error",
        "-no-shell-escape",
        "-draftmode",
        "models.tex",
    ]
    done = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-1500:]


def drawn(model):
    command = [program("dot"), "-Tjson"]
    done = subprocess.run(command, input=export(model, "dot").encode(), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout)


def label_of(element):
    return " ".join(step["text"] for step in element["_ldraw_"] if step["op"] == "T")


@pytest.mark.parametrize("kind", KINDS)
def test_graphviz_draws_every_kind_of_model(kind):
    model = random_model(kind, 0)
    graph = drawn(model)
    assert any(model.class_names[1] in label_of(node) for node in graph["objects"])
    if "tree" in kind:
        assert len(graph["objects"]) == len(graph["edges"]) + 1 == len(model.scorer.nodes)


def test_graphviz_shows_names_as_they_are():
    graph = drawn(nasty_model())
    assert list(map(label_of, graph["objects"])) == [NASTY, f"{NASTY}2 1 of 1", "[b] 1 of 1"]
    assert list(map(label_of, graph["edges"])) == [f"is “{NASTY}1” *", "is “*”"]


class Fragment(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self._pieces = [], set(), []
        self.feed(re.sub(r"<style>.*?</style>", "", html, flags=re.DOTALL))
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self._pieces.append(data)


def test_html_shows_names_as_they_are():
    fragment = Fragment(model_html(nasty_model()))
    assert f"{NASTY} is “{NASTY}1” * {NASTY}2 1 of 1" in fragment.text
    assert "onclick" not in fragment.attributes


@pytest.mark.parametrize("kind", [*KINDS, "knn"])
def test_html_has_no_script_and_styles_nothing_around_it(kind):
    html = model_html(random_model(kind, 0))
    assert "<script" not in html
    assert "</script" not in html
    style = re.sub(r"/\*.*?\*/", "", re.search(r"<style>(.*?)</style>", html, re.DOTALL)[1])
    selectors = re.findall(r"([^{}]+)\{", style)
    assert all(selector.strip().startswith(".evofeat-model") for selector in selectors)


def test_html_gives_each_terms_effect_on_the_odds():
    assert "odds × 3.49 for each 10 more" in Fragment(model_html(BMI_MODEL)).text
    text = Fragment(model_html(BMI_MODEL, {0: (10.0, 23.0), 1: (0.0, 1.0)})).text
    assert "held between 15 and 45 odds × 2.72 as it goes from 15 to 23" in text
    assert "odds ÷ 2.12 where it holds" in text


@pytest.mark.parametrize("chain", [False, True])
def test_html_draws_part_of_a_huge_tree_and_accounts_for_the_rest(chain):
    features = list(map(column, range(CATEGORICAL.stop)))
    tree = random_tree(np.random.default_rng(0), features, 2, 1200, False, chain)
    fragment = Fragment(model_html(model_from(features, tree)))
    hidden = [int(n.replace(",", "")) for n in re.findall(r"… ([\d,]+) more node", fragment.text)]
    assert fragment.tags.count("li") < 310
    assert fragment.tags.count("li") + sum(hidden) == len(tree.nodes)


def _drawn_text(model):
    graph = drawn(model)
    return " ".join(map(label_of, [graph, *graph["objects"]]))


def _latex_text(model):
    return export(model, "latex").replace("$", "").replace(" & ", ": ").replace(r"\times", "×")


LAYOUTS = {
    "html": lambda model: Fragment(model_html(model)).text,
    "dot": lambda model: _drawn_text(model).replace(": x", ": ×"),
    "latex": _latex_text,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("model", "phrases"),
    [
        (
            loan_model(),
            ["default is 1", "-1.35", "code -9: +0.20", "otherwise: +0.06", "-9, -8 in"],
        ),
        (loan_model(LINKS["poisson"]), ["years at risk", "0.2592", "part-time: ×3.49"]),
        (loan_model(LINKS["hazards"]), ["baseline hazard", "0.9048", "0.6703"]),
        (loan_card(), ["More points", "code -9: 2", "7.6"]),
    ],
    ids=["classes", "counts", "survival", "scorecard"],
)
def test_every_layout_of_effects_says_the_same(layout, model, phrases):
    text = LAYOUTS[layout](model)
    assert [phrase for phrase in phrases if phrase not in text] == []


@pytest.mark.parametrize("kind", SUMS, ids=str)
def test_every_sum_under_every_link_keeps_users_text_as_text(kind):
    model = random_sum(*kind)
    assert "</script" not in model_html(model)
    for layout in ("html", "dot"):
        assert "</script>" in LAYOUTS[layout](model)


def test_latex_has_the_table_for_a_paper():
    text = _latex_text(loan_model(LINKS["hazards"]))
    assert re.search(r"Hazard ratio.*55: 2.23: 1.65 to 3.00.*same rows", text, re.DOTALL)
