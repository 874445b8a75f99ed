"""Fitting a checkpoint's tensors to an architecture. Each is used, known to be harmless, or refused."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...core.progress import some
from ...errors import SynsightError
from .architectures import TORCHVISION
from .replaced_head import fit_head
from .request import Request
from .skeleton import Copy, Skeleton
from .tensor_names import choose_copy, has_part, outside_body, unwrapped
from .weights import ACTIVATIONS, Design, State


class Misfit(SynsightError):
    """The tensors are not those of the architecture. The caller adds the fix to the message."""


class OtherSize(SynsightError):
    """The tensors are for images of another size: `size` pixels a side, or 0 where they do not tell."""

    def __init__(self, message: str, size: int) -> None:
        super().__init__(message)
        self.size = size


@dataclass
class Fitted:
    design: Design
    state: State
    normalisation: dict[str, list[float]] = field(default_factory=dict)  # a wrapper's own mean and std
    notes: list[str] = field(default_factory=list)  # what was chosen, assumed or left out


def fit(
    architecture: str, shape: tuple[int, int], tensors: State, options: Mapping[str, Any], request: Request
) -> Fitted:
    if request.activation not in (None, *ACTIVATIONS):
        raise SynsightError(
            f"There is no activation {request.activation!r}; choose from {some(ACTIVATIONS, 20)}."
        )
    tensors = _without(unwrapped(tensors), request)
    skeleton = Skeleton(architecture, shape, options)
    if shown := _shown_options(architecture, skeleton, tensors):
        skeleton = Skeleton(architecture, shape, {**options, **shown})
    copies = skeleton.copies(tensors)
    if not copies or copies[0].misfits:
        raise _misfit(architecture, shape, skeleton, copies, tensors)
    copies = [copy for copy in copies if not copy.misfits]
    notes: list[str] = []
    copy = choose_copy(copies, tensors, skeleton.body, request.weights, notes)

    state = {name: tensors[copy.names[name]] for name in skeleton.body}
    rest = outside_body(tensors, skeleton, copy, copies, notes)
    normalisation = _take_normalisation(rest, notes)
    design, head = fit_head(architecture, skeleton, copy, rest, request.activation, notes)
    return Fitted(design, state | head, normalisation, notes)


def _take_normalisation(rest: State, notes: list[str]) -> dict[str, list[float]]:
    """Remove from `rest` the mean and std with which a wrapper normalises its own input, and return them."""
    small = [name for name, tensor in rest.items() if tensor.numel() in (1, 3) and "running" not in name]
    found = {part: [n for n in small if re.search(rf"(?<![^._]){part}$", n)] for part in ("mean", "std")}
    if any(len(names) != 1 for names in found.values()):
        return {}
    notes.append(f"Taking {found['mean'][0]} and {found['std'][0]} for the model's own normalisation.")
    return {part: [round(v, 6) for v in rest.pop(name).flatten().tolist()] for part, (name,) in found.items()}


def _without(tensors: State, request: Request) -> State:
    for ignored in request.ignore:
        kept = {name: tensor for name, tensor in tensors.items() if not has_part(name, ignored)}
        if len(kept) == len(tensors):
            raise SynsightError(f"The checkpoint has no tensor called {ignored}; check --ignore.")
        tensors = kept
    return tensors


def _shown_options(architecture: str, skeleton: Skeleton, tensors: State) -> dict[str, Any]:
    """The builder's options that the tensors give away: the input channels, and a transformer's pooling."""
    shown: dict[str, Any] = {}
    for copy in skeleton.copies(tensors)[:1]:
        stem, expected = tensors[copy.names[skeleton.stem]].shape, skeleton.shapes[skeleton.stem]
        if len(stem) == len(expected) == 4 and stem[1] != expected[1] <= 3:
            shown["in_chans"] = stem[1]
        is_averaged = f"{copy.prefix}fc_norm.weight" in tensors and "norm.weight" in copy.misfits
        if is_averaged and not architecture.startswith(TORCHVISION):
            shown["global_pool"] = "avg"
    return shown


def _misfit(
    architecture: str, shape: tuple[int, int], skeleton: Skeleton, copies: list[Copy], tensors: State
) -> SynsightError:
    misfits = copies[0].misfits if copies else skeleton.body
    if copies and all(
        re.search("pos_emb|relative_position", name) and copies[0].names.get(name) in tensors
        for name in misfits
    ):
        found, expected = tensors[copies[0].names[misfits[0]]].shape, skeleton.shapes[misfits[0]]
        size = shape[0] * math.isqrt(found[1]) // math.isqrt(expected[1]) if len(found) == 3 else 0
        return OtherSize(
            f"The weights of {architecture} are not for images of {shape[0]} by {shape[1]} pixels;"
            " give the --size that they were trained with.",
            size,
        )
    return Misfit(f"The weights do not fit {architecture} ({some(misfits, 3)} differ)")
