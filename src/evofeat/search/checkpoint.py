"""Saving work part-way, and taking it up again.

A checkpoint is MessagePack, which keeps arrays and floats exact and holds no code.
"""

import time
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np

from evofeat.errors import EvofeatError
from evofeat.search.progress import Record
from evofeat.storage import PathLike, check_writable, read_bytes, write_atomically

State = TypeVar("State")
Content = TypeVar("Content")

FORMAT = "evofeat-checkpoint"
VERSION = 2
_FIRST_DEFAULT = ("learner", "'linear'")
_LEAST_SECONDS_BETWEEN_WRITES = 0.5
_MOST_TIME_SPENT_WRITING = 0.05


class Snapshot(msgspec.Struct, Generic[State], frozen=True):
    seed: int
    steps: int
    state: State
    history: list[Record]


class _Header(msgspec.Struct):
    format: str
    version: int


class _File(_Header):
    identity: dict[str, str]
    checksum: int
    snapshot: bytes


class Checkpoint:
    """A file for one search. `identity` names the data and each setting that shapes the model."""

    def __init__(self, path: PathLike, identity: dict[str, str]) -> None:
        check_writable(path)
        self._file = SealedFile(Path(path), FORMAT, VERSION, identity)
        self._due = 0.0

    def resume(self, search: Any) -> Snapshot[Any] | None:
        """A search whose state changed after version 1 has `first_state_type` and `migrated`."""
        if self._file.stored_version() != 1 or not hasattr(search, "migrated"):
            return self._file.read(Snapshot[search.state_type])
        # Version 1 left this setting out, as it was the default then.
        identity = {k: v for k, v in self._file.identity.items() if (k, v) != _FIRST_DEFAULT}
        old = replace(self._file, identity=identity).read(Snapshot[search.first_state_type])
        return old and Snapshot(old.seed, old.steps, search.migrated(old.state), old.history)

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def write(self, snapshot: Snapshot[State]) -> None:
        started = time.monotonic()
        self._file.write(snapshot)
        pause = (time.monotonic() - started) / _MOST_TIME_SPENT_WRITING
        self._due = time.monotonic() + max(pause, _LEAST_SECONDS_BETWEEN_WRITES)


@dataclass(frozen=True)
class SealedFile:
    """A value that is read back only if it is whole, and belongs to the same `identity`.

    `folder` is the checkpoint that the user named, if this file is only a part of it.
    """

    path: Path
    format: str
    version: int
    identity: dict[str, str]
    folder: Path | None = None

    def stored_version(self) -> int | None:
        if not self.path.exists():
            return None
        return int(self._decode(read_bytes(self.path, "checkpoint"), _Header).version)

    def read(self, form: type[Content]) -> Content | None:
        if not self.path.exists():
            return None
        content = read_bytes(self.path, "checkpoint")
        header = self._decode(content, _Header)
        if header.format != self.format:
            raise self._refusal("is not an evofeat checkpoint of this kind")
        if header.version > self.version:
            raise self._refusal("was written by a newer evofeat: upgrade to resume it")
        file = self._decode(content, _File)
        if zlib.crc32(file.snapshot) != file.checksum:
            raise self._refusal("is damaged")
        names = sorted({*file.identity, *self.identity})
        if changed := [n for n in names if file.identity.get(n) != self.identity.get(n)]:
            raise self._refusal(
                f"belongs to a run with different {', '.join(changed)}", self.folder
            )
        return self._decode(file.snapshot, form)

    def write(self, value: Any) -> None:
        packed = msgspec.msgpack.encode(value, enc_hook=_pack_array)
        file = _File(self.format, self.version, self.identity, zlib.crc32(packed), packed)
        write_atomically(self.path, msgspec.msgpack.encode(file))

    def _decode(self, content: bytes, form: Any) -> Any:
        try:
            return msgspec.msgpack.decode(content, type=form, dec_hook=_unpack_array)
        except (ValueError, RecursionError, msgspec.MsgspecError) as error:
            raise self._refusal("is damaged, or is not an evofeat checkpoint") from error

    def _refusal(self, cause: str, path: Path | None = None) -> EvofeatError:
        return EvofeatError(
            f"The checkpoint {path or self.path} {cause}. It is unchanged. "
            "To start anew, name another path or delete it."
        )


def _pack_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    raise NotImplementedError(f"a search's state cannot hold a {type(value).__name__}")


def _unpack_array(_: Any, packed: Any) -> Any:
    dtype, shape, content = packed
    return np.frombuffer(content, dtype).reshape(shape).copy()
