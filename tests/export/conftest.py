import os

import pytest

from tests.export.engines import Database, Python, connect

DIALECTS = ["sqlite", "duckdb", "postgres"]


def _database(dialect):
    address = os.environ.get("EVOFEAT_TEST_POSTGRES")
    if dialect == "postgres" and not address:
        pytest.skip("no PostgreSQL: set EVOFEAT_TEST_POSTGRES to a throwaway server's address")
    with connect(dialect, address) as connection:
        yield Database(dialect, connection)


@pytest.fixture(params=DIALECTS)
def database(request):
    yield from _database(request.param)


@pytest.fixture(params=["python", *DIALECTS])
def engine(request):
    yield from [Python()] if request.param == "python" else _database(request.param)
