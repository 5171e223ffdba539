"""`evofeat compare`."""

from dataclasses import replace
from time import monotonic
from typing import Annotated

import typer

from evofeat.cli.importing import importing
from evofeat.cli.options import (
    Checkpoint,
    Cluster,
    Decreasing,
    Exposure,
    FollowUp,
    Functions,
    Horizons,
    Increasing,
    Jobs,
    Json,
    Learner,
    MaxEffects,
    Require,
    Seed,
    Settings,
    Special,
    TaskName,
    Time,
    Units,
    WeightKind,
)
from evofeat.cli.output import print_json, tell
from evofeat.cli.table_options import Drop, Group, Target, Weight, with_reading_options
from evofeat.errors import EvofeatError
from evofeat.table.options import ReadOptions

Tables = Annotated[list[str], typer.Argument(metavar="DATA", help="One or more tables.")]
MethodNames = Annotated[
    list[str] | None,
    typer.Option(
        "--method",
        metavar="NAME",
        help="evo, gap, kaizen, genetic-tree or c45. Repeatable. By default evo, and "
        "c45 for classes.",
    ),
]
Baselines = Annotated[
    bool,
    typer.Option(help="Add the usual alternatives, such as a forest and boosting."),
]
Folds = Annotated[int, typer.Option(metavar="K", min=1, help="Outer folds; 1 holds out one part.")]
Event = Annotated[
    str | None,
    typer.Option("--positive", metavar="LABEL", help="For survival: the event's value."),
]
Repeats = Annotated[int, typer.Option(metavar="R", min=1, help="How often to draw the folds anew.")]


@with_reading_options
def compare(
    data: Tables,
    methods: MethodNames = None,
    baselines: Baselines = True,
    folds: Folds = 5,
    repeats: Repeats = 1,
    learner: Learner = None,
    settings: Settings = None,
    target: Target = None,
    task: TaskName = None,
    exposure: Exposure = None,
    follow_up: FollowUp = None,
    horizons: Horizons = None,
    max_effects: MaxEffects = None,
    increasing: Increasing = None,
    decreasing: Decreasing = None,
    require: Require = None,
    special: Special = None,
    units: Units = None,
    functions: Functions = None,
    drop: Drop = None,
    group: Group = None,
    weight: Weight = None,
    weight_kind: WeightKind = None,
    event: Event = None,
    seed: Seed = 0,
    jobs: Jobs = -1,
    time: Time = None,
    checkpoint: Checkpoint = None,
    cluster: Cluster = None,
    as_json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Score several methods on the same folds, with paired tests."""
    started = monotonic()
    with importing():
        from evofeat.cli.comparing import models_for, shared_setting
        from evofeat.cli.constraints import Constraints
        from evofeat.cli.methods import Methods
        from evofeat.cli.pacing import SCORING_SECONDS, workers_for
        from evofeat.cli.progress import announce_compiling, showing
        from evofeat.cli.reading import read_training
        from evofeat.evaluation.compare import compare_on
        from evofeat.evaluation.cross_validation import CrossValidation
        from evofeat.evaluation.fits.budget import Budget
        from evofeat.evaluation.fits.workers import Workers, back_end
        from evofeat.evaluation.rows import draw_folds
        from evofeat.table.datasets.training import Roles

    if event is not None and follow_up is None:
        raise EvofeatError("In compare, --positive names the event of a survival target.")
    chosen = Methods.of(methods or ["evo", "c45"], learner, settings or [], seed, jobs)
    task = task or chosen.implied_task(exposure or follow_up)
    roles = Roles(
        target,
        drop or (),
        group,
        weight,
        task,
        exposure,
        follow_up,
        event,
        special or (),
        chosen.takes_dates,
    )
    constraints = Constraints(
        max_effects, increasing, decreasing, require, weight_kind, horizons, units, functions
    )
    tables = {}
    for name in dict.fromkeys(data):
        tell(f"Reading {name}")
        tables[name] = read_training(name, reading, roles, horizons)
    if methods is None and any(rows.target.task != "classes" for rows, _ in tables.values()):
        chosen = replace(chosen, names=["evo"])
    models = models_for(tables, chosen, constraints, baselines)
    validations = {
        name: CrossValidation(models[name], draw_folds(rows, folds, seed, repeats))
        for name, (rows, _) in tables.items()
    }
    scoring = shared_setting(models[data[0]], "scoring")
    announce_compiling()
    with back_end(cluster), showing("Comparing") as display:
        workers, other_work = (
            workers_for(jobs, time, Workers()),
            monotonic() - started + SCORING_SECONDS,
        )
        budget = None if time is None else Budget.of(time, baselines, other_work)
        if workers.are_local and workers.count > 1:
            next(iter(validations.values())).warm_up()
        comparison = compare_on(validations, scoring, workers, checkpoint, budget, display.on_fit)
    if as_json:
        print_json(comparison.to_dict())
    else:
        print(comparison)
