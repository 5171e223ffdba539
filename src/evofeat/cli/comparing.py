"""The models that `evofeat compare` sets against each other."""

from collections.abc import Mapping
from typing import Any

from evofeat.cli.constraints import Constraints
from evofeat.cli.methods import Methods
from evofeat.errors import EvofeatError
from evofeat.evaluation.rows import Rows
from evofeat.evaluation.tasks.classes.scorers import aim_scoring, check_scoring
from evofeat.table.datasets.training import TrainingTable

Models = dict[str, Any]


def models_for(
    tables: Mapping[str, tuple[Rows, TrainingTable]],
    methods: Methods,
    constraints: Constraints,
    has_baselines: bool,
) -> dict[str, Models]:
    """By table. Tables with the same settings share their estimators, as checkpoints expect."""
    targets = {name: rows.target for name, (rows, _) in tables.items()}
    if len({target.task for target in targets.values()}) > 1:
        tasks = ", ".join(f"{target.task} in {name}" for name, target in targets.items())
        raise EvofeatError(f"The tables must share one task, but it is {tasks}. Set --task.")
    are_binary = all(len(target.bands()[1]) == 2 for target in targets.values())
    by_settings, by_table = dict[str, Models](), {}
    for name, (_, table) in tables.items():
        options, target = constraints.settings(table), targets[name]
        models: Models = {**methods.estimators(target.task, **options)}
        check_scoring(shared_setting(models, "scoring"))
        for model in models.values() if are_binary else ():
            aim_scoring(model)
        if has_baselines:
            models |= target.baselines(methods.seed, shared_setting(models, "class_weight"))
        by_table[name] = by_settings.setdefault(repr(options), models)
    return by_table


def shared_setting(models: Models, name: str) -> Any:
    """What `--set` gave to the methods that take it."""
    return next(filter(None, (getattr(model, name, None) for model in models.values())), None)
