import pytest

from evofeat import EvofeatError
from evofeat.formula.parsing import parse
from evofeat.formula.printing import Vocabulary
from evofeat.formula.units import Units

UNITS = {"x": "m", "far": "km", "t": "s", "v": "m/s", "m": "kg", "f": "N", "turn": "deg", "n": ""}
UNITS |= {"warm": "degC", "share": "%"}
VOCABULARY = Vocabulary(list(UNITS), [None] * len(UNITS))


def units(target=None):
    return Units(list(UNITS), list(UNITS.values()), target)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "x + v * t",
            "f - m * v / t",
            "sin(x / (v * t))",
            "sqrt(x^2 + (v * t)^2)",
            "x > 3",
            "n^n",
        ),
        *("1000 * far + x", "ln(m / 1)", "(x - 2) * (t - 1)", "(x^3)^(1 / 3) - x", "warm - 20"),
        *("m * (x > v * t) + m", "missing(x) + n", "max(x, 0)"),
    ],
)
def test_like_quantities_may_be_added(text):
    assert units().allows(parse(text, VOCABULARY))


@pytest.mark.parametrize(
    "text",
    [
        *(
            "x + t",
            "x + far",
            "log(m)",
            "sin(turn)",
            "x > t",
            "max(x, v)",
            "x^n",
            "n^t",
            "n + share",
        ),
        *("(x - 2) + t", "2 * (x + t)", "exp(x / t) * m", "mean(x, x, t)", "(x + t)^0"),
    ],
)
def test_unlike_ones_may_not(text):
    assert not units().allows(parse(text, VOCABULARY))


@pytest.mark.parametrize(
    ("text", "target", "expected"),
    [
        ("6.7 * m * m / x^2", "N", [(6.7, "m^2*N/kg^2")]),
        ("m * v^2 / 2", "J", []),
        ("v * t - 4.9 * t^2", "m", [(4.9, "m/s^2")]),
        ("v * t - 4.9 * t^2", None, [(4.9, "m/s^2")]),
        ("3 * x^1.5", "day", [(3, "d/m^1.5")]),
        ("3 * x^(1 / 3)", "s", [(3, "s/m^(1/3)")]),
        ("7 * x / (x + 2) * exp(-5 * t)", "kg", [(7, "kg"), (2, "m"), (-5, "1/s")]),
        ("2 * t / (3 * x - 4 * v)", "s", [(2, "m"), (4, "s")]),
        ("sin(0.017 * turn)", "", [(0.017, "1/deg")]),
    ],
)
def test_each_constant_gets_its_unit(text, target, expected):
    assert units(target).of_constants(parse(text, VOCABULARY)) == expected


@pytest.mark.parametrize("text", ["furlongz", "m/", "3 m", "m + s", "(", 5, "m*" * 100 + "m"])
def test_a_bad_unit_is_refused_by_its_column(text):
    with pytest.raises(EvofeatError, match="column 'x'"):
        Units(["x"], [text])
