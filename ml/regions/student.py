"""A small network that predicts SigLIP 2's embeddings from DINOv2's tokens, at a quarter of the cost."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import softmax

from ..vectors import unit
from .segments import Segments, cluster, refine

FILE = Path(__file__).with_name("student.npz")  # benchmarks/student.py writes it
BACKBONE = "vit_small_patch14_dinov2.lvd142m"


@dataclass(frozen=True)
class Student:
    """Four affine maps, each [inputs + 1, outputs] with its bias in the last row."""

    hidden: np.ndarray  # from a segment's mean token
    embedding: np.ndarray  # from that token and the hidden units
    marks: np.ndarray  # from that token, to logits for each mark and last for none
    whole: np.ndarray  # from the class token and the image's mean token
    mean: np.ndarray  # [D]: the mean embedding of the segments that it learnt from

    def embed(self, tokens: np.ndarray) -> np.ndarray:
        return unit(
            _affine(self.embedding, np.concatenate([tokens, _affine(self.hidden, tokens).clip(0)], 1))
        )

    def segment(
        self, token: np.ndarray, patches: np.ndarray, pixels: np.ndarray
    ) -> tuple[Segments, np.ndarray]:
        """An image's segments and their masks, from its class token and its patches [side, side, width]."""
        masks = cluster(patches)
        tokens = mean_tokens(patches, masks)
        segments = Segments(
            refine(patches, masks, pixels),
            self.embed(tokens),
            unit(_affine(self.whole, np.concatenate([token, patches.mean((0, 1))]))),
            softmax(_affine(self.marks, tokens), 1)[:, :-1],
        )
        return segments, masks


def mean_tokens(patches: np.ndarray, masks: np.ndarray) -> np.ndarray:
    return masks @ patches.reshape(-1, patches.shape[-1]) / masks.sum(1, keepdims=True)


@cache
def shipped_student() -> Student:
    with np.load(FILE) as arrays:
        return Student(**{name: array.astype(np.float32) for name, array in arrays.items()})


def _affine(weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    return inputs @ weights[:-1] + weights[-1]
