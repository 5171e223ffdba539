"""`evofeat fit`."""

from pathlib import Path

from evofeat.cli.options import Jobs, Learner, Seed, Settings
from evofeat.cli.reading import (
    Data,
    Drop,
    ReadOptions,
    Target,
    read_training,
    with_reading_options,
)


@with_reading_options
def fit(
    data: Data,
    target: Target = None,
    method: str = "evo",
    learner: Learner = None,
    settings: Settings = None,
    drop: Drop = None,
    folds: int = 0,
    seed: Seed = 0,
    jobs: Jobs = -1,
    out: Path = Path(),
    *,
    reading: ReadOptions,
) -> None:
    """Search for a model and save it."""
    from evofeat.cli.progress import announce_compiling, showing
    from evofeat.cli.settings import configured, set_known
    from evofeat.cli.tables import model_text
    from evofeat.estimators.base import model_of

    estimator = configured([method], learner, settings or [], seed)[method]
    set_known(estimator, n_jobs=jobs)
    table = read_training(data, reading, target=target, drop=drop)
    announce_compiling()
    with showing("Searching"):
        estimator.fit(table.X, table.y)
    estimator.save(out / "model.json")
    print(model_text(model_of(estimator)))
