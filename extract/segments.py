"""Images to segments: DINOv2 finds them, and the student, with or without SigLIP 2, embeds them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ..core.device import choose_device, device_setting
from ..core.progress import warn
from ..core.threads import batched, cores, groups, in_threads
from ..ml.regions.segments import Segments, unit, with_plain_areas
from ..ml.regions.student import BACKBONE, shipped_student
from .cache import open_cache
from .cluster import on_ray
from .images import ImageFile
from .load import backbone
from .records import Computed, Job, decoded, records_of
from .runtime import FEW, Runtime, chosen_precision, graph_file, start
from .toolkit import instructions

Tokens = tuple[str, np.ndarray, np.ndarray, np.ndarray]  # SHA-256, pixels, the class token, and patches
_Block = tuple[dict[str, Segments], Computed]  # by SHA-256, with DINOv2's own records
_BATCH = 32  # images that are stored at once
_MOST_IMAGES = 512  # in one task on Ray
# The seconds of one core for an image: with the student alone, and with SigLIP too.
_SECONDS = {"bfloat16": (0.055, 0.15), "float32": (0.09, 0.3)}
_GPU_SECONDS = 0.02  # Decoding and clustering still run on the cores.


def precision() -> str:
    """bfloat16 where the processor has it, as the cache keeps only eight bits of each number anyway.

    SYNSIGHT_PRECISION=float32 rules that out.
    """
    wanted = chosen_precision(os.environ.get("SYNSIGHT_PRECISION") or "bfloat16")
    return wanted if choose_device() == "cpu" and wanted in instructions() else "float32"


def seconds_for(images: int, teacher: bool) -> float:
    """A rough estimate."""
    return images * (_SECONDS[precision()][teacher] if choose_device() == "cpu" else _GPU_SECONDS) / cores()


def time_for(images: int, teacher: bool) -> str:
    """That estimate, in words."""
    minutes = seconds_for(images, teacher) / 60
    return "under a minute" if minutes < 1 else f"about {minutes:,.0f} min"


def compute_segments(files: Sequence[ImageFile], home: Path, teacher: bool) -> Iterator[dict[str, Segments]]:
    """Batches by SHA-256, in order. An image that cannot be read is named and left out."""
    job = _job(home)
    return _kept(job, files, _blocks(job, teacher, files, few=len(files) <= FEW))


def segments_on_ray(files: Sequence[ImageFile], home: Path, teacher: bool) -> Iterator[dict[str, Segments]]:
    job = _job(home.absolute())
    graph_file(job.network, job.home, False)  # Each model is converted once, not by every worker at once.
    if teacher:
        from .siglip import prepare

        prepare("image", "cpu")
    absolute = [replace(file, path=file.path.absolute()) for file in files]
    return _kept(job, files, on_ray(partial(_task, job, teacher), absolute, _MOST_IMAGES, job.device))


def read_tokens(files: Sequence[ImageFile], home: Path) -> Iterator[Tokens]:
    """What the student reads of each readable image."""
    job = _job(home)
    runtime = start(job.network, home, job.precision, False, False, job.device)
    work = partial(_tokens, job, runtime)
    for tokens, _ in in_threads(work, groups(files, runtime.batch), runtime.threads, ahead=2):
        yield from tokens


def _job(home: Path) -> Job:
    return Job(backbone(BACKBONE), home, precision(), False, device_setting())


def _kept(job: Job, files: Sequence[ImageFile], blocks: Iterable[_Block]) -> Iterator[dict[str, Segments]]:
    """The segments. DINOv2's pooled features are cached too, for a model that is built on them."""
    paths = {file.sha256: file.path for file in files}
    with open_cache(job.network, job.home, job.precision, False) as cache:
        for segments, computed in blocks:
            cache.put(computed.records.items())
            for key, fault in computed.faults.items():
                warn(f"Skipped {paths[key]}: {fault}.")
            yield segments


def _task(job: Job, teacher: bool, files: Sequence[ImageFile]) -> _Block:
    return _joined(_blocks(job, teacher, files, few=False))


def _blocks(job: Job, teacher: bool, files: Sequence[ImageFile], few: bool) -> Iterator[_Block]:
    """Each thread takes a few images through every step, so all steps use all cores."""
    runtime = start(job.network, job.home, job.precision, False, few, job.device)
    work, threads = partial(_segment, job, runtime, teacher), cores() if teacher else runtime.threads
    with threadpool_limits(1, "blas"):  # Its idle threads would spin on the cores that the network needs.
        done = in_threads(work, groups(files, runtime.batch), threads, ahead=4)
        yield from map(_joined, batched(done, max(1, _BATCH // runtime.batch)))


def _joined(blocks: Iterable[_Block]) -> _Block:
    segments, computed = {}, Computed()
    for found, part in blocks:
        segments |= found
        computed.add(part)
    return segments, computed


def _segment(job: Job, runtime: Runtime, teacher: bool, files: Sequence[ImageFile]) -> _Block:
    tokens, computed = _tokens(job, runtime, files)
    if not tokens:
        return {}, computed
    keys, crops, summaries, patches = zip(*tokens, strict=True)
    found, masks = zip(*map(shipped_student().segment, summaries, patches, crops), strict=True)
    if teacher:
        from .siglip import embed_parts

        seen = embed_parts(np.stack(crops), masks, choose_device(job.device), job.precision)
        # The student is steadier on common things, and SigLIP knows rare ones. Their mean has both.
        found = [
            replace(own, embeddings=unit(own.embeddings + vectors[:-1]), whole=vectors[-1])
            for own, vectors in zip(found, seen, strict=True)
        ]
    return dict(zip(keys, map(with_plain_areas, found, crops), strict=True)), computed


def _tokens(job: Job, runtime: Runtime, files: Sequence[ImageFile]) -> tuple[list[Tokens], Computed]:
    crops, faults = decoded(job, files)
    if not crops:
        return [], Computed({}, faults)
    pixels = np.stack([crop for crop, _ in crops.values()])
    features, maps = arrays = runtime.run(pixels)
    patches = np.ascontiguousarray(maps.transpose(0, 2, 3, 1))
    tokens = zip(crops, pixels, features[:, : maps.shape[1]], patches, strict=True)
    return list(tokens), Computed(records_of(job, crops, arrays), faults)
