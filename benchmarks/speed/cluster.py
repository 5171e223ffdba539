"""`evofeat compare` on a Dask cluster of one worker process, and of two.

    python -m benchmarks.speed.cluster [--repeats R]

The job is Kaizen and the baselines on ten folds of diabetes. The time is that of the whole
command, on workers that have run a short job before. It is wall time, so it needs two idle cores.
Everything listens on loopback only.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.datasets import find

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
# Folds of one data set cost about the same, so neither worker waits long for the other.
JOB = ["--method", "kaizen", "--set", "cycles=150", "--folds", "10"]
SECONDS_TO_START = 120


@dataclass(frozen=True)
class Cluster:
    address: str
    scheduler: subprocess.Popen
    workers: list


@contextmanager
def loopback_cluster(n_workers):
    """A real scheduler, and worker processes of one thread each that have joined it."""
    from distributed import Client

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        contact = folder / "scheduler.json"
        shared = [*LOOPBACK, "--scheduler-file", str(contact)]
        scheduler = stack.enter_context(_dask(folder, "scheduler", "--port", "0", *shared))
        own = ["--nthreads", "1", "--no-nanny", "--local-directory", str(folder)]
        workers = [
            stack.enter_context(_dask(folder, "worker", *own, *shared)) for _ in range(n_workers)
        ]
        address = _address_in(contact)
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(n_workers, timeout=SECONDS_TO_START)
        yield Cluster(address, scheduler, workers)


@contextmanager
def _dask(folder, *arguments):
    command = [sys.executable, "-m", "dask", *arguments]
    environment = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, env=environment, **quiet) as process:
        try:
            yield process
        finally:
            process.kill()


def _address_in(contact):
    deadline = time.monotonic() + SECONDS_TO_START
    while time.monotonic() < deadline:
        try:
            return json.loads(contact.read_text())["address"]
        except (OSError, ValueError):
            time.sleep(0.05)
    raise TimeoutError("the Dask scheduler did not start")


def timed_compare(address, *options):
    """The seconds that the whole command takes, and what it prints."""
    command = [sys.executable, "-m", "evofeat", "compare", find("diabetes"), *JOB, *options]
    command += ["--cluster", address, "--json"]
    started = time.perf_counter()
    output = subprocess.run(command, check=True, capture_output=True).stdout
    return time.perf_counter() - started, output


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    seconds, outputs = {}, {}
    for count in (1, 2):
        with loopback_cluster(count) as cluster:
            # A first, short run has the workers import the package and load its kernels.
            timed_compare(cluster.address, "--set", "cycles=2", "--folds", "4")
            seconds[count], outputs[count] = timed_compare(
                cluster.address, "--repeats", str(options.repeats)
            )
        print(f"{count} worker(s): {seconds[count]:.1f} s", flush=True)
    print(f"Two workers are {seconds[1] / seconds[2]:.2f} times as fast as one.")
    if outputs[1] != outputs[2]:
        raise SystemExit("The results differ.")


if __name__ == "__main__":
    main()
