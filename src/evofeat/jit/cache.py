"""The folders in which numba keeps compiled kernels.

numba's own cache misses edits to a kernel in another file, and trusts whatever it finds on disk.
So a kernel's folder is named after its module's source and all that this imports from the
package, and a file in it is loaded only if an empty file beside it is named after its checksum.
"""

import hashlib
import os
import re
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numba
from platformdirs import user_cache_path

_PACKAGE_PARENT = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(r"^ *from (evofeat[\w.]*) import", re.MULTILINE)


def checked_folder(module: str, name: str) -> Path | None:
    """A kernel's folder, emptied if anything in it is damaged. None if it cannot be written."""
    try:
        root = Path(os.environ.get("EVOFEAT_CACHE_DIR") or user_cache_path("evofeat"))
        folder = root / f"{module}-{_source_digest(module)}" / name
        if not all(path.exists() for path in _checksum_paths(folder)):
            shutil.rmtree(folder)
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):
        return None
    return folder


def write_checksums(folder: Path) -> None:
    with suppress(OSError):
        for path in _checksum_paths(folder):
            path.touch()


def _checksum_paths(folder: Path) -> list[Path]:
    """One for each index and each piece of compiled code."""
    return [
        path.with_name(f"{path.name}.{_digest(path.read_bytes())}")
        for path in folder.rglob("*.nb[ic]")
    ]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@cache
def _source_digest(module: str) -> str:
    sources: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in sources:
            sources[name] = _source(name)
            pending += _OWN_IMPORT.findall(sources[name])
    text = "".join(sources[name] for name in sorted(sources))
    return _digest((numba.__version__ + text).encode())


@cache
def _source(module: str) -> str:
    path = _PACKAGE_PARENT.joinpath(*module.split(".")).with_suffix(".py")
    return path.read_text(encoding="utf-8") if path.is_file() else ""
