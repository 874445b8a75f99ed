"""How many re-saved and resized copies are found, and how many different images are joined.

Usage: python benchmarks/copies.py FOLDER...

As a suite of run.py, it times the search among 100,000 images whose fingerprints are made.
"""

import io
import json
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from measure import row, sized, timed
from PIL import Image

from synsight.extract.fingerprints import THUMBNAIL_SIDE, fingerprint, quantisation_step
from synsight.extract.images import ImageFile, fingerprints, inspect, upright
from synsight.ml.copies import FINGERPRINT, copy_groups
from synsight.sources.images import find_photos

ORIGINALS = 60  # of each folder, that are copied in every way
# The suffix, quality, short side and resampling filter of each kind of copy.
COPIES = {
    "JPEG 90": ("jpg", 90, None, None),
    "JPEG 30": ("jpg", 30, None, None),
    "WebP 30": ("webp", 30, None, None),
    "PNG": ("png", None, None, None),
    "300 px": ("jpg", 75, 300, Image.Resampling.BICUBIC),
    "64 px": ("jpg", 75, 64, Image.Resampling.LANCZOS),
    "64 px, JPEG 30": ("jpg", 30, 64, Image.Resampling.BILINEAR),
    "100 px, nearest": ("png", None, 100, Image.Resampling.NEAREST),
}
MANY = 100_000
SEARCH = """
import sys, numpy
from synsight.ml.copies import copy_groups
print(copy_groups(numpy.load(sys.argv[1])).tolist())
"""


def rows(data: Path) -> Iterator[dict[str, Any]]:
    """Random crops stand in for different images. In the second row, every image is like all the others."""
    count, generator = sized(MANY), np.random.default_rng(0)
    paths, planted = sorted(find_photos(data / "imagenet/images")), max(1, count // 100)
    records, copies = [], []
    for path, numbers in zip(paths, np.array_split(np.arange(count - planted), len(paths)), strict=True):
        image = upright(path) if len(numbers) else None
        for number in numbers:
            assert image
            left, top = generator.random(2) * image.size / 2
            box = (left, top, left + image.width / 2, top + image.height / 2)
            crop = image.resize((THUMBNAIL_SIDE,) * 2, Image.Resampling.BILINEAR, box)
            records.append(fingerprint(crop, crop.size, 0))
            if number % 99 == 0:
                crop.save(content := io.BytesIO(), "JPEG")
                copy = Image.open(content)
                copies.append((number, fingerprint(copy, copy.size, quantisation_step(copy))))
    different = np.frombuffer(b"".join([*records, *(record for _, record in copies)]), FINGERPRINT)
    alike = different[[0] * count]
    alike["luma"] = alike["luma"].clip(max=254) + generator.integers(0, 2, alike["luma"].shape, np.uint8)
    with tempfile.TemporaryDirectory() as folder:
        for kind, searched in (("images", different), ("images that are all alike", alike)):
            np.save(file := Path(folder, "fingerprints.npy"), searched)
            timing = timed(sys.executable, "-c", SEARCH, file)
            firsts = np.array(json.loads(timing.output))
            found = (firsts[len(records) :] == firsts[[number for number, _ in copies]]).sum()
            note = f"{found:,} of {len(copies):,} JPEG copies found" if searched is different else ""
            yield row(f"Near-copies among {len(firsts):,} {kind}", timing, target="under 60 s", note=note)


def read(paths: list[Path], home: Path) -> tuple[list[ImageFile], np.ndarray]:
    sources = list(
        {each.sha256: each for each in inspect(paths, home) if isinstance(each, ImageFile)}.values()
    )
    return sources, fingerprints(sources, home)


def measure(folder: Path, home: Path) -> None:
    sources, originals = read(list(find_photos(folder)), home)
    firsts = copy_groups(originals)
    joined = np.flatnonzero(firsts != np.arange(len(firsts)))
    print(f"{folder}: {len(joined)} of {len(sources)} files joined to another")
    for at in joined[:10]:
        print(f"  {sources[at].path} = {sources[firsts[at]].path}")
    chosen = random.Random(0).sample(range(len(sources)), min(ORIGINALS, len(sources)))
    for kind, (suffix, quality, side, resampling) in COPIES.items():
        copies = []
        for at in chosen:
            image = upright(sources[at].path)
            if side:
                image = image.resize(
                    [round(each * side / min(image.size)) for each in image.size], resampling
                )
            image.save(home / f"copy.{suffix}", quality=quality)
            copies.append(read([home / f"copy.{suffix}"], home)[1])
        found = copy_groups(np.concatenate([originals, *copies]))
        print(f"  {kind}: {(found[len(sources) :] == found[chosen]).sum()} of {len(chosen)} found")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for argument in sys.argv[1:]:
            measure(Path(argument), Path(scratch))
