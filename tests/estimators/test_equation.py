"""An equation through the estimator: what it finds, its front, and what it refuses."""

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.base import clone

import evofeat
from evofeat import EvofeatError, EvofeatWarning, EvoRegressor
from evofeat.search.progress import watching


def columns(n_rows=200, names="abc"):
    values = np.random.default_rng(0).uniform(1, 5, (n_rows, len(names)))
    return pd.DataFrame(values, columns=list(names))


def noise(n_rows, seed=1):
    return np.random.default_rng(seed).normal(size=n_rows)


def equation(**settings):
    return EvoRegressor(learner="equation", random_state=0, **settings)


X = columns()


@pytest.fixture(scope="module")
def noisy():
    return equation().fit(X, 3.7 * X.a / X.b**2 * np.exp(0.05 * noise(len(X))))


def test_an_exact_law_holds_far_beyond_the_rows_and_survives_saving(tmp_path):
    equation().fit(X, X.a * X.b / (4 * np.pi * X.c**2)).save(tmp_path / "law.json")
    law, (a, b, c) = evofeat.load(tmp_path / "law.json"), sympy.symbols("a b c")
    assert law.to_sympy() == a * b / (4 * sympy.pi * c**2)
    assert law.predict([[1e9, 4.0, 1e-3]]) == pytest.approx([1e15 / np.pi])
    assert "No law" not in law.describe()


def test_noise_adds_nothing(noisy):
    assert noisy.formulas_ == ["3.69 * a / b^2"]


def test_each_member_of_the_front_fits_better_and_is_what_a_cap_finds(noisy):
    front, y = pd.DataFrame(noisy.front_), 3.7 * X.a / X.b**2 * np.exp(0.05 * noise(len(X)))
    assert len(front) > 2
    assert (front[["size", "score"]].diff().dropna() > 0).all(axis=None)
    for entry in noisy.front_:
        member = noisy.at_size(entry["size"])
        assert (member.formulas_, member.size_) == (entry["formulas"], entry["size"])
        assert np.sqrt(np.mean((y - member.predict(X)) ** 2)) == pytest.approx(entry["rmse"])
    cap = noisy.size_ - 1
    assert equation(max_size=cap).fit(X, y).formulas_ == noisy.at_size(cap).formulas_


def test_relative_errors_give_relative_intervals(noisy):
    rows = pd.DataFrame({"a": [1e3, 1e6], "b": 1.0})
    shares = noisy.predict_interval(rows) / noisy.predict(rows)[:, None]
    np.testing.assert_allclose(shares, [[0.92, 1.085]] * 2, atol=0.025)


def test_an_undefined_row_is_marked(noisy):
    rows = pd.DataFrame({"a": [1, 1, None, 2], "b": [1, 0, 1, 1]})
    with pytest.warns(EvofeatWarning, match="undefined on 2 of these rows"):
        assert np.isnan(noisy.predict(rows)).tolist() == [False, True, True, False]
    with pytest.warns(EvofeatWarning):
        assert noisy.score(rows, [3.69, 0, 11.07, 7.38]) == pytest.approx(0.1)


def test_six_rows_of_vast_values():
    masses = pd.DataFrame({"m": [1e30, 2e30, 3.5e30, 5e30, 8e30, 2e31]})
    assert equation().fit(masses, 4.2e-80 * masses.m**3.5).formulas_ == ["4.2e-80 * m^3.5"]


def test_a_constant_has_its_unit():
    law = equation(units={"a": "kg", "b": "kg", "c": "m"}, target_unit="N")
    text = law.fit(X, 6.674e-11 * X.a * X.b / X.c**2).describe()
    assert "y = 6.674e-11 * a * b / c^2" in text
    assert "6.674e-11 m^2*N/kg^2" in text


def test_unlike_quantities_are_added_only_through_a_constant():
    law = equation(units={"a": "m", "b": "s"}, target_unit="m").fit(X, X.a + X.b)
    assert "Constants: 1 m/s." in law.describe()


def test_weights_are_precisions():
    errors = np.where(np.arange(len(X)) % 4, 5.0, 0.001)
    law = equation().fit(X, 1.234 * X.a + errors * noise(len(X)), sample_weight=1e-9 / errors**2)
    assert law.predict([[1, 1, 1]]) == pytest.approx([1.234], abs=3e-4)


def test_pure_noise_gives_a_constant_and_points_to_the_additive_model():
    law = equation().fit(X, 10 + noise(len(X)))
    assert law.size_ == 0
    assert "No law fits" in law.describe()
    assert "learner='additive'" in law.describe()


def test_a_starting_point_has_its_numbers_refitted():
    y = 2.3 * np.sin(1.7 * X.a + np.exp(0.45 * X.b))
    law = equation(formulas=["2 * sin(1.68 * a + exp(0.452 * b))"]).fit(X, y)
    assert law.formulas_ == ["2.3 * sin(1.7 * a + exp(0.45 * b))"]


def test_a_function_of_the_user_is_used():
    law = equation(functions={"gap(x, y)": "max(x - y, 0)"})
    law.fit(X, X.c * (X.a - X.b).clip(0))
    assert law.formulas_ == ["c * max(a - b, 0)"]


def test_only_the_given_operators_appear():
    law = equation(operators=["+", "-", "*", "/"]).fit(X[:40], np.exp(X.a / 2)[:40] + noise(40) / 9)
    assert law.to_sympy().is_rational_function()
    assert law.score(X, np.exp(X.a / 2)) > 0.99


def test_gaps_and_levels():
    rows = X.assign(site=["north", "south"] * 100, rare=[1.0, 2.0, *[np.nan] * 198])
    y = rows.a * rows.b + 3 * (rows.site == "south")
    rows.loc[:9, "a"] = np.nan
    with pytest.warns(EvofeatWarning) as caught:
        law = equation().fit(rows, y)
    assert law.predict(rows[10:]) == pytest.approx(y[10:])
    messages = " ".join(str(warning.message) for warning in caught)
    assert "to use 'rare'" in messages
    assert "10 rows with gaps" in messages


def test_a_stopped_search_resumes_to_the_same_equation(tmp_path):
    y, law = X.a / (np.exp(X.b / X.c) - 1), equation(checkpoint=tmp_path / "kept")
    assert law.set_params(max_time=0).fit(X, y).size_ == 0

    def interrupt(step, record):
        if step == 2:
            raise KeyboardInterrupt

    with watching(interrupt), pytest.raises(KeyboardInterrupt):
        law.set_params(max_time=None).fit(X, y)
    assert len(law.history_) == 2
    assert clone(law).fit(X, y).front_ == equation().fit(X, y).front_


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"units": {"a": "furlongz"}}, "Cannot read 'furlongz' as the unit of column 'a'"),
        ({"units": {"aa": "m"}}, "no such column"),
        ({"target_unit": "m//"}, "unit of the target"),
        ({"units": {"a": "m", "b": "s"}, "formulas": ["a + b"]}, "unlike units"),
        ({"formulas": ["ln(a - 3)"]}, "is undefined on"),
        ({"monotonic_cst": {"a": 1}}, "cannot honour monotonic_cst"),
        ({"max_effects": 2}, "cannot honour max_effects"),
        ({"loss": "poisson"}, "cannot honour loss"),
        ({"weights": "sampling"}, "cannot honour weights"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(EvofeatError, match=message):
        equation(**settings).fit(X, X.a * X.b)


def test_what_only_one_kind_of_model_has(noisy):
    for call in noisy.summary, noisy.plot, lambda: noisy.at_effects(1):
        with pytest.raises(EvofeatError):
            call()
    with pytest.raises(EvofeatError, match="no exposure"):
        equation().fit(X, X.a, exposure=X.b)
    with pytest.raises(EvofeatError, match="Only an equation"):
        EvoRegressor().fit(X, X.a + noise(len(X))).to_sympy()


def test_units_and_functions_hold_for_the_additive_model():
    y = np.sin(X.a - X.b) + noise(len(X)) / 20
    assert any(
        "a - b" in f or "b - a" in f for f in EvoRegressor(random_state=0).fit(X, y).formulas_
    )
    unlike = EvoRegressor(units={"a": "m", "b": "s", "c": "kg"}, random_state=0).fit(X, y)
    assert not any("a - b" in f or "b - a" in f or "a + b" in f for f in unlike.formulas_)
    own = EvoRegressor(functions={"beat(x, y)": "sin(3 * x * y)"}, random_state=0)
    own.fit(X, X.a * X.b / 9 + np.sin(3 * X.a * X.b) + noise(len(X)) / 20)
    assert any(formula.startswith("sin(3 *") for formula in own.formulas_)
