import joblib
import pytest
from sklearn.datasets import load_iris

import evofeat
from benchmarks.cluster import loopback_cluster
from evofeat.cli.progress import Display
from tests.cli.program import QUICK_GAP, patients, run, written


@pytest.fixture
def tables(tmp_path):
    return [written(patients(seed=seed), tmp_path / f"{seed}.csv") for seed in range(2)]


def test_the_table_has_each_data_set_and_a_test_over_all(tables):
    out = run("compare", *tables, "--method", "c45", "--folds", 1, "--jobs", 1).out
    assert out.count("\nrandom forest ") == 3
    assert "Over 2 data sets" in out


def test_repeats_draw_new_folds(tables):
    options = ["--method", "c45", "--no-baselines", "--folds", 3, "--repeats", 2, "--jobs", 1]
    (data,) = run("compare", tables[0], *options, "--json").json["data"].values()
    losses = data["by_fold"]["c45"]["log_loss"]
    assert len(losses) == data["folds"] == 6
    assert sorted(losses[:3]) != sorted(losses[3:])


def test_a_scoring_of_one_class_takes_text_labels(tables):
    options = ["--set", "scoring=recall", "--no-baselines", "--folds", 1, "--jobs", 1, "--json"]
    assert run("compare", tables[0], *QUICK_GAP, *options).json["metric"] == "sensitivity"


@pytest.fixture(scope="module")
def cluster():
    pytest.importorskip("distributed")
    with loopback_cluster(2) as cluster:
        yield cluster


def tasks_done(cluster):
    from distributed import Client

    with Client(cluster.address, set_as_default=False) as client:
        return client.run(lambda dask_worker: dask_worker.state.executed_count)


def at_fit(number, action, monkeypatch):
    monkeypatch.setattr(Display, "on_fit", lambda _, done, total: done == number and action())


class TestOnACluster:
    """In this order: the cluster loses a worker, and then its scheduler."""

    def test_joblibs_own_dask_back_end_gives_the_local_results(self, cluster):
        from distributed import Client

        search = [evofeat.GAPClassifier(population_size=6)], *load_iris(return_X_y=True)
        with Client(cluster.address), joblib.parallel_config(backend="dask"):
            remote = evofeat.compare(*search).to_dict()
        assert sum(tasks_done(cluster).values()) >= 5
        assert remote == evofeat.compare(*search).to_dict()

    def test_losing_a_worker_part_way_changes_no_result(self, cluster, tables, monkeypatch):
        command = ["compare", *tables, *QUICK_GAP, "--no-baselines", "--repeats", 2, "--json"]
        local, before = run(*command, "--jobs", 1).json, tasks_done(cluster)
        at_fit(3, cluster.workers[0].kill, monkeypatch)
        assert run(*command, "--cluster", cluster.address).json == local
        ((survivor, after),) = tasks_done(cluster).items()
        assert len(before) == 2
        assert 10 < after - before[survivor] <= 20

    def test_losing_the_scheduler_is_one_message(self, cluster, tables, monkeypatch):
        at_fit(1, cluster.scheduler.kill, monkeypatch)
        options = [*QUICK_GAP, "--no-baselines", "--repeats", 4, "--cluster", cluster.address]
        assert "scheduler was lost" in run("compare", *tables, *options).error
