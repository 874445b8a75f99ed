"""Measure whether a region's contribution says how far the logit falls when that region is masked.

python benchmarks/faithfulness.py DATA [--part val] [--network NAME=IMAGES]

Settings were chosen on the parts `fit` and `val`, and the docs report `test`. An image counts if the network
sees at least two named regions. Synsight itself masks regions in grey, so the mean colour is no fair judge of
it; blur and inpainting are. The row `heat map` is the exact split before masking corrects it, which takes one
pass. Intervals are 95%, from resampling images.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import torch
from PIL import Image
from reasons import files_of
from scipy.ndimage import gaussian_filter

from synsight.extract import load
from synsight.extract.attribution import Question, splits
from synsight.extract.images import ImageFile, inspect
from synsight.extract.network import Network
from synsight.extract.pixels import pixels
from synsight.extract.regions import open_regions
from synsight.extract.runtime import chosen_precision, start
from synsight.extract.tap import as_map, hooked, normalise
from synsight.ml.attribution import LEAST_SEEN, cropped, totals

DATASETS = ("imagenet", "ade20k", "coco")
NETWORKS = ("resnet18.tv_in1k=450", "vgg16.tv_in1k=45", "vit_small_patch16_224.augreg_in21k_ft_in1k=120")
MASKS = ("mean colour", "blur", "inpainting")
METHODS = ("Synsight", "heat map", "Grad-CAM", "area")


@dataclass(frozen=True)
class Trial:
    """One image. Each array has a value for each of its regions."""

    scores: dict[str, np.ndarray]  # by method
    falls: dict[str, np.ndarray]  # by kind of mask
    named: float  # the sum of the contributions
    logit: float
    estimated: bool


def blurred(values: np.ndarray, sigma: float) -> np.ndarray:
    """Of [height, width, channels], at a quarter of the size, which is quicker and looks the same."""
    small = gaussian_filter(values[2::4, 2::4].astype(np.float32), (sigma / 4, sigma / 4, 0))
    size = values.shape[1], values.shape[0]
    return np.dstack([Image.fromarray(each).resize(size, Image.Resampling.BILINEAR) for each in small.T.mT])


def masked(crop: np.ndarray, region: np.ndarray, mean: Sequence[float]) -> Iterator[np.ndarray]:
    """The image under each of `MASKS`. Inpainting lets the colours around the region flow into it."""
    outside = ~region[..., None]
    around = crop[~region].mean(0) if outside.any() else 128
    flowed = (blurred(crop * outside, 16) + 0.01 * around) / (blurred(outside, 16) + 0.01)
    for fill in (255 * np.array(mean), blurred(crop, 10), flowed):
        yield np.where(outside, crop, fill.round()).astype(np.uint8)


def grad_cam(model: torch.nn.Module, network: Network, crop: np.ndarray, answer: int) -> np.ndarray:
    """On the last map; for a ViT, whose last patch tokens reach no logit, on the last attention's input."""
    layer = f"blocks.{len(model.blocks) - 1}.norm1" if hasattr(model, "blocks") else network.layers[-1].module
    seen = []

    def keep(name: str, module: torch.nn.Module, inputs: tuple, output: torch.Tensor) -> torch.Tensor:
        seen.append(output.detach().requires_grad_())
        return seen[-1].clone()

    with hooked(model, [layer], keep):
        logit = model(normalise(torch.tensor(crop[None]), network.preprocessing))[0, answer]
    (gradient,) = torch.autograd.grad(logit, seen[-1])
    cells, slopes = (as_map(each.detach(), crop.shape[:2]) for each in (seen[-1], gradient))
    cam = (cells * slopes.mean((2, 3), keepdim=True)).sum(1, keepdim=True).relu()
    return torch.nn.functional.interpolate(cam, crop.shape[:2], mode="bilinear")[0, 0].numpy()


def trials(name: str, questions: Sequence[Question], home: Path) -> Iterator[Trial]:
    with TemporaryDirectory(dir=home) as folder:
        network = load.classifier(name, folder=Path(folder), home=home)
        model = load.module(network, home).requires_grad_(False)
        run = start(network, home, chosen_precision(None), False, True).run
        for question, split in zip(questions, splits(network, home, questions, few=True), strict=True):
            if not split or len(seen := np.flatnonzero(split.seen >= LEAST_SEEN)) < 2:
                continue
            (crop, box), answer = pixels(question.file, network.preprocessing), split.classes[0]
            regions = cropped(question.grid, box, crop.shape[:2]) == seen[:, None, None]
            images = chain([crop], *(masked(crop, each, network.preprocessing.mean) for each in regions))
            logit, *others = (float(run(image[None])[1][0, answer]) for image in images)
            falls = logit - np.reshape(others, (len(seen), len(MASKS))).T
            cam = grad_cam(model, network, crop, answer)
            heat = totals(split.heat, cropped(question.grid, box, split.heat.shape), len(split.seen))
            scores = split.parts[0, seen], heat[seen], (regions * cam).sum((1, 2)), split.seen[seen]
            yield Trial(
                dict(zip(METHODS, scores, strict=True)),
                dict(zip(MASKS, falls, strict=True)),
                float(scores[0].sum()),
                logit,
                split.estimated,
            )


def strongest(scores: Sequence[np.ndarray], falls: Sequence[np.ndarray]) -> float:
    return float(np.mean([a.argmax() == b.argmax() for a, b in zip(scores, falls, strict=True)]))


def correlation(scores: Sequence[np.ndarray], falls: Sequence[np.ndarray]) -> float:
    return float(np.corrcoef(np.concatenate(scores), np.concatenate(falls))[0, 1])


def with_interval(measure: Callable[..., float], found: Sequence[Trial], method: str, mask: str) -> str:
    def of(some: Sequence[Trial]) -> float:
        return measure([each.scores[method] for each in some], [each.falls[mask] for each in some])

    draws = np.random.default_rng(0).integers(len(found), size=(500, len(found))).tolist()
    low, high = np.quantile([of([found[at] for at in draw]) for draw in draws], [0.025, 0.975])
    return f"{of(found):.3f} ({low:.2f} to {high:.2f})"


def questions_about(paths: Sequence[Path], home: Path) -> list[Question]:
    """With the student's regions, which are those that `explain PHOTO` uses."""
    files = [file for file in inspect(paths, home) if isinstance(file, ImageFile)]
    with open_regions(home) as cache:
        cache.fill(files, teacher=False)
        return [
            Question(file, own.grid) for file, own in zip(files, cache.regions(files), strict=True) if own
        ]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--part", type=click.Choice(["fit", "val", "test"]), default="test")
@click.option("--network", "networks", multiple=True, default=NETWORKS)
def main(data: Path, part: str, networks: Sequence[str]) -> None:
    counts = {name: int(count) for name, count in (each.split("=") for each in networks)}
    own = [files for dataset in DATASETS if (files := files_of(data, dataset, part))]
    paths = list(islice(chain.from_iterable(zip(*own, strict=False)), max(counts.values())))
    with TemporaryDirectory() as folder:
        questions = questions_about(paths, home := Path(folder))
        for name, count in counts.items():
            found = list(trials(name, questions[:count], home))
            sizes = np.array([len(each.scores["area"]) for each in found])
            named = sum(each.named for each in found) / sum(each.logit for each in found)
            print(
                f"\n{name}, {'estimated' if found[0].estimated else 'exact'}: {len(found)} of "
                f"{len(questions[:count])} images, {sizes.sum()} regions with {named:.2f} of the logit. "
                f"A random region is the strongest in {np.mean(1 / sizes):.2f}."
            )
            for mask in MASKS:
                for method in (each for each in METHODS if each != "heat map" or not found[0].estimated):
                    figures = (with_interval(each, found, method, mask) for each in (strongest, correlation))
                    print(
                        "{:12} {:9} strongest {}  correlation {}".format(mask, method, *figures), flush=True
                    )


if __name__ == "__main__":
    main()
