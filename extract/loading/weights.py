"""A user's weights as Synsight stores them: one safetensors file that also says how to build their model."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor, nn

from ...core.files import whole
from ...errors import SynsightError
from .architectures import build

State = dict[str, Tensor]

ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": nn.ReLU,
    "gelu": nn.GELU,
    "silu": nn.SiLU,
    "hardswish": nn.Hardswish,
    "leaky_relu": nn.LeakyReLU,
    "elu": nn.ELU,
    "mish": nn.Mish,
    "tanh": nn.Tanh,
    "sigmoid": nn.Sigmoid,
    "none": nn.Identity,
}
LAYERS: dict[str, Callable[..., nn.Module]] = ACTIVATIONS | {
    "flatten": nn.Flatten,
    "linear": nn.Linear,
    "batch_norm": nn.BatchNorm1d,
    "layer_norm": nn.LayerNorm,
}


@dataclass(frozen=True)
class Design:
    """How a model differs from its architecture's default."""

    options: Mapping[str, Any] = field(default_factory=dict)  # for the architecture's builder
    slot: str = ""  # the module that `head` replaces
    head: Sequence[Sequence[Any]] = ()  # each layer's name in LAYERS, and then its arguments


def assemble(architecture: str, shape: tuple[int, int], design: Design, state: State) -> nn.Module:
    """The model of a design, holding these weights and no others."""
    model = build(architecture, shape, design.options)
    if design.slot:
        head = nn.Sequential(*(LAYERS[kind](*arguments) for kind, *arguments in design.head))
        model.set_submodule(design.slot, head)
    complete = model.state_dict()  # It carries the layers' versions, which MNASNet insists on.
    for name in without_counters(complete):
        del complete[name]
    complete.update(state)
    try:
        model.load_state_dict(complete)
    except RuntimeError as error:
        cause = " ".join(str(error).split()[6:])[:200]
        raise SynsightError(
            f"The weights do not fit {architecture} ({cause}); ingest the model with its own architecture."
        ) from error
    return model.eval()


def without_counters(tensors: State) -> State:
    """Without batch norms' counters, which change no answer and which older checkpoints lack."""
    return {name: tensor for name, tensor in tensors.items() if not name.endswith("num_batches_tracked")}


def write_state(model: nn.Module, path: Path, design: Design | None = None) -> None:
    state = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in model.state_dict().items()}
    metadata = design and {"design": json.dumps(asdict(design), sort_keys=True)}
    with whole(path) as draft:
        draft.write_bytes(safetensors.torch.save(state, metadata))


def read_stored(path: Path, outputs: int) -> tuple[Design, State]:
    """What `write_state` wrote. A file with no design holds the plain architecture with `outputs` outputs."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            design, names = (file.metadata() or {}).get("design"), file.keys()
            state = {name: file.get_tensor(name) for name in names}
    except safetensors.SafetensorError as error:
        raise SynsightError(
            f"{path} is damaged; restore it from a backup, or ingest or train the model again."
        ) from error
    return Design(**json.loads(design)) if design else Design({"num_classes": outputs}), state
