"""The stages of each of GAP's variants."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Stage:
    """It ends after `least_generations`, once its champion is `champion_age` generations old.

    "reordered" goes on with the population of the stage before it; the others draw their own.
    """

    name: Literal["create", "select", "combined", "reordered"]
    least_generations: int = 10
    champion_age: int = 6

    @property
    def has_flags(self) -> bool:
        return self.name != "create"


CREATE = Stage("create")
SELECT = Stage("select")
COMBINED = Stage("combined", least_generations=20, champion_age=12)
REORDERED = Stage("reordered", least_generations=0, champion_age=12)

VARIANTS = {
    "combined": (COMBINED, REORDERED),
    "create-select": (CREATE, SELECT),
    "select-create": (SELECT, CREATE),
    "select": (SELECT,),
}

LEAST_NUMERIC_COLUMNS = 2
"""With fewer there is nothing to construct."""


def plan_stages(variant: str, n_numeric: int, redraws: bool) -> tuple[Stage, ...]:
    """`redraws` says whether a new stage would meet new folds or new rows."""
    if n_numeric < LEAST_NUMERIC_COLUMNS:
        return (SELECT,)
    return tuple(stage for stage in VARIANTS[variant] if redraws or stage != REORDERED)
