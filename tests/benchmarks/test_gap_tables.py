from itertools import product

import pytest

from benchmarks import store
from benchmarks.classic import gap_paper, gap_runs, gap_tables


@pytest.mark.parametrize(("variant", "mean"), gap_paper.MEANS.items())
def test_the_papers_figures_give_its_printed_means(variant, mean):
    assert gap_tables.with_mean(gap_paper.ACCURACY[variant])[-1] == pytest.approx(mean, abs=0.006)


def test_every_variant_is_fitted_once(data_folder, monkeypatch):
    monkeypatch.setenv("EVOFEAT_DATA", data_folder)
    runs = gap_runs.run(["liver"], 1, population=6)
    assert list(runs.index.unique("variant")) == gap_runs.VARIANTS
    assert runs.accuracy.mean() > 70
    assert runs.learner[["gap-knn", "gap-bayes"]].tolist() == ["Knn", "Bayes"]
    monkeypatch.setattr(gap_runs, "fit_and_score", None)
    assert gap_runs.run(["liver"], 1, population=6).equals(runs)


def test_tables_set_the_papers_figures_beside_ours(monkeypatch, capsys):
    counts = dict.fromkeys(["generations", "features", "constructed", "nodes", "size"], 2)
    for variant, name, split in product(gap_runs.VARIANTS, gap_paper.SETS, range(2)):
        lead = (name == "glass") * (20 + split) * (variant == "two-stage")
        figures = {"accuracy": 70 + lead, "fitness": 90, "learner": "Tree", "seconds": 1, **counts}
        store.kept(f"gap/{gap_tables.QUICK_POPULATION}/{variant}/{name}-{split}", dict, figures)
    monkeypatch.setattr("sys.argv", ["gap_tables", "--quick"])
    gap_tables.main()
    text = capsys.readouterr().out
    assert "| glass | 73.74 / 90.50 | 0.71 | 68.28 / 70.00 | 0.00 | 3.39 / **41.00** |" in text
    assert "| two-stage: 83.12 / 72.05 | c45: 81.77 / 70.00 | 2.91 / 1.45 |" in text
    assert all(f"### Table {number}" in text for number in range(2, 11))
