"""Which outcomes a fit takes for wild."""

import numpy as np
import pandas as pd

from evofeat.arrays import Floats, Ints
from evofeat.outcomes.dispersed import Dispersed
from evofeat.outcomes.gamma import Gamma
from evofeat.outcomes.gaussian import Gaussian
from evofeat.outcomes.poisson import Poisson
from evofeat.table.targets import row_name

_MOST_NAMED = 5


def wild_outcomes(
    loss: str, values: Floats, predicted: Floats, weights: Floats, rows: pd.Index
) -> list[str]:
    """A sentence that names them, if there are any."""
    wild = _wild_rows(loss, values, predicted, weights)
    named = [
        f"{row_name(rows, r)} ({values[r]:.7g}, predicted {float(f'{predicted[r]:.3g}'):.7g})"
        for r in wild[:_MOST_NAMED]
    ]
    more = f", and {len(wild) - len(named):,} more" if len(wild) > len(named) else ""
    sentence = (
        f"Outcomes so far from their predictions that the fit gave them less weight: "
        f"{', '.join(named)}{more}. Check them for slips. If they are real, the model describes "
        "the other rows, and misses much of what these add to a total."
    )
    return [sentence] if named else []


def _wild_rows(loss: str, values: Floats, predicted: Floats, weights: Floats) -> Ints:
    """The positions of the rows that the family does not fully trust, the wildest first."""
    family: Dispersed
    if loss == "squared_error":
        family, scores = Gaussian.of(values, weights), predicted
    else:
        family = Gamma.of(values, weights) if loss == "gamma" else Poisson(values, weights)
        scores = np.log(predicted)
    refitted = family.refitted(((scores - family.origin) / family.unit)[None], 0)
    trust = np.broadcast_to(refitted.trust, len(values))
    return np.argsort(trust, kind="stable")[: np.count_nonzero(trust < 1)]
