"""The printed sum of effects, and its summary."""

import re

import numpy as np
import pytest

from evofeat.export.documents.text import describe
from evofeat.export.documents.text_effects import summary_text
from evofeat.model.scorers.additive import Additive, Curve, Effect, Entry, Levels
from evofeat.model.wording import view_of
from evofeat.table.schema import Column, Schema
from tests.export.effect_models import (
    KINDS,
    LINKS,
    entry,
    loan_card,
    loan_model,
    loans_by,
    random_sum,
)


def one_effect(shape, text="age", link=None, **options):
    scorer = Additive((0.5,), (Effect(0, shape, **options),), 1000.0)
    return describe(loans_by(scorer, [text], link)).splitlines()


def curve(at, amounts):
    return Curve(tuple(map(float, at)), tuple(map(entry, amounts)))


def test_the_whole_text():
    assert describe(loan_model()).splitlines() == [
        "Probability (default is 1) = 1 / (1 + exp(-total)).  Start from -1.35 and add:",
        "",
        "1. bureau_score (falls)             55: +0.90    70: +0.10    85: -0.85    code -9: +0.20",
        "2. debt / income (rises)            0.05: -0.40    0.9: +1.10  (+0.18 per 0.1)"
        "    missing: +0.35",
        "3. job                              fixed: -0.25    freelance, other: +0.35"
        "    part-time: +1.25",
        "4. age, where owner is 1 (falls)    <30: +0.30    30 to <50: -0.10    >=50: -0.50",
        "                                    otherwise: +0.06",
        "",
        "Between two points, go in a straight line. Beyond the ends, use the end's value.",
        "Codes, not quantities: -9, -8 in bureau_score; -9 in debt.",
        "A missing value adds 0, the average, unless listed. A new level or an unlisted code "
        "counts as",
        "  missing.",
        "A formula is missing where one of its columns is missing or a code.",
        "An operation with no finite result, such as dividing by 0, gives 0.",
    ]


def test_a_zigzag_and_a_number_of_few_rows_are_pointed_out():
    assert not any("Check" in line for line in one_effect(curve([1, 2, 3], [0, 1, 0])))
    assert one_effect(curve([1, 2, 3, 4], [0, 1, 0, 1]))[-1] == (
        "Check, since a curve that turns twice or more may follow single values: age."
    )
    assert one_effect(curve([1, 2], [0, 1]), missing=Entry((1.5,), 12.0))[-1] == (
        "Check, since few training rows lie behind them: age missing (12)."
    )


def test_signs_and_directions_are_about_the_positive_class():
    text = describe(loan_model().with_operating_point(0, None))
    assert re.search(
        r"default is 0.*Start from 1.35 .*bureau_score \(rises\) +55: -0.90", text, re.DOTALL
    )
    card = describe(loan_card().with_operating_point(0, None))
    assert "More points mean a higher probability that default is 0" in card
    assert "<60: 0" in card


@pytest.mark.parametrize(
    ("shape", "options", "expected"),
    [
        (curve([20, 80], [-1.5, 1.5]), {}, "age (rises) 20: -1.5 80: +1.5 (+0.5 per 10)"),
        (
            curve([8e-5, 2e6], [1, -1]),
            {},
            "age (falls) 0.00008: +1 2,000,000: -1 (-1 per 1,000,000)",
        ),
        (curve([0, 2], [1, -1]), {}, "age (falls) 0: +1 2: -1 (-1 per 1)"),
        (curve([0, 1, 2], [1, 0, 1]), {}, "age (falls, then rises) 0: +1 1: 0 2: +1"),
        (curve([0, 1], [-1, 1]), {"is_flag": True}, "age 0: -1 1: +1"),
        (curve([0, 1], [-1, 1]), {"text": "debt > income"}, "debt > income no: -1 yes: +1"),
        (curve([3], [-0.1]), {"missing": entry(0.9)}, "age any value: -0.1 missing: +0.9"),
        (
            curve([0, 100], [0, 1]),
            {"link": LINKS["gamma"]},
            "age (rises) 0: x1.00 100: x2.72 (x1.105 per 10)",
        ),
        (
            Levels(((0,), (3,)), (entry(-1), entry(1))),
            {"text": "job"},
            "job fixed: -1 freelance, other: 0 part-time: +1",
        ),
    ],
)
def test_each_shape_in_words(shape, options, expected):
    assert " ".join(one_effect(shape, **options)[2].split()) == f"1. {expected}"


def test_numbers_that_had_to_be_shortened_are_said_to_be():
    lines = one_effect(curve([0, 1], [-1 / 3, 2 / 3]))
    assert "0: -0.33333    1: +0.66667" in lines[2]
    assert "The numbers are rounded." in lines


def test_many_levels_are_brief_in_the_list_and_complete_below_it():
    levels = (*(f"zip{n}" for n in range(199)), "missing")
    schema = Schema((Column("zip", levels),), ("zip",))
    groups = tuple(range(20)), tuple(range(20, 198)), (198, 199)
    effect = Effect(0, Levels(groups, tuple(map(entry, (1, -0.1, 2)))))
    text = describe(loans_by(Additive((0.0,), (effect,), 300.0), ["zip"], schema=schema))
    assert 'group 1: +1.0    zip198, "missing": +2.0    the 178 others: -0.1' in text
    assert f"zip, group 1: {', '.join(levels[:20])}" in " ".join(text.split())


def test_a_few_classes_are_a_table():
    entries = Entry((1.5, 0.0, -0.5), 5.0), Entry((-1.0, 0.0, 0.25), 5.0)
    scorer = Additive((0.5, 0.0, -1.0), (Effect(0, Curve((20.0, 80.0), entries)),), 10.0)
    assert describe(loans_by(scorer, ["age"], classes=["low", "mid", "high"])).splitlines()[
        2:7
    ] == [
        "              low  mid   high",
        "Start from   0.50    0  -1.00",
        "1. age",
        "    20      +1.50    0  -0.50",
        "    80      -1.00    0  +0.25",
    ]


def test_survival_ends_the_text_and_its_example_is_right():
    *_, times, baseline, example = describe(loan_model(LINKS["hazards"])).splitlines()
    assert times.split() == ["years", "0.5", "2.5", "10"]
    assert list(map(float, baseline.split()[2:])) == pytest.approx(
        np.exp([0, -0.1, -0.4]), abs=5e-5
    )
    risk = 1 - LINKS["hazards"].survival(np.array([0.5]), [10])[0, 0]
    assert example.endswith(f"by time 10 is 1 - 0.6703 ^ exp(0.5) = {risk:.0%}.")


@pytest.mark.parametrize(
    ("card", "totals"),
    [((0.5, 0, 1), range(5)), ((-0.0347, 500, 17), range(500, 561, 10))],
)
def test_a_scorecard_ends_with_the_risk_at_its_totals(card, totals):
    *_, top, bottom, _ = describe(loan_card(*card)).splitlines()
    assert top.split()[1:] == list(map(str, totals))
    risks = 100 / (1 + np.exp(3 - card[0] * (np.array(totals) - card[1])))
    assert [float(cell[:-1]) for cell in bottom.split()[1:]] == pytest.approx(risks, rel=0.04)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind[0] != "linear"], ids=str)
def test_it_fits_a_hundred_columns_and_cannot_steer_a_terminal(kind):
    lines = describe(random_sum(*kind)).splitlines()
    assert max(map(len, lines)) <= 100
    assert all(line.isprintable() for line in lines)


def test_the_summary_as_text():
    lines = [" ".join(line.split()) for line in summary_text(view_of(loan_model())).splitlines()]
    assert lines[:7] == [
        "Effect At Odds ratio 95% interval",
        "bureau_score 55 2.23 1.65 to 3.00",
        "70 1 reference",
        "85 0.39 0.27 to 0.55",
        "code -9 1.11 0.67 to 1.82",
        "debt / income per 0.1, from 0.05 to 0.9 1.19 1.12 to 1.27",
        "missing vs 0.05 2.12 1.28 to 3.49",
    ]


def test_the_reference_keeps_its_place_when_groups_are_sorted_and_wild_ratios_are_capped():
    shape = Levels(((0, 1), (2,), (3,)), (entry(1), entry(-9, 5, -40, 30), entry(0.5, 9, -1, 0)))
    model = loans_by(Additive((0.0,), (Effect(0, shape),), 114.0), ["job"])
    assert [" ".join(line.split()) for line in summary_text(view_of(model)).splitlines()[1:4]] == [
        "job other <0.001 <0.001 to >1000",
        "part-time 0.61 0.37 to 1.00",
        "fixed, freelance 1 reference",
    ]
