import pytest

from tests.cli.program import patients, run, written


@pytest.fixture
def fit(tmp_path, monkeypatch):
    """Runs `evofeat fit` on a table. Reports, which are slow to draw, are left blank."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("evofeat.report.page.report_html", lambda *_, **__: "blank")

    def fit(*options, table=None):
        data = written(patients() if table is None else table, "data.csv")
        return run("fit", data, "--out", "run", "--jobs", 1, *options)

    return fit
