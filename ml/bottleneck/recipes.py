"""The two settings of the scene pipeline."""

from dataclasses import dataclass
from typing import Literal

PAPER_IMAGES = 7131  # the training images that the paper's thresholds are counts of

Refinement = Literal["none", "penalty", "projection"]


@dataclass(frozen=True)
class Recipe:
    name: str
    backbone: str | None  # None: the default of `extract`
    finetune: bool  # else linear heads on frozen features
    threshold: int | None  # keep a concept that is in this many of 7,131 images. None: all that can be learnt
    calibration: Literal["none", "soft F1", "Platt"]
    refinement: Refinement
    sparse: bool  # a sparse scene layer that learns from annotations too, else plain logistic regression
    balance: float = 0.0  # 0 weighs a scene by its number of images, and 1 weighs all scenes equally


DEFAULT = Recipe("default", None, False, None, "Platt", "projection", True)
PAPER = Recipe("paper", "resnet18.tv_in1k", True, 400, "soft F1", "penalty", False)
RECIPES = {recipe.name: recipe for recipe in (DEFAULT, PAPER)}
