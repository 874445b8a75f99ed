"""The usual size and ten times that: annotated images with 15 objects each, and probe images.

The inputs are drawn at random, and the network is tiny, so that Synsight's own work is what is timed.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from measure import new_home, row, synsight, timed
from PIL import Image

ANNOTATED, PROBED, OBJECTS = 20_000, 4_000, 15


def rows(data: Path) -> Iterator[dict[str, Any]]:
    with new_home() as home:
        times = {}
        for factor in (1, 10):
            folder, name = _draw(home / f"x{factor}", factor), f"x{factor}"
            times[factor] = {
                "Ingest {annotated:,} annotated images, {edges:,} objects in them": synsight(
                    home, "ingest", "images", folder / "table.csv", "--name", f"table-{name}"
                ),
                "Ingest {probed:,} photographs": synsight(
                    home, "ingest", "images", folder / "images", "--name", name
                ),
                "Probe a network with {probed:,} photographs": timed(
                    sys.executable, __file__, name, home=home
                ),
                "Explain {probed:,} photographs": synsight(
                    home, "explain", "--model", name, "--dataset", name
                ),
            }
    for job, large in times[10].items():
        small = times[1][job]
        note = f"a tenth of it: {small.seconds:.1f} s, {small.peak_mb:.0f} MB"
        sizes = {"annotated": 10 * ANNOTATED, "edges": 10 * ANNOTATED * OBJECTS, "probed": 10 * PROBED}
        yield row(job.format(**sizes), large, target="ten times a tenth's", note=note)


def _draw(folder: Path, factor: int) -> Path:
    random = np.random.default_rng(factor)
    (folder / "images").mkdir(parents=True)
    for number in range(PROBED * factor):
        Image.fromarray(random.integers(0, 256, (32, 32, 3), np.uint8)).save(
            folder / "images" / f"{number}.jpg"
        )
    with (folder / "table.csv").open("w") as table:
        print("image,scene,objects", file=table)
        for number in range(ANNOTATED * factor):  # as in an index, most are not on disk
            objects = "|".join(f"object{each}" for each in random.choice(3000, OBJECTS, replace=False))
            print(f"images/{number}.jpg,scene{number % 100},{objects}", file=table)
    return folder


def _probe(name: str) -> None:
    from torch import nn

    from synsight.extract.network import Preprocessing
    from synsight.tasks.features.ingest import ingest_model
    from synsight.tasks.workspace import Workspace

    network = nn.Sequential(
        nn.Conv2d(3, 256, 8, 8), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(256, 100)
    )
    with Workspace() as space:
        ingest_model(space, network, name, probe=name, preprocessing=Preprocessing(32, 32))


if __name__ == "__main__":
    _probe(sys.argv[1])
