import errno
import os

import numpy as np
import pytest
from numba.core import event

from evofeat.jit.compiled import entry, inlined, kernel, working_seconds
from evofeat.jit.intrinsics import count_bits, lowest_bit


def doubled(number):
    return 2 * number


def count_and_fail(calls):
    calls[0] += 1
    raise ValueError("the kernel's own")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EVOFEAT_CACHE_DIR", str(tmp_path))
    return tmp_path


def compiles_anew():
    """Whether a new kernel, such as a new process makes, has to compile. It must work."""
    with event.install_recorder("numba:compile") as compiles:
        assert kernel(doubled)(21) == 42
    return bool(compiles.buffer)


def flip_a_bit(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda content: content[:-9], flip_a_bit])
def test_a_damaged_cache_is_a_miss_and_is_mended(cache, suffix, damage):
    assert compiles_anew()
    (path,) = cache.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert compiles_anew()
    assert not compiles_anew()


@pytest.mark.parametrize("suffix", [".nbi", ".nbc"])
def test_a_full_disk_is_a_miss_that_compiles_once(monkeypatch, suffix):
    def replace(source, target, original=os.replace):
        if target.endswith(suffix):
            raise OSError(errno.ENOSPC, "No space left on device")
        original(source, target)

    with monkeypatch.context() as full, event.install_recorder("numba:compile") as compiles:
        full.setattr(os, "replace", replace)
        assert kernel(doubled)(21) == 42
    assert sum(seen.is_start for _, seen in compiles.buffer) == 1
    assert compiles_anew()
    assert not compiles_anew()


def test_a_cache_that_cannot_be_made_is_a_miss(cache, monkeypatch):
    (cache / "file").touch()
    monkeypatch.setenv("EVOFEAT_CACHE_DIR", str(cache / "file"))
    assert compiles_anew()
    assert compiles_anew()


def test_a_cache_that_turns_unreadable_after_the_import_is_a_miss(cache):
    assert compiles_anew()
    imported, (index,) = kernel(doubled), cache.rglob("*.nbi")
    index.unlink()
    index.mkdir()
    assert imported(21) == 42


def test_a_kernel_that_raises_runs_once():
    calls = np.zeros(1)
    with pytest.raises(ValueError, match="the kernel's own"):
        entry(count_and_fail)(calls)
    assert calls[0] == 1


@inlined
def bit_facts(word):
    return count_bits(word), lowest_bit(word)


def test_kernels_call_kernels_and_count_bits(monkeypatch):
    monkeypatch.setattr("evofeat.jit.compiled.checked_folder", lambda *_: None)
    inside = kernel(lambda word: bit_facts(word))
    outside = kernel(lambda word: inside(word))
    assert [outside(word) for word in (1, 0b10100, -(2**63), -2)] == [
        (1, 0),
        (2, 2),
        (1, 63),
        (63, 1),
    ]


def test_the_clock_of_budgets_stands_still_during_compiling(monkeypatch):
    now = [1000.0]
    monkeypatch.setattr("evofeat.jit.compiled.time.monotonic", lambda: now[0])
    before = working_seconds()
    with event.trigger_event("numba:compile"):
        now[0] += 0.5
        assert working_seconds() == before
    now[0] += 2
    assert round(working_seconds() - before, 6) == 2
