"""Working out, from its weights alone, a head that a user put in place of an architecture's own."""

from dataclasses import dataclass
from itertools import pairwise, permutations
from typing import Any

import torch

from ...core.progress import some
from ...errors import SynsightError
from .skeleton import Copy, Skeleton, under
from .weights import Design, State

MOST_REORDERED = 6  # layers; the number of their orders is its factorial
PRETRAINING_CLASSES = (1000, 11221, 11821, 21841, 21843)
KINDS = {
    (2, frozenset({"weight"})): "linear",
    (2, frozenset({"weight", "bias"})): "linear",
    (1, frozenset({"weight", "bias"})): "layer_norm",
    (1, frozenset({"weight", "bias", "running_mean", "running_var"})): "batch_norm",
}


@dataclass(frozen=True)
class HeadLayer:
    name: str
    kind: str
    state: State

    @property
    def inputs(self) -> int:
        return self.state["weight"].shape[-1]

    @property
    def outputs(self) -> int:
        return self.state["weight"].shape[0]

    def state_as(self, name: str) -> State:
        state = {"bias": torch.zeros(self.outputs)} | self.state
        return {f"{name}.{part}": tensor for part, tensor in state.items()}


def fit_head(
    architecture: str, skeleton: Skeleton, copy: Copy, rest: State, activation: str | None, notes: list[str]
) -> tuple[Design, State]:
    """The architecture's own head if that is all that `rest` holds, or else the layers that it makes up."""
    if not rest:
        raise SynsightError(
            f"The weights are a backbone of {architecture} with no head; give a file that holds the head too."
        )
    names = {name: spelt for name, spelt in copy.names.items() if name not in skeleton.body}
    own = {name: rest[spelt] for name, spelt in names.items() if skeleton.fits(name, rest.get(spelt))}
    outputs = len(own[skeleton.final[0]]) if own and len(own) == len(names) else 0
    if outputs and len(own) == len(rest):
        return Design(skeleton.options | {"num_classes": outputs}), own

    added = {name: tensor for name, tensor in rest.items() if name not in names.values()}
    attempts: list[tuple[str, State, State]] = []  # the module to replace, by what, and what stays before it
    if len(skeleton.heads) == 1:
        (last,), (whole,) = skeleton.last_layers, skeleton.heads
        hidden = [name for name in names if not under(name, last)]  # torchvision's layers before the last
        beyond = {name: tensor for name, tensor in rest.items() if name not in map(names.get, hidden)}
        rebuilt = any(under(n, copy.prefix + whole) and not under(n, copy.prefix + last) for n in beyond)
        if set(hidden) <= set(own) and not (hidden and rebuilt):
            attempts.append((last, beyond, {name: own[name] for name in hidden}))
        attempts.append((whole, rest, {}))
        if outputs in PRETRAINING_CLASSES:  # A wrapper may keep the pretrained head and never call it.
            attempts.append((whole, added, {}))
    for slot, tensors, kept in attempts:
        if layers := _chain(tensors, skeleton.width(slot)):
            if tensors is added:
                notes.append(
                    f"Left out the pretrained head {copy.prefix}{slot}: {layers[0].name} takes its place."
                )
            design, state = _installed(skeleton, slot, layers, activation, notes)
            return design, kept | state
    raise SynsightError(
        f"The checkpoint holds {some(added or rest, 4)}, for which {architecture} has no place;"
        " pass the module itself from Python, or name with --ignore what changes no answer."
    )


def _installed(
    skeleton: Skeleton, slot: str, layers: list[HeadLayer], activation: str | None, notes: list[str]
) -> tuple[Design, State]:
    """The design that has these layers in `slot`, and their state under the names that they get there."""
    options = skeleton.options | {"num_classes": layers[-1].outputs}
    is_linear = {len(skeleton.shapes[name]) for name in skeleton.final} == {1, 2}
    if len(layers) == 1 and slot in skeleton.last_layers and is_linear:
        return Design(options), layers[0].state_as(slot)
    activated = _activated(layers)
    if activated and not activation:
        notes.append(
            f"A checkpoint does not record the activation after {some(activated)}, so ReLU is assumed;"
            " if you used another, give --activation."
        )
    head: list[list[Any]] = [["flatten"]]
    state: State = {}
    for layer in layers:
        state |= layer.state_as(f"{slot}.{len(head)}")
        head.append([layer.kind, *([layer.inputs] if layer.kind == "linear" else []), layer.outputs])
        if layer.name in activated:
            head.append([activation or "relu"])
    return Design(options, slot, head), state


def _chain(tensors: State, width: int) -> list[HeadLayer] | None:
    """The layers that use all these tensors to take `width` features to logits, if only one order does."""
    modules: dict[str, State] = {}
    for name, tensor in tensors.items():
        module, _, part = name.rpartition(".")
        modules.setdefault(module, {})[part] = tensor
    layers = []
    for name, state in modules.items():
        if not (kind := KINDS.get((state["weight"].ndim if "weight" in state else 0, frozenset(state)))):
            return None
        layers.append(HeadLayer(name, kind, state))

    def joins(order: Any) -> bool:
        widths = [width, *(layer.outputs for layer in order)]
        return order[-1].kind == "linear" and [layer.inputs for layer in order] == widths[:-1]

    if not layers or joins(layers):
        return layers or None
    orders = list(filter(joins, permutations(layers))) if len(layers) <= MOST_REORDERED else []
    return list(orders[0]) if len(orders) == 1 else None


def _activated(layers: list[HeadLayer]) -> list[str]:
    """One activation lies between two linear layers: at the first gap in a Sequential's numbers.

    Where the layers have names and not numbers, it follows the norm. Where there is no gap, there is none.
    """
    linear = [place for place, layer in enumerate(layers) if layer.kind == "linear"]
    names = []
    for start, end in pairwise(linear):
        steps = [(one.name, _step(one.name, other.name)) for one, other in pairwise(layers[start : end + 1])]
        gaps = [name for name, step in steps if step not in (None, 1)]
        names += gaps[:1] or [name for name, step in steps if step is None][-1:]
    return names


def _step(one: str, other: str) -> int | None:
    """How far apart two members of one Sequential are."""
    (parent, _, first), (other_parent, _, second) = one.rpartition("."), other.rpartition(".")
    if parent == other_parent and first.isdecimal() and second.isdecimal():
        return int(second) - int(first)
    return None
