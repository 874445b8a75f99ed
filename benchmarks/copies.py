"""How many re-saved and resized copies are found, and how many different images are joined.

Usage: python benchmarks/copies.py FOLDER...
"""

import random
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from synsight.extract.images import ImageFile, fingerprints, inspect, upright
from synsight.ml.copies import copy_groups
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
