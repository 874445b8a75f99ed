"""Running work on Ray Data. Workers find the images and the home where the driver does."""

import logging
import os
import pickle
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from ..core.threads import groups
from ..errors import SynsightError

T = TypeVar("T")
U = TypeVar("U")

ENGINES = ("local", "ray")
RETRIES = 2  # of a block whose worker died. Ray Data's own default is for ever.


def check_engine(engine: str) -> None:
    if engine not in ENGINES:
        raise SynsightError(f"There is no engine {engine}; choose {' or '.join(ENGINES)}.")


def on_ray(
    work: Callable[[Sequence[T]], U], items: Sequence[T], most: int, device: str
) -> Generator[U, None, None]:
    """`work` on blocks of at most so many items, in order. `device` is the setting of SYNSIGHT_DEVICE."""
    ray = _connect()
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    with_gpus = [] if device == "cpu" else [node for node in nodes if node.get("GPU")]
    workers = max(1, int(sum(node.get("GPU" if with_gpus else "CPU", 0) for node in with_gpus or nodes)))
    size = max(1, min(most, -(-len(items) // (4 * workers))))
    tasks = [{"items": pickle.dumps(block)} for block in groups(items, size)]

    dataset = ray.data.from_items(tasks, override_num_blocks=len(tasks))
    dataset.context.execution_options.preserve_order = True
    dataset.context.enable_progress_bars = False
    with warnings.catch_warnings(action="ignore"):  # Ray deprecates its only way to limit retries.
        if with_gpus:  # Ray ends a GPU task's process, and the model that it loaded. An actor lives on.
            results = dataset.map(
                _Worker,
                fn_constructor_args=[work],
                compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers),
                num_gpus=1,
                num_cpus=min(8, *(node.get("CPU", 0) // node["GPU"] for node in with_gpus)),
                max_task_retries=RETRIES,
            )
        else:
            results = dataset.map(_Worker(work), num_cpus=1, max_retries=RETRIES)
    try:
        for row in results.iter_rows():
            result = pickle.loads(row["result"])
            if isinstance(result, SynsightError):
                raise result
            yield result
    except (
        ray.exceptions.WorkerCrashedError,
        ray.exceptions.RayActorError,
        ray.exceptions.OutOfMemoryError,
    ) as error:
        raise SynsightError(
            "One block of images killed its Ray worker at every try; give the workers more memory, or"
            " run again with --engine local. What was finished is cached."
        ) from error


class _Worker:
    def __init__(self, work: Callable[[Any], Any]) -> None:
        self._work = work

    def __call__(self, task: dict[str, bytes]) -> dict[str, bytes]:
        try:
            result = self._work(pickle.loads(task["items"]))
        except SynsightError as error:  # Ray would wrap it in a traceback
            result = error
        return {"result": _import_ray().cloudpickle.dumps(result)}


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
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)  # It logs each error that it also raises.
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
