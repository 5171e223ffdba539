"""Finished measurements, a file each, so that a benchmark resumes where it ended."""

import json
from pathlib import Path

from evofeat.storage import write_atomically

RESULTS = Path(__file__).parent / "results"


def stored(key):
    """The figures kept under `key`, a path below `RESULTS` without its suffix, or None."""
    path = _path(key)
    return json.loads(path.read_text()) if path.exists() else None


def kept(key, measure, *arguments):
    """The figures kept under `key`, which are first measured if there are none."""
    if stored(key) is None:
        write_atomically(_path(key), json.dumps(measure(*arguments)).encode())
    return stored(key)


def forget(pattern):
    for path in RESULTS.glob(f"{pattern}.json"):
        path.unlink()


def _path(key):
    return RESULTS / f"{key}.json"
