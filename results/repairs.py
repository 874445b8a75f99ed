"""What a repair gives."""

from typing import Literal

from ..core.record import Record, Result, key, optional

# repaired: held-out images show a gain. unproven: they are too few to, and only swapped images do.
Verdict = Literal["repaired", "unproven", "no gain", "worse", "no shortcut"]


class HeadAccuracy(Record):
    """One head's accuracy on the held-out images."""

    worst_group: float | None  # None where no group has enough images
    overall: float
    training_mix: float  # with each group as frequent as it is in the training images
    swapped: float | None  # on those images with their context swapped against their class


class GroupChange(Record):
    group: str
    images: int
    before: float
    after: float
    after_interval: list[float]  # Wilson's, at 95%
    control: float


class Wanted(Record):
    """Counter-examples of which the data set has too few. One image can be of several kinds."""

    kind: str  # such as "wolf, without snow"
    have_to_fit: int  # by the text-image model's eye
    have_held_out: int
    need: int


class Removed(Record):
    class_: str = key("class")
    concept: str


class Repair(Result):
    verdict: Verdict
    summary: str
    model: str | None  # None if nothing was stored
    parent: str
    dataset: str
    file: str | None = optional(default=None)
    shortcuts: list[Removed]
    fitted_on: str | None = optional(default=None)
    on: str | None = optional(default=None)  # the held-out images
    images: int | None = optional(default=None)
    before: HeadAccuracy | None = optional(default=None)
    after: HeadAccuracy | None = optional(default=None)
    control: HeadAccuracy | None = optional(default=None)  # the same refit with balanced classes and no more
    groups: list[GroupChange] | None = optional(default=None)  # the parent's worst first
    collect: list[Wanted] | None = optional(default=None)
