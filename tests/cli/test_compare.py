import socket

import joblib
import pytest
from sklearn.datasets import load_iris

import evofeat
from benchmarks.speed.cluster import loopback_cluster
from evofeat.cli.progress import Display
from tests.cli.program import QUICK_GAP, patients, run, written


@pytest.fixture
def tables(tmp_path):
    return [written(patients(seed=seed), tmp_path / f"{seed}.csv") for seed in range(2)]


def test_the_table_has_each_data_set_and_a_test_over_all(tables):
    out = run("compare", *tables, "--method", "c45", "--folds", 1, "--jobs", 1).out
    assert out.count("\nrandom forest ") == 3
    assert "Over 2 data sets" in out


def test_baselines_without_time_leave_the_others_to_be_compared(tables, monkeypatch):
    monkeypatch.setattr("evofeat.evaluation.fits.budget._LEAST_SECONDS_FOR_BASELINES", 0)
    ending = run("compare", *tables, "--method", "c45", "--time", 0, "--json")
    assert [pair["other"] for pair in ending.json["overall"]] == ["majority class"]
    assert f"{tables[1]}: The time budget left no time for logistic regression" in ending.err


def test_an_absent_scheduler_is_one_message(tables, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("evofeat.evaluation.fits.cluster._SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert "Cannot reach" in run("compare", *tables, "--cluster", address).error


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

    def test_fit_gives_the_local_estimate(self, cluster, tables, tmp_path, monkeypatch):
        monkeypatch.setattr("evofeat.report.page.report_html", lambda *_, **__: "blank")
        command = ["fit", tables[0], *QUICK_GAP, "--folds", 2, "--out", tmp_path, "--json"]
        before = sum(tasks_done(cluster).values())
        assert run(*command, "--cluster", cluster.address).json == run(*command, "--jobs", 1).json
        assert sum(tasks_done(cluster).values()) >= before + 10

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
