"""Runs the models of a cook or an audit as Ray tasks.

The native code finds the models and gathers the results, as in a local run. This only gets each job
to a worker and its reply back. Ray schedules the tasks, and retries those whose worker dies.
"""

from __future__ import annotations

import logging
import os
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import islice
from typing import Any

from . import _native
from .errors import ForgeError

# A task costs about a millisecond beside its work, and a small model takes ten.
MOST_JOBS_A_TASK = 16
# Tasks in flight for each core. While one long model holds up the results, the other cores take these.
TASKS_A_CORE = 64
RETRIES = 3

LOCAL_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # On any system, this keeps Ray from seeking its address on the network, and on loopback.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Ray's workers otherwise give way to any other program, and starve on a busy build machine.
    "RAY_worker_niceness": "0",
}

Dispatch = Callable[[str | None, int | None, list[str]], Iterator[str | None]]


def dispatcher(arguments: list[str], cleanup: ExitStack) -> Dispatch:
    """What the native code calls with the jobs of this command, if that has `--ray`."""

    def dispatch(address: str | None, workers: int | None, jobs: list[str]) -> Iterator[str | None]:
        connect(address, workers, cleanup)
        return _replies(arguments, jobs)

    return dispatch


def connect(address: str | None, workers: int | None, cleanup: ExitStack) -> None:
    """To the cluster at `address`, or to a new local one. A Ray that is connected already stays."""
    try:
        import ray
    except ImportError as error:
        raise ForgeError(
            ["Ray is not installed; install asset-forge with its `ray` extra"]
        ) from error
    if ray.is_initialized():
        return
    cleanup.callback(ray.shutdown)
    if address is not None:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        return

    from unittest.mock import patch

    cleanup.enter_context(patch.dict(os.environ, LOCAL_ENVIRONMENT))
    # Ray reads that variable when it is imported, which the caller may have done.
    cleanup.enter_context(patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
    # Even without a dashboard or usage reports, Ray starts a process that asks the metadata addresses
    # of three clouds where it runs. No setting turns that off, and tasks do not need it.
    with patch("ray._private.node.Node.start_api_server"):
        ray.init(
            "local",
            num_cpus=workers,
            num_gpus=0,
            include_dashboard=False,
            object_store_memory=256 << 20,
            logging_level=logging.ERROR,
            log_to_driver=False,
            _node_ip_address="127.0.0.1",
        )


def _work(version: str, folder: str, arguments: list[str], jobs: list[str]) -> list[str]:
    if version != _native.VERSION:
        raise RuntimeError(f"a worker has asset-forge {_native.VERSION}, and not {version}")
    os.chdir(folder)
    return _native.work(arguments, jobs)


def _replies(arguments: list[str], jobs: list[str]) -> Iterator[str | None]:
    """In the order of the jobs. `None` for one whose workers all died."""
    import ray
    from ray.exceptions import NodeDiedError, OutOfMemoryError, WorkerCrashedError

    task = ray.remote(_work).options(num_cpus=1, max_retries=RETRIES)
    folder = os.getcwd()
    shared_arguments = ray.put(arguments)

    def submit(share: list[str]) -> tuple[list[str], Any]:
        return share, task.remote(_native.VERSION, folder, shared_arguments, share)

    cores = max(1, int(ray.cluster_resources().get("CPU", 1)))
    size = max(1, min(MOST_JOBS_A_TASK, len(jobs) // (16 * cores)))
    shares = (jobs[start : start + size] for start in range(0, len(jobs), size))
    running = deque(map(submit, islice(shares, TASKS_A_CORE * cores)))
    while running:
        share, result = running.popleft()
        running.extend(map(submit, islice(shares, 1)))
        try:
            yield from ray.get(result)
        except (WorkerCrashedError, OutOfMemoryError, NodeDiedError):
            if len(share) == 1:
                yield None
            else:
                # So that the one model which kills its worker costs no other.
                running.extendleft(submit([job]) for job in reversed(share))
