"""What a user says about a classifier, and how that changes the preprocessing that its source gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ...errors import SynsightError
from ..network import Preprocessing, Size, sides

SETTINGS = ("size", "resize", "mean", "std")


@dataclass(frozen=True)
class Request:
    """The options of `ingest_model` that bear on loading. None leaves the choice to Synsight."""

    architecture: str | None = None
    layers: Sequence[str] = ()
    preprocessing: Preprocessing | None = None
    size: Size | None = None
    resize: Size | None = None
    mean: float | Sequence[float] | None = None
    std: float | Sequence[float] | None = None
    task: str | None = None
    output: str | int | None = None
    activation: str | None = None
    weights: str | None = None
    ignore: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.preprocessing, Preprocessing | None):
            raise SynsightError("Synsight stores no transform; give size, resize, mean and std in its place.")

    @property
    def changes(self) -> dict[str, Any]:
        """The single settings of the preprocessing that were given."""
        values = {name: getattr(self, name) for name in SETTINGS}
        return {name: value for name, value in values.items() if value is not None and np.size(value)}


@dataclass(frozen=True)
class Inputs:
    """A model's preprocessing, and how well it is known."""

    settings: Preprocessing = field(default_factory=Preprocessing)
    guessed: tuple[str, ...] = SETTINGS
    origin: str = "ImageNet's usual settings"  # where those settings came from that the user did not give
    given_whole: bool = False  # whether the user passed a Preprocessing, which also states the channels

    def requested(self, request: Request) -> "Inputs":
        """With the user's changes. Settings that the model records are otherwise kept."""
        inputs = (
            Inputs(request.preprocessing.checked(), (), "your settings", True)
            if request.preprocessing
            else self
        )
        if "resize" in request.changes and "resize" in inputs.guessed:
            # Whoever chose a resize wrote a transform, and those mostly use ImageNet's filter, mean and std.
            known = {name: getattr(inputs.settings, name) for name in SETTINGS if name not in inputs.guessed}
            usual = replace(Preprocessing(), **known | {"size": inputs.settings.size})
            inputs = Inputs(usual, inputs.guessed)
        inputs = inputs.knowing(**request.changes)
        return replace(inputs, origin="your settings") if len(request.changes) == len(SETTINGS) else inputs

    def knowing(self, **known: Any) -> Self:
        """With some of SETTINGS changed. A new size alone keeps the share of the image that is cropped."""
        old = self.settings
        new = replace(old, **{name: known[name] for name in ("size", "resize") if name in known}).checked()
        if "resize" in known:
            new = (
                new
                if isinstance(new.resize, int) and np.ndim(known["resize"]) == 0
                else replace(new, fit="squash")
            )
            _check_crop(new)
        elif new.size != old.size and isinstance(new.size, int):
            new = replace(new, resize=new.size * min(sides(old.resize)) // min(old.shape))
        elif new.size != old.size:
            new = replace(new, resize=new.size, fit="squash")
        mean, std = (
            tuple(np.ravel(known.get(name, getattr(old, name))).tolist()) for name in ("mean", "std")
        )
        if {len(mean), len(std)} == {1, 3}:
            mean, std = (values * (3 // len(values)) for values in (mean, std))
        guessed = tuple(name for name in self.guessed if name not in known)
        return replace(self, settings=replace(new, mean=mean, std=std).checked(), guessed=guessed)

    def with_channels(self, channels: int) -> Self:
        """For a model of so many input channels. Grey takes the average of three values, as timm does."""
        if channels not in (1, 3):
            raise SynsightError(
                f"The model takes {channels} input channels, and Synsight reads only grey and RGB images;"
                " give a model of one or three channels."
            )
        if channels == self.settings.channels:
            return self
        if self.given_whole and channels == 3:
            raise SynsightError(
                "The preprocessing is for greyscale, and the model takes RGB;"
                " give the mean and std as three numbers each."
            )
        mean, std = (
            (round(float(np.mean(v)), 6),) * channels for v in (self.settings.mean, self.settings.std)
        )
        return replace(self, settings=replace(self.settings, mean=mean, std=std))


def _check_crop(settings: Preprocessing) -> None:
    if isinstance(settings.resize, int) and settings.fit != "squash":
        fits = settings.resize >= min(settings.shape)
    else:
        fits = all(side >= crop for side, crop in zip(sides(settings.resize), settings.shape, strict=True))
    if not fits:
        raise SynsightError(
            f"A crop of {settings.size} does not fit an image resized to {settings.resize}; raise --resize."
        )
