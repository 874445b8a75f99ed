"""Choosing between a GPU and the processor. torch is imported only where there may be a GPU."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from ..errors import SynsightError
from .progress import say

SETTINGS = ("auto", "cpu", "cuda")
# NVIDIA's driver on Linux, WSL and Windows, and AMD's on Linux.
DRIVERS = ("/dev/nvidiactl", "/usr/lib/wsl/lib/libcuda.so.1", "C:/Windows/System32/nvcuda.dll", "/dev/kfd")


def device_setting() -> str:
    setting = (os.environ.get("SYNSIGHT_DEVICE") or "auto").lower()
    if setting not in SETTINGS:
        raise SynsightError(f"SYNSIGHT_DEVICE cannot be {setting!r}; choose from {', '.join(SETTINGS)}.")
    return setting


def choose_device(setting: str | None = None) -> str:
    """`cuda` where torch can compute on a GPU, else `cpu`. The setting is SYNSIGHT_DEVICE's by default."""
    setting = setting or device_setting()
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if setting == "cpu" or (setting == "auto" and (hidden or not any(Path(d).exists() for d in DRIVERS))):
        return "cpu"
    return _try_gpu(required=setting == "cuda")


@contextmanager
def gpu_memory() -> Iterator[None]:
    """Turn running out of GPU memory into an error that says what to do."""
    import torch

    try:
        yield
    except RuntimeError as error:
        # CUDA's libraries report it in words of their own, and not as torch.OutOfMemoryError.
        words = ("CUDA error: out of memory", "_STATUS_ALLOC_FAILED")
        if not (isinstance(error, torch.OutOfMemoryError) or any(word in str(error) for word in words)):
            raise
        raise SynsightError(
            "The GPU ran out of memory; stop other programs that use it, or set SYNSIGHT_DEVICE=cpu,"
            " and run again."
        ) from error


@cache
def _try_gpu(required: bool) -> str:
    """Only running a kernel shows that torch was built for this GPU: `is_available` does not."""
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones(1, 1, 3, 3, device="cuda")
            (torch.conv2d(ones, ones) @ ones[..., :1, :]).sum().item()
    except (RuntimeError, AssertionError) as error:  # a build without CUDA asserts
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        if required:
            raise SynsightError(
                f"torch cannot use a GPU ({cause}); install a torch that suits the GPU and its driver,"
                " or unset SYNSIGHT_DEVICE."
            ) from error
        say(f"torch cannot use the GPU ({cause}), so the processor is used. SYNSIGHT_DEVICE=cpu skips this.")
        return "cpu"
    return "cuda"
