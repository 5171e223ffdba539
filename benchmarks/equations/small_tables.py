"""Small tables of measurements, and pure noise: `python -m benchmarks.equations.small_tables`."""

import numpy as np
import pandas as pd

from benchmarks.datasets import load
from benchmarks.equations import finders
from benchmarks.equations.laws import ROWS, Law, same_form, with_positive_symbols
from benchmarks.markdown import print_table
from benchmarks.store import kept

SECONDS = 30

# Constants stand for any of their sign.
TABLES = {
    "bode": "0.4 + 0.3*exp(0.7*planet_index)",
    "hubble": "500*distance_mpc",
    "ideal_gas": "8.3*n*T/V",
    "kepler": "365*semi_major_axis_au**1.5",
    "leavitt": "15 - 0.9*log(period_days)",
    "newton": "6.7e-11*m1*m2/r**2",
    "planck": "1.5e-50*nu**3/(exp(4.8e-11*nu/T) - 1)",
    "rydberg": "9.1e-8/(1/n1**2 - 1/n2**2)",
    "schechter": "0.2*L**-1.2*exp(-4e-9*L)",
    "tully_fisher": "-4 - 2.7*log(line_width_km_s)",
}
MEASURED_POWERS = {"schechter"}


def table(name):
    X, y = load(name)
    found = finders.evofeat(X, y, SECONDS)
    law = Law(name, TABLES[name], dict.fromkeys(X)).expression()

    def is_law(member):
        member = with_positive_symbols(member)
        if name in MEASURED_POWERS:
            member = member.replace(
                lambda part: part.is_Pow and part.exp.is_Number and abs(part.exp + 1.2) < 0.1,
                lambda part: part.base**-1.2,
            )
        return same_form(member, law)

    place = "chosen" if is_law(found.chosen) else "yes" if any(map(is_law, found.front)) else "no"
    return [name, len(y), place, f"`{found.chosen}`", f"{found.seconds:.1f}"]


def pure_noise(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(1, 5, (ROWS, 5)), columns=list("abcde"))
    return not finders.evofeat(X, rng.normal(size=ROWS), SECONDS, seed).chosen.free_symbols


def main():
    constants = sum(kept(f"equations/pure-noise/{seed}", pure_noise, seed) for seed in range(10))
    rows = [kept(f"equations/tables/{name}", table, name) for name in TABLES]
    print_table("Small tables", ["table", "rows", "law on the front", "choice", "s"], rows)
    print(f"\nPure noise gives a constant in {constants} of 10 runs.")


if __name__ == "__main__":
    main()
