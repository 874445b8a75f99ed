"""Images to segments: DINOv2 finds them, and the student, with or without SigLIP 2, embeds them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..core.device import choose_device, device_setting
from ..core.progress import warn
from ..core.threads import batched, cores, groups, in_threads
from ..ml.regions.segments import Segments, unit, with_plain_areas
from ..ml.regions.student import BACKBONE, shipped_student
from .images import ImageFile, Unreadable
from .load import backbone
from .pixels import pixels
from .runtime import FEW, start
from .toolkit import import_openvino

Tokens = tuple[ImageFile, np.ndarray, np.ndarray, np.ndarray]  # with pixels, the class token, and patches
_BATCH = 16  # images that are stored at once, and that SigLIP reads at once
# The seconds of one core for an image: with the student alone, and with SigLIP too.
_SECONDS = {"bfloat16": (0.06, 0.2), "float32": (0.15, 0.55)}
_GPU_SECONDS = 0.02  # Decoding and clustering still run on the cores.


def precision() -> str:
    """bfloat16 where the processor has it. The cache keeps eight bits of each number anyway."""
    if choose_device() != "cpu":
        return "float32"
    abilities = import_openvino().Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    return "bfloat16" if "BF16" in abilities else "float32"


def seconds_for(images: int, teacher: bool) -> float:
    """A rough estimate."""
    return images * (_SECONDS[precision()][teacher] if choose_device() == "cpu" else _GPU_SECONDS) / cores()


def compute_segments(files: Sequence[ImageFile], home: Path, teacher: bool) -> Iterator[dict[str, Segments]]:
    """Batches by SHA-256, in order. An image that cannot be read is named and left out."""
    student = shipped_student()
    for batch in batched(read_tokens(files, home), _BATCH):
        found, masks = zip(
            *(student.segment(token, patches, crop) for _, crop, token, patches in batch), strict=True
        )
        if teacher:
            from .siglip import embed_parts

            seen = embed_parts(
                np.stack([crop for _, crop, _, _ in batch]), masks, choose_device(), precision()
            )
            # The student is steadier on common things, and SigLIP knows rare ones. Their mean has both.
            found = [
                replace(own, embeddings=unit(own.embeddings + vectors[:-1]), whole=vectors[-1])
                for own, vectors in zip(found, seen, strict=True)
            ]
        yield {
            file.sha256: with_plain_areas(own, crop)
            for (file, crop, *_), own in zip(batch, found, strict=True)
        }


def read_tokens(files: Sequence[ImageFile], home: Path) -> Iterator[Tokens]:
    network, few = backbone(BACKBONE), len(files) <= FEW
    runtime = start(network, home, precision(), False, few, device_setting())

    def read(group: Sequence[ImageFile]) -> list[Tokens]:
        crops = {}
        for file in group:
            try:
                crops[file] = pixels(file, network.preprocessing)[0]
            except Unreadable as error:
                warn(f"Skipped {file.path}: {error.reason}.")
        if not crops:
            return []
        features, maps = runtime.run(np.stack(list(crops.values())))
        return list(
            zip(crops, crops.values(), features[:, : maps.shape[1]], maps.transpose(0, 2, 3, 1), strict=True)
        )

    for tokens in in_threads(read, groups(files, runtime.batch), runtime.threads, ahead=2):
        yield from tokens
