"""The usual size and ten times that: annotated images with 15 objects each, and probe images.

The inputs are drawn at random, and the probed network is tiny, so that Synsight's own work is what is timed.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from measure import Timing, new_home, scaled_row, synsight, timed
from PIL import Image

ANNOTATED, PROBED, OBJECTS, CLASSES = 20_000, 4_000, 15, 100
PICTURED = 2_000  # of the annotated images; as in an index, most are not on disk
THINGS = (
    "MATCH (s:Synset {category: 'noun.artifact'}) WHERE s.name =~ '[a-z]+' "
    "RETURN DISTINCT s.name AS name ORDER BY name LIMIT 3000"
)


def rows(data: Path) -> Iterator[dict[str, Any]]:
    small, large = (_run(data, factor) for factor in (1, 10))
    sizes = {"annotated": 10 * ANNOTATED, "edges": 10 * ANNOTATED * OBJECTS, "probed": 10 * PROBED}
    for job, tenth in small.items():
        yield scaled_row(job.format(**sizes), large[job], tenth)


def _run(data: Path, factor: int) -> dict[str, Timing]:
    with new_home() as home:
        synsight(home, "ingest", "wordnet", "--from", data / "nltk_data")
        things = [each["name"] for each in json.loads(synsight(home, "query", THINGS, "--json").output)]
        folder = _draw(home / "drawn", factor, things)
        table = ["ingest", "images", folder / "table.csv", "--name", "table"]
        train = [
            "train",
            "scenes",
            "--dataset",
            "table",
            "--name",
            "scenes",
            "--backbone",
            "resnet18.tv_in1k",
            "--no-propose",
        ]
        jobs = {
            "Ingest {annotated:,} annotated images, {edges:,} objects in them": table,
            "Compare them with the graph": [*table, "--force"],
            "Link their names": ["link", "table"],
            "Train a scene model on them": train,
            "Remove them": ["remove", "dataset", "table", "--yes"],
            "Ingest {probed:,} images": ["ingest", "images", folder / "images", "--name", "probe"],
            "Probe a network with them": None,
            "Name its features": ["train", "align", "--model", "probe", "--no-words"],
            "Explain them": ["explain", "--model", "probe", "--dataset", "probe"],
            "Audit the network": ["audit", "probe"],
            "Report on it": ["report", "probe", "--out", home / "report.html"],
            "Remove it": ["remove", "model", "probe", "--yes"],
        }
        return {
            job: synsight(home, *command)
            if command
            else timed(sys.executable, __file__, *things[:CLASSES], home=home)
            for job, command in jobs.items()
        }


def _draw(folder: Path, factor: int, things: list[str]) -> Path:
    random, paths = np.random.default_rng(factor), []
    for number in range(PROBED * factor):
        paths.append(f"images/{things[number % CLASSES]}/{number}.jpg")
        (folder / paths[-1]).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 256, (32, 32, 3), np.uint8)).save(folder / paths[-1])
    with (folder / "table.csv").open("w") as table:
        print("image,scene,objects", file=table)
        for number in range(ANNOTATED * factor):
            path = paths[number] if number < PICTURED * factor else f"absent/x{number}.jpg"
            objects = "|".join(things[at] for at in random.choice(len(things), OBJECTS, replace=False))
            print(f"{path},scene{number % CLASSES},{objects}", file=table)
    return folder


def _probe(classes: list[str]) -> None:
    from torch import nn

    from synsight.extract.network import Preprocessing
    from synsight.graph.workspace import Workspace
    from synsight.tasks.features.ingest import ingest_model

    network = nn.Sequential(
        nn.Conv2d(3, 256, 8, 8), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(256, CLASSES)
    )
    with Workspace() as space:
        ingest_model(
            space, network, "probe", probe="probe", classes=classes, preprocessing=Preprocessing(32, 32)
        )


if __name__ == "__main__":
    _probe(sys.argv[1:])
