"""Each command from a checkpoint to a repair, and the queries of their results, at two sizes of Waterbirds.

The checkpoint is a new head on `resnet18.tv_in1k`. Each size has a new home, so each command's cache holds
only what the commands before it left there.
"""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from auditing import fit_head, read_table
from measure import Timing, new_home, row, scaled_row, sized, synsight, timed

BACKBONE, IMAGES = "resnet18.tv_in1k", 3000
QUERIES = (
    "findings -p model=net",
    "finding-images -p model=net",
    "compare-findings -p model=net -p other=repaired",
    "slices -p model=net",
    "slice-images -p model=net -p class=waterbird",
    "repairs",
    "meanings -p model=net -p feature=3",
    "without -p model=net -p concept=water",
)


def rows(data: Path) -> Iterator[dict[str, Any]]:
    count = sized(IMAGES)
    table = data / "waterbirds/labels.csv"
    # A tenth of the images are too few to confirm a slice, so some queries would have no answer there.
    small, large = _run(table, count // 10, ()), _run(table, count, QUERIES)
    for job, whole in large.items():
        yield scaled_row(f"{job}, {count:,} images", whole, small[job]) if job in small else row(job, whole)


def _run(table: Path, count: int, queries: tuple[str, ...]) -> dict[str, Timing]:
    with new_home() as home:
        synsight(home, "ingest", "wordnet")
        timed(sys.executable, __file__, table, home, home=home)
        some, data = _some(table, count, home / "some.csv"), ("--dataset", "birds")
        checkpoint = home / "birds.safetensors", "--architecture", BACKBONE, "--classes", home / "classes.txt"
        jobs = {
            "ingest images": ("ingest", "images", some, "--name", "birds"),
            "ingest model --probe": ("ingest", "model", *checkpoint, "--name", "net", "--probe", "birds"),
            "evaluate, with slices": ("evaluate", "net", *data),
            "evaluate --by": ("evaluate", "net", *data, "--by", "place"),
            "audit": ("audit", "net", *data),
            "repair": ("repair", "net", *data, "--name", "repaired"),
            "audit --against": ("audit", "net", *data, "--against", "repaired"),
            "annotate": ("annotate", "birds"),
            "train align": ("train", "align", "--model", "net"),
            "explain --dataset, with regions": ("explain", "--model", "net", *data),
            "report": ("report", "net", "--out", home / "report.html"),
            "train scenes": ("train", "scenes", *data, "--name", "bottleneck"),
            "train scenes again": ("train", "scenes", *data, "--name", "bottleneck", "--without", "water"),
        }
        jobs |= {f"query {each.split()[0]}": ("query", *each.split()) for each in queries}
        return {job: synsight(home, *command) for job, command in jobs.items()}


def _some(table: Path, count: int, file: Path) -> Path:
    """A table of so many of the images, evenly spaced."""
    every = read_table(table)
    with file.open("w", newline="") as out:
        writer = csv.DictWriter(out, ["image", "class", "split", "place"], extrasaction="ignore")
        writer.writeheader()
        for each in (every[at * len(every) // count] for at in range(count)):
            writer.writerow(each | {"image": table.parent / each["image"]})
    return file


if __name__ == "__main__":
    fit_head(Path(sys.argv[1]), Path(sys.argv[2]), BACKBONE)
