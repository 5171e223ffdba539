"""Writing files so that a failure never damages an earlier one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from evofeat.errors import EvofeatError

PathLike = str | os.PathLike[str]


def write_atomically(path: PathLike, content: bytes) -> None:
    with _draft_beside(path) as (draft, target):
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)


def check_writable(path: PathLike) -> None:
    """Raise now, before a long search, the error that writing to `path` would raise after it."""
    with _draft_beside(path) as (draft, _):
        draft.write_bytes(bytes(4096))


def read_bytes(path: PathLike, what: str, limit: int | None = None) -> bytes:
    try:
        if limit is not None and Path(path).stat().st_size > limit:
            raise EvofeatError(f"{path} is larger than the {limit >> 20} MB allowed for a {what}.")
        return Path(path).read_bytes()
    except OSError as error:
        raise EvofeatError(f"Cannot read the {what} {path}: {error.strerror}.") from error


@contextmanager
def _draft_beside(path: PathLike) -> Iterator[tuple[Path, Path]]:
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise EvofeatError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    draft = target.with_name(f".evofeat-{secrets.token_hex(6)}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft, target
    except OSError as error:
        raise EvofeatError(
            f"Cannot write {path}: {error.strerror}. Any earlier file there is unchanged. "
            "Choose a writable folder on a disk with free space."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()
