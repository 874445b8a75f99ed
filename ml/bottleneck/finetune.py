"""The paper's training: a whole network, fine-tuned until validation stops improving (section 5.1)."""

import copy
import math
from collections.abc import Callable

import numpy as np
import torch
from torch import nn
from torchvision.transforms import v2

from ...core.device import choose_device, gpu_memory
from ...core.progress import progress

BATCH = 16
RATE = 1e-3
DECAY = 1e-5
# The paper gives neither of these.
PATIENCE = 5  # epochs without a better validation loss
JITTER = 0.2

Picture = Callable[[int], np.ndarray]  # an image's number to its pixels, [height, width, 3] uint8


@gpu_memory()
def finetune(
    network: nn.Module,
    picture: Picture,
    targets: np.ndarray,
    held_out: np.ndarray,
    *,
    side: int,
    seed: int,
    most_epochs: int,
    bfloat16: bool = False,
) -> list[float]:
    """Train in place, keep the best epoch, and return each epoch's validation loss.

    The network takes [batch, side, side, 3] uint8. `targets` is [images, concepts] bool (eq. 1) or
    [images] class numbers (eq. 2). The paper did not compute in `bfloat16`.
    """
    device = torch.device(choose_device())
    network.to(device, memory_format=torch.channels_last)  # type: ignore
    optimiser = torch.optim.Adam(network.parameters(), lr=RATE, weight_decay=DECAY, fused=True)
    criterion = nn.BCEWithLogitsLoss() if targets.ndim == 2 else nn.CrossEntropyLoss()
    answers = torch.as_tensor(targets, dtype=torch.float32 if targets.ndim == 2 else torch.int64)
    resize = v2.Resize((side, side))
    augment = v2.Compose([_crop, resize, v2.RandomHorizontalFlip(), v2.ColorJitter(JITTER, JITTER, JITTER)])

    def loss_of(rows: torch.Tensor, transform: Callable[[torch.Tensor], torch.Tensor]) -> torch.Tensor:
        pixels = [transform(torch.tensor(picture(row)).permute(2, 0, 1)) for row in rows.tolist()]
        batch = torch.stack(pixels).to(device).permute(0, 2, 3, 1).contiguous()
        with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
            logits = network(batch)
        return criterion(logits.float(), answers[rows].to(device))

    training, validation = (torch.as_tensor(np.flatnonzero(mask)) for mask in (~held_out, held_out))
    losses: list[float] = []
    best = network.state_dict()
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        while len(losses) < most_epochs and (not losses or len(losses) - np.argmin(losses) <= PATIENCE):
            network.train()
            # Even batches: a last one of a single image would upset batch normalisation.
            batches = training[torch.randperm(len(training))].tensor_split(math.ceil(len(training) / BATCH))
            for rows in progress(f"Epoch {len(losses) + 1}", batches, unit=" batches"):
                optimiser.zero_grad()
                loss_of(rows, augment).backward()
                optimiser.step()
            network.eval()
            with torch.no_grad():
                total = sum(loss_of(rows, resize).item() * len(rows) for rows in validation.split(BATCH))
            losses.append(total / len(validation))
            if losses[-1] == min(losses):
                best = copy.deepcopy(network.state_dict())
    network.load_state_dict(best)
    return losses


def _crop(pixels: torch.Tensor) -> torch.Tensor:
    """A random window with 80% of the area."""
    return v2.RandomCrop([max(1, round(side * 0.8**0.5)) for side in pixels.shape[1:]])(pixels)
