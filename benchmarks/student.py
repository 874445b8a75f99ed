"""Rewrite ml/regions/student.npz: fit DINOv2's tokens to SigLIP 2's embeddings, and to drawn marks.

python benchmarks/student.py DATA

It reads no label, and only the images that `reasons.part_of` sets aside for fitting. Run vocabulary.py first.
It takes about fifteen minutes of one core with bfloat16.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import torch
from drawn import MARKS as DRAWN
from drawn import SIDE, marked, surface, written
from PIL import Image
from reasons import files_of
from sklearn.linear_model import LogisticRegression, Ridge

from synsight.core.device import choose_device
from synsight.core.progress import progress
from synsight.extract.images import ImageFile, inspect
from synsight.extract.segments import precision, read_tokens
from synsight.extract.siglip import embed_parts
from synsight.ml.regions import student, vocabulary
from synsight.ml.regions.segments import MARKS, cluster, unit

HIDDEN, EPOCHS, BATCH, NOISE = 1024, 8, 512, 0.3
SCALE = 30  # brings the targets to about unit variance
FIT = {"imagenet": 1800, "ade20k": None, "miniplaces": 500, "coco": None, "eurosat": 40}  # images of each


@dataclass(frozen=True)
class Example:
    tokens: np.ndarray  # [S, width], of each segment
    areas: np.ndarray  # [S]
    summary: np.ndarray  # [2 * width]: the class token and the mean token
    targets: np.ndarray  # [S + 1, D]: SigLIP's embedding of each segment, and of the whole
    drawn: bool  # whether the image has a drawn mark, or is drawn altogether


def affine(weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    return np.concatenate([weights.T, bias[None]]).astype(np.float32)


def fit_embedding(examples: list[Example], words: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both layers, and the mean target. An error counts as far as words differ in its direction."""
    x = torch.tensor(np.concatenate([each.tokens for each in examples]))
    y = torch.tensor(np.concatenate([each.targets[:-1] for each in examples]))
    weights = torch.tensor(np.concatenate([np.sqrt(each.areas * len(each.areas)) for each in examples]))
    shift, scale, mean = x.mean(0), x.std(0), y.mean(0)
    x, y = (x - shift) / scale, (y - mean) * SCALE
    variances, axes = np.linalg.eigh(words.T @ words)
    metric = torch.tensor(axes * np.sqrt(variances / variances.mean() + 0.3))

    torch.manual_seed(0)
    hidden, output = torch.nn.Linear(x.shape[1], HIDDEN), torch.nn.Linear(x.shape[1] + HIDDEN, y.shape[1])
    optimiser = torch.optim.AdamW([*hidden.parameters(), *output.parameters()], weight_decay=0.1, fused=True)
    steps = len(x) // BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, steps * EPOCHS, pct_start=0.1)
    for _ in progress("Fitting", range(EPOCHS)):
        for rows in torch.randperm(len(x))[: steps * BATCH].view(steps, BATCH):
            noisy = x[rows] + NOISE * torch.randn_like(x[rows])
            with torch.autocast("cpu", torch.bfloat16):
                errors = (output(torch.cat([noisy, hidden(noisy).relu()], 1)) - y[rows]) @ metric
            optimiser.zero_grad()
            (errors.float().square().mean(1) * weights[rows]).mean().backward()
            optimiser.step()
            schedule.step()

    first, last = (
        affine(layer.weight.numpy(force=True), layer.bias.numpy(force=True)) for layer in (hidden, output)
    )
    for layer in (first, last):  # Fold the standardisation into the weights.
        layer[: len(scale)] /= scale.numpy()[:, None]
        layer[-1] -= shift.numpy() @ layer[: len(scale)]
    last /= SCALE
    last[-1] += mean.numpy()
    return first, last, mean.numpy()


def fit(examples: list[Example], marks: list[tuple[int, np.ndarray, np.ndarray]]) -> dict[str, np.ndarray]:
    """`marks` has each marked image's kind of mark, its segments' tokens, and how far each is covered."""
    words = vocabulary.shipped_vocabulary()
    hidden, embedding, mean = fit_embedding(examples, unit(words.vectors - words.mean_word))
    whole = Ridge(1000).fit([each.summary for each in examples], [each.targets[-1] for each in examples])

    tokens = np.concatenate([tokens for _, tokens, _ in marks])
    cover = np.concatenate([cover for *_, cover in marks])
    labels = np.where(
        cover > 0.3, np.concatenate([np.full(len(own), mark) for mark, _, own in marks]), len(MARKS)
    )
    clear = (cover > 0.3) | (cover < 0.02)
    plain = np.concatenate([each.tokens for each in examples if not each.drawn])
    labels = np.append(labels[clear], np.full(len(plain), len(MARKS)))
    detector = LogisticRegression(C=0.01, max_iter=300).fit(np.concatenate([tokens[clear], plain]), labels)
    return {
        "hidden": hidden,
        "embedding": embedding,
        "marks": affine(detector.coef_, detector.intercept_),
        "whole": affine(whole.coef_, whole.intercept_),
        "mean": mean,
    }


def save(arrays: dict[str, np.ndarray]) -> None:
    np.savez_compressed(student.FILE, **{name: array.astype(np.float16) for name, array in arrays.items()})


def read(paths: list[Path], home: Path) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
    """Each image's pixels, class token, patches and masks."""
    files = [file for file in inspect(paths, home) if isinstance(file, ImageFile)]
    for _, pixels, token, patches in progress("Reading images", read_tokens(files, home), len(files)):
        yield pixels, token, patches, cluster(patches)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--every", default=1, help="Use only every nth image, to try the command.")
def main(data: Path, every: int) -> None:
    random = np.random.default_rng(0)
    paths = [path for name, count in FIT.items() for path in files_of(data, name, "fit")[:count]][::every]
    chosen = [paths[at] for at in random.permutation(len(paths))[: 800 // every]]
    kinds = [(0, 1, 2, 0, 1, 2, 0, 3)[at % 8] for at in range(len(chosen) * 3 // 4)]
    drawn = [marked(Image.open(path), DRAWN[kind], random) for path, kind in zip(chosen, kinds, strict=False)]
    others = [
        marked(Image.open(path), DRAWN[at % 5], random)[0] for at, path in enumerate(chosen[len(kinds) :])
    ]
    others += [surface(random) for _ in range(30 // every)]
    examples, marks = [], []
    with TemporaryDirectory() as folder:
        home = Path(folder)
        for pixels, token, patches, masks in read([*paths, *written(others, home / "others")], home):
            (targets,) = embed_parts(pixels[None].copy(), [masks], choose_device(), precision())
            summary = np.concatenate([token, patches.mean((0, 1))])
            is_drawn = len(examples) >= len(paths)
            examples.append(
                Example(student.mean_tokens(patches, masks), masks.mean(1), summary, targets, is_drawn)
            )
        files = written([image for image, _ in drawn], home / "marked")
        for kind, (_, mask), (*_, patches, masks) in zip(kinds, drawn, read(files, home), strict=True):
            cover = mask.reshape(len(patches), SIDE // len(patches), len(patches), -1).mean((1, 3))
            marks.append((kind, student.mean_tokens(patches, masks), masks @ cover.ravel() / masks.sum(1)))
    save(fit(examples, marks))


if __name__ == "__main__":
    main()
