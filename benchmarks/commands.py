"""Whole commands in new processes, with the server up: explaining beside a timm script, then the rest."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import in_turn, median, new_home, row, synsight, timed

NETWORK, RUNS = "resnet18.tv_in1k", 5
MANY = {  # a model's name, its network, and how many images it is given
    "resnet18": (NETWORK, 1000),
    "resnet50": ("resnet50.a1_in1k", 400),
    "vgg16": ("vgg16.tv_in1k", 200),
    "places": ("vit_small_patch14_dinov2.lvd142m", 300),
}


def rows(data: Path) -> Iterator[dict[str, Any]]:
    from extraction import copy_images  # not above, where the timm script would pay for the import

    photos = sorted(path for path in (data / "imagenet/images").rglob("*") if path.is_file())
    with new_home() as home:
        yield row("demo, from an empty graph", synsight(home, "demo"), target="under 600 s")
        yield row("demo, again", synsight(home, "demo"))

        script = [sys.executable, __file__]
        for model, (network, count) in MANY.items():
            if model not in ("resnet18", "places"):  # the demo has made these
                synsight(home, "ingest", "model", network, "--name", model)
                synsight(home, "explain", photos[0], "--model", model)  # converts the network, once for all
            (folder := home / model).mkdir()
            for photo in photos[RUNS :: len(photos) // count - 1][:count]:
                shutil.copy(photo, folder / f"{photo.parent.name}-{photo.name}")
            (copies := home / f"{model}-copies").mkdir()
            copy_images(data, copies, count // 2)
            for name, size, files in (
                (model, "small", folder),
                (f"{model}-large", "full-size", copies / "full-size"),
            ):
                steps = [
                    synsight(home, "ingest", "images", files, "--name", name),
                    synsight(home, "explain", "--model", model, "--dataset", name),
                ]
                job = f"Ingest and explain {len(list(files.iterdir())):,} new {size} images, {network}"
                yield row(job, in_turn(steps), timed(*script, network, files), 2, "timm classifies them")

        why = ["query", "why", "-p", "image=china.jpg", "-p", "model=places"]
        for job, command, target in (("--help", ["--help"], 0.3), ("A named query", why, 0.8)):
            timing = median([synsight(home, *command) for _ in range(RUNS)])
            yield row(job, timing, target=f"under {target} s", note=f"median of {RUNS}")

        for job, command in _others(data, home, photos).items():
            yield row(job, synsight(home, *command))


def _others(data: Path, home: Path, photos: list[Path]) -> dict[str, list[Any]]:
    small = ["--backbone", NETWORK]
    return {
        "explain the 1,000 again": ["explain", "--model", "resnet18", "--dataset", "resnet18"],
        "explain one new image, scene model": ["explain", photos[-1], "--model", "places"],
        "teach, 5 images": ["teach", "zoo", *photos[10:15], "--model", "places"],
        "ingest images, 3,502 with objects": ["ingest", "images", data / "miniplaces", "--name", "mini"],
        "link, 269 names": ["link", "mini"],
        "train scenes, ResNet-18, cold cache": [
            "train",
            "scenes",
            "--dataset",
            "mini",
            "--name",
            "mini",
            *small,
        ],
        "evaluate it": ["evaluate", "mini"],
        "explain its 3,502 images": ["explain", "--model", "mini", "--dataset", "mini"],
        "audit it": ["audit", "mini"],
        "report on it": ["report", "mini", "--out", home / "report.html"],
        "ingest model, 1,000 cached probe images": [
            "ingest",
            "model",
            NETWORK,
            "--name",
            "probed",
            "--probe",
            "resnet18",
        ],
        "remove model, 3,502 predictions": ["remove", "model", "mini", "--yes"],
        "remove dataset, 3,502 images": ["remove", "dataset", "mini", "--yes"],
        "db backup": ["db", "backup", home / "backup.zip"],
    }


def _classify(network: str, place: Path) -> None:
    """What a user would write with timm alone."""
    import timm
    import torch
    from PIL import Image

    size = {"img_size": 224} if "dinov2" in network else {}  # as Synsight runs it; its own size is 518
    model = timm.create_model(network, pretrained=True, **size).eval()
    settings = timm.data.resolve_model_data_config(model, {"input_size": (3, 224, 224)})
    transform = timm.data.create_transform(**settings)
    if place.is_dir():
        batches = torch.utils.data.DataLoader(
            timm.data.ImageDataset(str(place), transform=transform), 32, num_workers=1
        )
    else:
        batches = [(transform(Image.open(place).convert("RGB"))[None], None)]
    with torch.inference_mode():
        print(torch.cat([model(pixels).argmax(1) for pixels, _ in batches]).tolist())


if __name__ == "__main__":
    _classify(sys.argv[1], Path(sys.argv[2]))
