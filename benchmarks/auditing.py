"""From a checkpoint and Waterbirds' files to the audit's findings, beside only embedding those images.

The checkpoint is a new head on `resnet50.tv_in1k`. The networks are downloaded and converted beforehand, and
the activation cache is empty. The alternative runs ResNet-50 in timm and SigLIP 2 in transformers, in the
same precision. It is timed on a few images, and its time for each is then scaled to all of them.
"""

import csv
import json
import shutil
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from measure import in_turn, new_home, row, some_images, synsight, timed

BACKBONE, SIGLIP = "resnet50.tv_in1k", "google/siglip2-base-patch16-224"
FITTED, EMBEDDED = 600, 96  # images that the head learns from, and that the alternative is timed on


def rows(data: Path) -> Iterator[dict[str, Any]]:
    from synsight.extract.segments import precision

    table, settings = data / "waterbirds/labels.csv", {"SYNSIGHT_PRECISION": precision()}
    with new_home() as home:
        synsight(home, "ingest", "wordnet", "--from", data / "nltk_data")
        synsight(home, "ingest", "images", some_images(data, home / "one", 1), "--name", "one")
        synsight(home, "annotate", "one", "--quick")
        timed(sys.executable, __file__, "fit", table, home, home=home, **settings)
        shutil.rmtree(home / "activations")
        (home / "photos.sqlite").unlink()
        model = ("ingest", "model", home / "birds.safetensors", "--architecture", BACKBONE, "--name", "birds")
        audit = ("audit", "birds", "--dataset", "waterbirds", "--json")
        steps = [
            synsight(home, "ingest", "images", table, "--name", "waterbirds"),
            synsight(home, *model, "--classes", home / "classes.txt", **settings),
            synsight(home, *audit, **settings),
        ]
        again, concept = (synsight(home, *audit, *more, **settings) for more in ((), ("--concept", "water")))
        # The audit read a sample, and a repair needs the features of all images.
        rest = synsight(home, "explain", "--model", "birds", "--dataset", "waterbirds", **settings)
        repair = synsight(
            home, "repair", "birds", "--dataset", "waterbirds", "--name", "new", "--json", **settings
        )

    theirs = timed(sys.executable, __file__, "embed", table, precision())
    count, working = len(read_table(table)), float(theirs.output.split()[-1])
    theirs = replace(theirs, seconds=theirs.seconds + working * (count / EMBEDDED - 1))
    found = [
        f"{each['concept']} for {each['class']}" for each in json.loads(steps[-1].output) if each["shortcut"]
    ]
    note = f"{precision()}; the audit alone {steps[-1].seconds:.0f} s; found {', '.join(found) or 'nothing'}"
    yield row(f"ingest and audit {count:,} images", in_turn(steps), theirs, "4x, 300 s", note)
    yield row("the same audit again", again, None, "10 s")
    yield row("audit --concept water", concept, None, "10 s")
    yield row("explain --dataset, which runs the network on the other images", rest)
    yield row("repair, after that", repair, None, "60 s", json.loads(repair.output)["verdict"])


def read_table(table: Path) -> list[dict[str, str]]:
    with table.open() as file:
        return list(csv.DictReader(file))


def fit_head(table: Path, home: Path, backbone: str) -> None:
    """Write birds.safetensors and classes.txt into the home."""
    from planted import backbone_features, save_head
    from sklearn.linear_model import LogisticRegression

    from synsight.graph.workspace import Workspace

    train = [each for each in read_table(table) if each["split"] == "train"]
    train = train[:: len(train) // FITTED]
    with Workspace(home) as space:
        features = backbone_features(space, [table.parent / each["image"] for each in train], backbone)
    head = LogisticRegression(max_iter=1000).fit(features, [each["class"] for each in train])
    save_head(head, home / "birds.safetensors", backbone)
    (home / "classes.txt").write_text("\n".join(head.classes_))


def _embed(table: Path, precision: str) -> None:
    """What a user would write with timm and transformers alone. Prints the seconds after the first batch."""
    import timm
    import torch
    import transformers
    from PIL import Image

    dtype = getattr(torch, precision)
    resnet = timm.create_model(BACKBONE, pretrained=True, num_classes=0).eval().to(dtype)
    siglip = transformers.SiglipVisionModel.from_pretrained(SIGLIP, use_kernels=False, dtype=dtype).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(resnet))
    processor = transformers.SiglipImageProcessor()  # Its defaults are this model's.

    def collate(names: list[str]) -> tuple[torch.Tensor, torch.Tensor]:
        images = [Image.open(table.parent / name).convert("RGB") for name in names]
        return torch.stack(list(map(transform, images))), processor(images, return_tensors="pt").pixel_values

    names, times = [each["image"] for each in read_table(table)[: 16 + EMBEDDED]], []
    with torch.inference_mode():
        for one, other in torch.utils.data.DataLoader(names, 16, num_workers=1, collate_fn=collate):
            resnet(one.to(dtype))
            siglip(pixel_values=other.to(dtype))
            times.append(time.perf_counter())
    print(times[-1] - times[0])


if __name__ == "__main__":
    if sys.argv[1] == "fit":
        fit_head(Path(sys.argv[2]), Path(sys.argv[3]), BACKBONE)
    else:
        _embed(Path(sys.argv[2]), sys.argv[3])
