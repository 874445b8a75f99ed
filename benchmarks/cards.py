"""Regions and cards for annotated images, beside pytorch-grad-cam's heat maps. Both write PNG files."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import beside, new_home, row, sized, some_images, synsight, timed

IMAGES = 200
NETWORKS = ("resnet50.tv_in1k", "resnet18.tv_in1k")


def rows(data: Path) -> Iterator[dict[str, Any]]:
    count = sized(IMAGES)
    with new_home() as home:
        folder = some_images(data, home / "images", count)
        synsight(home, "ingest", "wordnet", "--from", data / "nltk_data")
        synsight(home, "ingest", "images", folder, "--name", "images")
        synsight(home, "annotate", "images", "--quick")
        annotated = shutil.copytree(home / "activations", home / "annotated")
        for network in NETWORKS:
            theirs = timed(sys.executable, __file__, network, folder, home / "heat maps")
            synsight(home, "ingest", "model", network, "--name", name := network.partition(".")[0])
            synsight(home, "explain", next(folder.iterdir()), "--model", name)  # converts the network
            for precision in ("float32", "bfloat16"):
                shutil.rmtree(home / "activations")
                shutil.copytree(annotated, home / "activations")
                command = [
                    "explain",
                    "--model",
                    name,
                    "--dataset",
                    "images",
                    "--cards",
                    home / name / precision,
                ]
                ours = synsight(home, *command, SYNSIGHT_PRECISION=precision)
                job = f"Regions and cards for {count:,} annotated images, {name}, {precision}"
                yield row(job, ours, theirs, 3, beside(ours, theirs))


def _grad_cam(network: str, folder: Path, out: Path) -> None:
    """As pytorch-grad-cam's own example does it, but in batches."""
    import timm
    import torch
    from PIL import Image
    from pytorch_grad_cam import GradCAM
    from pytorch_grad_cam.utils.image import show_cam_on_image

    model = timm.create_model(network, pretrained=True).eval()
    settings = timm.data.resolve_model_data_config(model)
    images = timm.data.ImageDataset(str(folder), transform=timm.data.create_transform(**settings))
    mean, std = (torch.tensor(settings[name]) for name in ("mean", "std"))
    names = iter(images.filenames())
    out.mkdir(exist_ok=True)
    with GradCAM(model, [model.layer4[-1]]) as cam:
        for pixels, _ in torch.utils.data.DataLoader(images, 8, num_workers=1):
            for image, heat in zip(pixels.permute(0, 2, 3, 1) * std + mean, cam(pixels, None), strict=True):
                shown = show_cam_on_image(image.clamp(0, 1).numpy(), heat, use_rgb=True)
                Image.fromarray(shown).save(out / f"{next(names)}.png")


if __name__ == "__main__":
    _grad_cam(sys.argv[1], *map(Path, sys.argv[2:]))
