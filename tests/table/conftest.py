import io
import warnings

import pytest

from evofeat import EvofeatError, EvofeatWarning, read_table


def _read(content, **options):
    data = content.encode() if isinstance(content, str) else content
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", EvofeatWarning)
        table = read_table(io.BytesIO(data), **options)
    return table, "\n".join(str(warning.message) for warning in caught)


@pytest.fixture(scope="session")
def read():
    """Text or bytes as a table, and the notes on it."""
    return _read


@pytest.fixture(scope="session")
def columns():
    """Text or bytes as lists by column name, with None for a gap."""

    def columns(content, **options):
        table = _read(content, **options)[0].astype(object)
        return table.where(table.notna(), None).to_dict("list")

    return columns


@pytest.fixture(scope="session")
def refusal():
    """The message with which text or bytes are refused."""

    def refusal(content, **options):
        with pytest.raises(EvofeatError) as caught:
            _read(content, **options)
        return str(caught.value)

    return refusal


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("evofeat.table.readers.delimited.BLOCK_CHARACTERS", 200)
