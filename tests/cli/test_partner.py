import multiprocessing
import os
from functools import partial

import pytest

from evofeat.cli.partner import partners
from evofeat.errors import EvofeatError
from evofeat.evaluation.fits.workers import Workers
from tests.cli.program import QUICK_GAP, wait_until


def meet(folder):
    """Returns once two processes have called it."""
    (folder / str(os.getpid())).touch()
    wait_until(lambda: len(list(folder.iterdir())) == 2)
    return os.getpid()


def die_elsewhere(home, folder):
    if meet(folder) != home:
        os._exit(1)


def fail_elsewhere(home, folder):
    if meet(folder) != home:
        raise ValueError("elsewhere")


def test_both_processes_work_and_the_second_ends_with_the_block(tmp_path):
    with partners(2) as pair:
        by_position = dict(pair.run([partial(meet, tmp_path)] * 5))
    (other,) = set(by_position.values()) - {os.getpid()}
    assert sorted(by_position) == [0, 1, 2, 3, 4]
    assert other not in [child.pid for child in multiprocessing.active_children()]


def test_its_death_is_a_clear_error(tmp_path):
    with partners(2) as pair, pytest.raises(EvofeatError, match="ended abruptly"):
        list(pair.run([partial(die_elsewhere, os.getpid(), tmp_path)] * 2))


def test_its_error_is_raised_here(tmp_path):
    with partners(2) as pair, pytest.raises(ValueError, match="elsewhere"):
        list(pair.run([partial(fail_elsewhere, os.getpid(), tmp_path)] * 2))


def test_one_job_starts_no_process():
    with partners(1) as alone:
        assert alone == Workers()


def test_the_estimate_is_the_same_with_it(fit):
    options = [*QUICK_GAP, "--folds", 2, "--json"]
    assert fit(*options, "--jobs", 2).json == fit(*options).json
