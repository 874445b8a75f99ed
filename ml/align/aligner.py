"""What every aligner is: a module that reads `Data`, learns from seed pairs, and returns vectors."""

from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch_geometric.data import Data

from ...core.progress import progress
from ...errors import SynsightError


class Vectors(NamedTuple):
    """One space. A feature or a concept whose row is all zeros has no place in it."""

    outputs: Tensor  # [outputs, D], in the order of `data.strengths`
    features: Tensor  # [features, D]
    concepts: Tensor  # [len(data.concepts), D]


class Aligner(nn.Module):
    """Write `forward`, and anything else that should differ. docs/alignment.md lists what `data` holds.

    Each run trains a fresh copy of the module, so what it learns from one set of seeds reaches no other.
    """

    recipe = "own"
    similarity: Literal["cosine", "euclidean"] = "cosine"
    folds = 1  # tenths of the outputs that are held out in turn, to measure it
    copies = False  # whether its stored run reads `data.copied`, as the paper's does
    names_features = False  # whether a feature is simply named after its nearest concept
    epochs, rate, temperature = 100, 0.01, 0.1  # of `fit`

    def prepare(self, data: Data) -> Data:
        """Work that all runs share. `data` has no seeds yet, and may be given more `concepts`."""
        return data

    def forward(self, data: Data) -> tuple[Tensor, Tensor, Tensor]:
        """The fields of `Vectors`."""
        raise SynsightError(f"{type(self).__name__} has no `forward`; write one that takes `data`.")

    def fit(self, data: Data) -> None:
        """Adam on a contrastive loss: among the seeds' concepts, each seed output should pick its own."""
        with torch.no_grad():
            self.vectors(data)  # gives lazy layers their shapes
        if not (parameters := [each for each in self.parameters() if each.requires_grad]):
            return
        optimiser = torch.optim.Adam(parameters, self.rate)
        rows, nodes = data.seeds
        places, truth = torch.searchsorted(data.concepts, nodes).unique(return_inverse=True)
        for _ in progress(type(self).__name__, range(self.epochs)):
            vectors = self.vectors(data)
            nearness = self.nearness(vectors.outputs[rows], vectors.concepts[places])
            optimiser.zero_grad()
            nn.functional.cross_entropy(nearness / self.temperature, truth).backward()
            optimiser.step()

    def rivals(self, data: Data) -> Vectors:
        """The vectors that are measured: if possible, with no seed's concept placed by its own pair."""
        return self.vectors(data)

    def settings(self) -> dict[str, Any]:
        """What the result should say of a fitted aligner."""
        return {}

    def nearness(self, first: Tensor, second: Tensor) -> Tensor:
        """[len(first), len(second)], higher for nearer."""
        if self.similarity == "cosine":
            return nn.functional.normalize(first) @ nn.functional.normalize(second).T
        return -torch.cdist(first, second, compute_mode="donot_use_mm_for_euclid_dist").square()

    def vectors(self, data: Data) -> Vectors:
        """`forward`, checked."""
        found, rows = self(data), [*data.strengths.shape, len(data.concepts)]
        tensors = isinstance(found, tuple | list) and all(isinstance(each, Tensor) for each in found)
        width = found[0].shape[-1:] if tensors and found else ()
        if not any(width) or [tuple(each.shape) for each in found] != [(count, *width) for count in rows]:
            raise SynsightError(
                f"{type(self).__name__} must return three matrices of one width: for {rows[0]:,} outputs, "
                f"{rows[1]:,} features and the {rows[2]:,} nodes of `data.concepts`."
            )
        if not all(each.isfinite().all() for each in found):
            raise SynsightError(f"{type(self).__name__} returned NaN or infinity; try a lower `rate`.")
        return Vectors(*found)


class Wrapped(Aligner):
    """Any module whose `forward` is an aligner's."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, data: Data) -> tuple[Tensor, Tensor, Tensor]:
        return self.module(data)
