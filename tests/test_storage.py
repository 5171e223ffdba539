import errno
import os

import pytest

from evofeat import EvofeatError
from evofeat.storage import write_atomically


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = tmp_path / "model.json"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(EvofeatError, match="No space left"):
        write_atomically(path, b"new")
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, b"old")]


def test_a_replaced_file_keeps_its_permissions_and_its_link(tmp_path):
    path, link = tmp_path / "model.json", tmp_path / "latest.json"
    path.touch(mode=0o600)
    link.symlink_to(path)
    write_atomically(link, b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777, link.is_symlink()) == (
        b"new",
        0o600,
        True,
    )


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(EvofeatError, match="folder"):
        write_atomically(tmp_path, b"new")
