from itertools import groupby

import numpy as np
import pytest

from evofeat.classic.gap.fitness.sampling import Fitness
from evofeat.classic.gap.fitness.validation import CACHE_BYTES, FitnessSettings
from evofeat.classic.gap.genotypes.flat import formula_of
from evofeat.classic.gap.learners.kinds import LEARNERS
from evofeat.classic.gap.search import GapSearch, GapSettings
from evofeat.classic.gap.stages import VARIANTS
from evofeat.classic.scoring import Scoring
from evofeat.formula.formula import column
from evofeat.search.driver import drive
from evofeat.search.folds import FoldPlan
from evofeat.search.run import Run
from tests.classic.tables import random_problem

PROBLEM = random_problem(0, n_rows=150, n_columns=5)
AUTO = ("c45", "knn", "bayes")


def make_search(problem=PROBLEM, names=("c45",), size=None, cache_bytes=CACHE_BYTES, **settings):
    scoring = Scoring(None, np.arange(problem.n_classes))
    fitness_settings = FitnessSettings(
        [LEARNERS[name] for name in names], scoring, cache_bytes=cache_bytes
    )
    fitness = Fitness(problem, FoldPlan(4), fitness_settings, size)
    return GapSearch(problem, GapSettings(population_size=15, **settings), fitness)


def stages_of(search):
    """For each stage, its states in order."""
    rng, run, states = np.random.default_rng(0), Run(), []
    state = search.start(rng)
    while not search.is_finished(state):
        state, _ = search.step(state, rng, run)
        states.append(state)
    return [list(group) for _, group in groupby(states, lambda state: state.stage)]


def columns_in(population):
    return {c for t in population.trees.flat for c in formula_of(population.flat, t).columns()}


@pytest.mark.parametrize("size", [None, 100])
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_stage_keeps_its_champion_and_ends_as_soon_as_that_is_old_enough(variant, size):
    found = stages_of(make_search(stages=variant, size=size))
    for stage, states in zip(VARIANTS[variant], found, strict=True):
        ages = [state.generation - state.champion.generation for state in states]
        may_end = [
            n >= stage.least_generations and a >= stage.champion_age for n, a in enumerate(ages, 1)
        ]
        assert may_end.index(True) == len(states) - 1
        merits = [(state.champion.fitness, -state.champion.n_active) for state in states]
        assert merits == sorted(merits)
        for state in states:
            features = state.population.candidates().formulas(state.champion.member)
            assert features == state.champion.features


@pytest.mark.parametrize(("reorder", "n_draws"), [(True, 2), (False, 1)])
@pytest.mark.parametrize("variant", ["combined", "create-select"])
def test_reordering_draws_new_folds_once(variant, reorder, n_draws):
    stages = stages_of(make_search(stages=variant, reorder=reorder))
    assert len({state.folds_seed for states in stages for state in states}) == n_draws


def test_reordering_scores_the_same_generation_again():
    before, after = stages_of(make_search())
    assert after[0].population is before[-1].population


def test_selection_starts_from_the_created_features_and_every_column():
    created, selected = stages_of(make_search(stages="create-select"))
    assert all(state.population.active.all() for state in created)
    all_ones = set(selected[0].population.candidates().formulas(14))
    assert all_ones == {*created[-1].champion.features, *map(column, range(5))}


def test_creation_after_selection_uses_the_selected_columns_only():
    selected, created = stages_of(make_search(stages="select-create"))
    used = {c for state in created for c in columns_in(state.population)}
    assert used == {formula.index for formula in selected[-1].champion.features} != set(range(5))


def test_categorical_columns_stay_out_of_formulas_and_go_to_the_learner():
    last = stages_of(make_search(random_problem(1)))[-1][-1]
    assert columns_in(last.population) <= {0, 1}
    assert {column(2), column(3)} <= set(last.champion.features)


def test_one_numeric_column_leaves_only_selection():
    history = drive(make_search(random_problem(1, n_columns=3)), 0, Run()).history
    assert {record.stage for record in history} == {"select"}


def test_each_learner_keeps_its_share_for_twenty_generations_and_then_competes():
    first, second = stages_of(make_search(names=AUTO))
    shares = [np.bincount(s.population.learners, minlength=3).tolist() for s in first + second]
    assert shares[:20] == [[5, 5, 5]] * 20
    assert shares[-1] != [5, 5, 5]


@pytest.mark.parametrize("options", [{}, {"names": AUTO}, {"size": 100}], ids=str)
def test_caches_and_threads_change_nothing(options):
    def outcome(n_threads, cache_bytes):
        found = drive(make_search(cache_bytes=cache_bytes, **options), 1, Run(n_threads))
        return found.state.champion, [record.mean_fitness for record in found.history]

    assert outcome(1, CACHE_BYTES) == outcome(1, 0) == outcome(2, CACHE_BYTES)
