"""What a model's total means, in words: the reader's side of its link."""

import math
import re
from typing import NamedTuple

from evofeat.formula.printing import number_text
from evofeat.outcomes.links import Hazards, Identity, Link, Log
from evofeat.rounding import significant

_EXAMPLE_TOTAL = 0.5


class Grid(NamedTuple):
    """A table of two rows, each with its title first, between two pieces of text."""

    before: str
    top: list[str]
    bottom: list[str]
    after: str


class Scale(NamedTuple):
    """`subject` = `formula`, in which {} stands for the total.

    `unit` says what is added up, and `measure` what two rows' totals give when compared. `names`
    lists the scores if there are several. If `as_factors`, effects are shown as what they multiply
    the prediction by. `hazards` has the baseline cumulative hazard at each horizon.
    """

    subject: str
    formula: str
    unit: str
    measure: str
    names: tuple[str, ...] = ()
    as_factors: bool = False
    exposure: str | None = None
    hazards: tuple[tuple[float, float], ...] = ()
    time: str = "time"

    @property
    def is_ratio(self) -> bool:
        return self.measure != "difference"

    def rule(self, total: str) -> str:
        return self.equation(self.formula.replace("{}", total))

    def equation(self, right: str) -> str:
        # Else a class called 1 would run into the equals sign.
        left = re.sub("^(Probability) that (.*)", r"\1 (\2)", self.subject, flags=re.DOTALL)
        return f"{left} = {f'{self.exposure} * ' if self.exposure else ''}{right}."

    def grid(self, total: str) -> Grid | None:
        """How to get an absolute risk by hand."""
        if not self.hazards:
            return None
        survival = [(horizon, math.exp(-hazard)) for horizon, hazard in self.hazards]
        time, baseline = survival[-1]
        risk = 1 - baseline ** math.exp(_EXAMPLE_TOTAL)
        return Grid(
            f"Survival to a time = its baseline survival ^ exp({total}).  Risk = 1 - survival.",
            [self.time, *(number_text(horizon) for horizon, _ in survival)],
            ["baseline survival", *(_share_text(share) for _, share in survival)],
            f"So for a {total} of {_EXAMPLE_TOTAL}, the risk by time {number_text(time)} is "
            f"1 - {_share_text(baseline)} ^ exp({_EXAMPLE_TOTAL}) = {percent_text(risk)}.",
        )


def class_scale(target: str | None, classes: list[str], positive: int) -> Scale:
    if len(classes) > 2:
        formula = "exp(its {}) / the sum of exp({}) over all classes"
        return Scale("Probability of a class", formula, "log odds", "odds ratio", tuple(classes))
    label = classes[positive]
    is_word = label[:1].isalpha() and label.lower() not in ("true", "false", "yes", "no")
    event = f"that {target} is {label}" if target else f"of {'class ' * (not is_word)}{label}"
    return Scale(f"Probability {event}", "1 / (1 + exp(-{}))", f"log odds {event}", "odds ratio")


def link_scale(target: str | None, link: Link) -> Scale:
    name = target or "outcome"
    match link:
        case Identity():
            return Scale(f"Predicted {name}", "the {}", name, "difference")
        case Log():
            measure = "rate ratio" if link.family == "poisson" else "ratio of means"
            unit = f"factor on {name}"
            return Scale(f"Predicted {name}", "exp({})", unit, measure, (), True, link.exposure)
        case Hazards():
            baseline = link.baseline(link.horizons).tolist()
            return Scale(
                f"Hazard of {target or 'the event'}",
                "the baseline hazard * exp({})",
                "log hazard ratio",
                "hazard ratio",
                hazards=tuple(zip(link.horizons, baseline, strict=True)),
                time=link.follow_up or "time",
            )


def percent_text(share: float) -> str:
    """With enough digits to tell it from 0% and from 100%."""
    return f"{share:.{_decimals(share, 2, 2) - 2}%}"


def _share_text(share: float) -> str:
    return f"{share:.{_decimals(share, 3, 4)}f}"


def _decimals(share: float, digits: int, least: int) -> int:
    from_end = max(min(share, 1 - share), 1e-4) if 0 < share < 1 else 0.5
    return max(least, digits - 1 - math.floor(math.log10(significant(from_end, digits))))
