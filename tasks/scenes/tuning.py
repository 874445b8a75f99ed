"""Fine-tune a backbone on a data set's images, as the paper does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import nn

from ...core.device import choose_device, gpu_memory
from ...core.files import file_digest
from ...core.progress import progress, say
from ...errors import SynsightError
from ...extract import load
from ...extract.images import ImageFile, decode
from ...extract.loading import weights
from ...extract.network import Network
from ...extract.pixels import pixels
from ...extract.tap import Tap
from ...extract.toolkit import import_openvino
from ...ml.bottleneck.finetune import BATCH, finetune
from ...ml.bottleneck.pipeline import Encoding
from ...ml.bottleneck.table import ImageTable


class Tuned(nn.Module):
    def __init__(self, backbone: Network, home: Path, outputs: int) -> None:
        super().__init__()
        self.network = replace(backbone, layers=backbone.layers[:1])  # what the architecture's own head reads
        self.tap = Tap(load.module(backbone, home), self.network).requires_grad_(True)
        self.head = nn.Linear(self.network.width, outputs)

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        return self.head(self.tap(pictures)[0])

    @gpu_memory()
    @torch.no_grad()
    def features(self, sources: Sequence[ImageFile]) -> np.ndarray:
        batches = [torch.zeros(0, self.network.width)]
        for start in progress("Reading images", range(0, len(sources), BATCH), unit=" batches"):
            batch = [
                pixels(source, self.network.preprocessing)[0] for source in sources[start : start + BATCH]
            ]
            batches.append(self.tap(torch.tensor(np.stack(batch), device=self.head.weight.device))[0].cpu())
        return torch.cat(batches).numpy()


@dataclass(frozen=True)
class Tuner:
    """Called with training images and their targets, it gives the features of all of `sources`."""

    backbone: Network
    sources: Sequence[ImageFile]
    home: Path
    seed: int
    most_epochs: int
    quick: bool = False  # bfloat16, where the hardware has it

    def __call__(self, photos: ImageTable, targets: np.ndarray) -> Encoding:
        held_out, side = photos.splits == "val", max(self.backbone.preprocessing.shape)
        if not held_out.any() or (~held_out).sum() < 2:
            raise SynsightError(
                "The paper's recipe needs annotated images in both the train and the val split; "
                "ingest more, or leave out --recipe."
            )
        with torch.random.fork_rng():
            torch.manual_seed(self.seed)
            model = Tuned(
                self.backbone, self.home, targets.shape[1] if targets.ndim == 2 else len(photos.scenes)
            )

        def picture(row: int) -> np.ndarray:
            return np.asarray(decode(self.sources[photos.photos[row]], at_least=side)[0])

        losses = finetune(
            model,
            picture,
            targets,
            held_out,
            side=side,
            seed=self.seed,
            most_epochs=self.most_epochs,
            bfloat16=self.quick and _has_bfloat16(),
        )
        say(f"Fine-tuned for {len(losses)} epochs, and kept epoch {np.argmin(losses) + 1}.")
        head = model.head.weight.detach().cpu().numpy().T, model.head.bias.detach().cpu().numpy()
        return Encoding(model.features(self.sources), head, model)


def _has_bfloat16() -> bool:
    if choose_device() == "cuda":
        return torch.cuda.is_bf16_supported()
    # torch has no public way to ask this of a processor.
    return "BF16" in import_openvino().Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def keep(model: Tuned, folder: Path, home: Path) -> Network:
    """Write a fine-tuned backbone into a model's folder, and describe it."""
    weights.write_state(model.tap.model, folder / load.WEIGHTS)
    digest = file_digest(folder / load.WEIGHTS)
    return replace(model.network, digest=digest, published=False, folder=folder.relative_to(home).as_posix())
