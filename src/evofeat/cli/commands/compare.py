"""`evofeat compare`."""

from time import monotonic
from typing import Annotated, Any

import typer

from evofeat.cli.importing import importing
from evofeat.cli.options import Checkpoint, Cluster, Jobs, Json, Learner, Seed, Settings, Time
from evofeat.cli.output import print_json, tell
from evofeat.cli.table_options import Drop, Group, Target, Weight, with_reading_options
from evofeat.table.options import ReadOptions

Tables = Annotated[list[str], typer.Argument(metavar="DATA", help="One or more tables.")]
Methods = Annotated[
    list[str] | None,
    typer.Option(
        "--method",
        metavar="NAME",
        help="evo, gap, kaizen, genetic-tree or c45. Repeatable. By default evo and c45.",
    ),
]
Baselines = Annotated[
    bool,
    typer.Option(help="Add logistic regression, a forest, boosting and the majority class."),
]
Folds = Annotated[int, typer.Option(metavar="K", min=1, help="Outer folds; 1 holds out one part.")]
Repeats = Annotated[int, typer.Option(metavar="R", min=1, help="How often to draw the folds anew.")]


@with_reading_options
def compare(
    data: Tables,
    methods: Methods = None,
    baselines: Baselines = True,
    folds: Folds = 5,
    repeats: Repeats = 1,
    learner: Learner = None,
    settings: Settings = None,
    target: Target = None,
    drop: Drop = None,
    group: Group = None,
    weight: Weight = None,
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
        from evofeat.cli.methods import configured
        from evofeat.cli.pacing import SCORING_SECONDS, workers_for
        from evofeat.cli.progress import announce_compiling, showing
        from evofeat.cli.reading import read_training
        from evofeat.evaluation.compare import compare_on
        from evofeat.evaluation.cross_validation import CrossValidation
        from evofeat.evaluation.fits.budget import Budget
        from evofeat.evaluation.fits.workers import back_end
        from evofeat.evaluation.rows import checked_rows, draw_folds
        from evofeat.evaluation.tasks.classes.scorers import aim_scoring, check_scoring

    models: dict[str, Any] = {}
    models |= configured(methods or ["evo", "c45"], learner, settings or [], seed, jobs)
    check_scoring(_setting(models, "scoring"))
    validations: dict[str, CrossValidation] = {}
    for name in dict.fromkeys(data):
        tell(f"Reading {name}")
        table = read_training(name, reading, target, drop, group, weight)
        rows = checked_rows(table.X, table.y, table.weights, table.groups)[0]
        if baselines and not validations:
            models |= rows.target.baselines(seed, _setting(models, "class_weight"))
        validations[name] = CrossValidation(models, draw_folds(rows, folds, seed, repeats))
    if all(
        len(validation.target.facts().get("classes", ())) == 2
        for validation in validations.values()
    ):
        for model in models.values():
            aim_scoring(model)
    scoring = _setting(models, "scoring")
    announce_compiling()
    with back_end(cluster), showing("Comparing") as display:
        workers, other_work = workers_for(jobs, time), monotonic() - started + SCORING_SECONDS
        budget = None if time is None else Budget.of(time, baselines, other_work)
        if workers.are_local and workers.count > 1:
            next(iter(validations.values())).warm_up()
        comparison = compare_on(validations, scoring, workers, checkpoint, budget, display.on_fit)
    if as_json:
        print_json(comparison.to_dict())
    else:
        print(comparison)


def _setting(models: dict[str, Any], name: str) -> Any:
    """What `--set` gave to the methods that take it."""
    return next(filter(None, (getattr(model, name, None) for model in models.values())), None)
