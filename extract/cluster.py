"""Computing records on Ray Data. Workers find the images and the home where the driver does."""

import logging
import os
import pickle
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from ..core.threads import groups
from ..errors import SynsightError
from .images import ImageFile
from .records import Computed, Job, compute_all, to_batch
from .runtime import graph_file

MOST_IMAGES = 2048  # in one task; when a worker dies, only its task is repeated
MOST_BYTES = 2**28


def on_ray(
    job: Job, sources: Sequence[tuple[int, ImageFile]], statistic: Callable[[], Any] | None = None
) -> Generator[tuple[Computed, Any], None, None]:
    """Blocks of records in order, each with a statistic if one is given. Sources come with their rows."""
    if not sources:
        return
    ray = _connect()
    graph_file(job.network, job.home, job.gradients)  # converted once, not by every worker at once
    resources = ray.cluster_resources()
    cores = max(1, int(resources.get("CPU", 1)))
    gpus = 0 if job.device == "cpu" else int(resources.get("GPU", 0))
    size = min(MOST_IMAGES, MOST_BYTES // job.record.itemsize, -(-len(sources) // (4 * (gpus or cores))))
    absolute = [(row, replace(source, path=source.path.absolute())) for row, source in sources]
    tasks = [{"sources": pickle.dumps(block)} for block in groups(absolute, max(1, size))]

    dataset = ray.data.from_items(tasks, override_num_blocks=len(tasks))
    dataset.context.execution_options.preserve_order = True
    dataset.context.enable_progress_bars = False
    work = partial(_work, replace(job, home=job.home.absolute()), statistic)
    needs = {"num_gpus": 1, "num_cpus": min(8, max(1, cores // gpus))} if gpus else {"num_cpus": 1}
    for row in dataset.map(work, **needs).iter_rows():
        result = pickle.loads(row["result"])
        if isinstance(result, SynsightError):
            raise result
        yield result


@contextmanager
def private_ray() -> Iterator[Any]:
    """The `ray` module, set so that nodes started in this block stay on loopback and contact nobody."""
    from unittest.mock import patch

    os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    ray = _import_ray()
    # With the dashboard off this process only gathers usage, and asks the clouds' metadata services
    # where it is even when reports are off. Ray has no option that leaves it out.
    with (
        patch("ray._private.node.Node.start_api_server"),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
    ):
        yield ray


def _connect() -> Any:
    """The cluster that this process has joined, else the one at RAY_ADDRESS, else a new local one."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray, address = _import_ray(), os.environ.get("RAY_ADDRESS", "local")
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    if ray.is_initialized():
        return ray
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    try:
        if address == "local":
            with private_ray():
                ray.init(address, include_dashboard=False, **quiet)
        else:
            ray.init(address, **quiet)
    except (ConnectionError, ValueError) as error:
        raise SynsightError(f"Cannot reach Ray at {address}; check RAY_ADDRESS, or unset it.") from error
    return ray


def _import_ray() -> Any:
    try:
        import ray.data
    except ImportError as error:
        raise SynsightError(
            "The engine ray needs Ray Data; in the checkout, run: pip install '.[ray]'"
        ) from error
    return ray


def _work(job: Job, statistic: Callable[[], Any] | None, task: dict[str, bytes]) -> dict[str, bytes]:
    try:
        return {
            "result": _import_ray().cloudpickle.dumps(_block(job, statistic, pickle.loads(task["sources"])))
        }
    except SynsightError as error:  # Ray would wrap it in a traceback
        return {"result": pickle.dumps(error)}


def _block(
    job: Job, statistic: Callable[[], Any] | None, sources: list[tuple[int, ImageFile]]
) -> tuple[Computed, Any]:
    block = Computed()
    for part in compute_all(job, [source for _, source in sources], few=False):
        block.add(part)
    if statistic is None:
        return block, None
    total = statistic()
    for group in groups(sources, job.rows):
        if batch := to_batch(job, [(row, source.sha256) for row, source in group], block.records):
            total.update(batch)
    return block, total
