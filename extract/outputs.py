"""Finding the logits in what a module returns: inside a tuple or dict, and before a softmax or sigmoid."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, get_args

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from ..core.progress import some
from ..errors import SynsightError
from .network import Activation, Task

ACTIVATIONS: dict[str, Activation] = {
    "softmax": "softmax",
    "log_softmax": "log_softmax",
    "sigmoid": "sigmoid",
    "expit": "sigmoid",
    "log_sigmoid": "log_sigmoid",
}
THEN: dict[tuple[Activation, str], Activation] = {
    ("softmax", "log"): "log_softmax",
    ("log_softmax", "exp"): "softmax",
    ("sigmoid", "log"): "log_sigmoid",
    ("log_sigmoid", "exp"): "sigmoid",
}
RESHAPES = {"squeeze", "unsqueeze", "view", "reshape", "flatten", "contiguous"}
COPIES = {"clone", "detach", "float", "to", "cpu"}
WEIGHTED = {"linear", "conv1d", "conv2d", "matmul", "mm", "bmm", "addmm", "einsum"}
TINY = 1e-37  # stands in for a probability of 0, which has no logarithm


class Activations(TorchFunctionMode):
    """While active, remembers the input of each softmax and sigmoid, whether a module or a function."""

    def __init__(self) -> None:
        super().__init__()
        self.found: dict[int, tuple[Tensor, Activation, Tensor]] = {}  # by id: result, activation, logits
        self.since_weights: set[str] = set()  # the functions called since the last layer with weights

    def __torch_function__(self, func: Callable, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "").removeprefix("special_").strip("_")
        kwargs = kwargs or {}
        source = args[0] if args else kwargs.get("input")
        earlier = self.found.get(id(source))
        # The copy is made first because the function may work in place. Attention maps are left out.
        logits = source.clone() if name in ACTIVATIONS and is_vector(source) else None  # pyright: ignore
        result = func(*args, **kwargs)
        if name in WEIGHTED:
            self.since_weights.clear()
        elif isinstance(source, Tensor) and not isinstance(source, nn.Parameter):  # not a learnt scale
            self.since_weights.add(name)
        if logits is not None:
            self.found[id(result)] = result, ACTIVATIONS[name], logits
        elif earlier and (name in RESHAPES | COPIES or (earlier[1], name) in THEN):
            self.found[id(result)] = result, THEN.get((earlier[1], name), earlier[1]), earlier[2]
        elif earlier and result is source:  # changed in place
            del self.found[id(source)]
        return result

    def activation(self, answer: Tensor) -> Activation:
        """What made an answer out of logits. One that is written by hand is known by its values."""
        if id(answer) in self.found:
            return self.found[id(answer)][1]
        values = answer.reshape(len(answer), -1)
        if values.min() < 0 or values.max() > 1:
            return ""
        if values.shape[1] > 1 and (values.sum(1) - 1).abs().max() < 1e-5:
            return "softmax"
        return "sigmoid" if self.since_weights & {"exp", "hardsigmoid", *ACTIVATIONS} else ""

    def logits(self, answer: Tensor, activation: Activation) -> Tensor:
        """The input of the activation, or else its inverse, as for an ensemble that averages softmaxes."""
        if activation and id(answer) in self.found:
            return self.found[id(answer)][2]
        if activation == "softmax":
            return answer.clamp(min=TINY).log()
        if activation == "sigmoid":
            return answer.clamp(min=TINY).log() - (1 - answer).clamp(min=1e-7).log()
        return answer


class Lineage(TorchFunctionMode):
    """While active, marks each tensor with the parameters that it was computed from."""

    @staticmethod
    def of(tensor: Tensor) -> frozenset[int]:
        own = [id(tensor)] if isinstance(tensor, nn.Parameter) else []
        return getattr(tensor, "synsight_lineage", frozenset(own))

    def __torch_function__(self, func: Callable, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if made := members(result).values():
            lineage = frozenset().union(*map(self.of, members([args, kwargs]).values()))
            for tensor in made:
                vars(tensor)["synsight_lineage"] = lineage
        return result


def members(result: Any, path: str = "") -> dict[str, Tensor]:
    """The tensors in a module's result, by path: "" for a bare tensor, else as "1", "logits" or "0.aux"."""
    if isinstance(result, Tensor):
        return {path: result}
    if isinstance(result, Mapping):
        parts = result.items()
    elif isinstance(result, tuple | list):
        parts = zip(getattr(result, "_fields", range(len(result))), result, strict=True)
    elif is_dataclass(result):
        parts = ((field.name, getattr(result, field.name)) for field in fields(result))
    else:
        return {}
    prefix = f"{path}." if path else ""
    return {name: tensor for key, part in parts for name, tensor in members(part, f"{prefix}{key}").items()}


def choose_output(model: nn.Module, images: Tensor, result: Any, wanted: str | int | None) -> str:
    """The path to the answer in `result`, which is what the model returned for `images`."""
    found = members(result)
    paths = [
        path
        for path, tensor in found.items()
        if tensor.is_floating_point() and is_vector(tensor) and len(tensor) == len(images)
    ]
    if not paths:
        shapes = some(str(list(tensor.shape)) for tensor in found.values()) or type(result).__name__
        raise SynsightError(
            f"The model does not give one logit for each class (for {len(images)} images it returns"
            f" {shapes}); give an image classifier."
        )
    if wanted is not None:
        if paths == [""]:
            raise SynsightError("The model returns one tensor, not a tuple or dict; leave out --output.")
        by_position = {str(place): name for place, name in enumerate(getattr(result, "_fields", ()))}
        chosen = [path for path in paths if path == by_position.get(str(wanted), str(wanted))]
    else:
        chosen = paths if len(paths) == 1 else _answers(model, images, paths)
    if len(chosen) == 1:
        return chosen[0]
    kind = "dict" if isinstance(result, Mapping) else "tuple"
    fault = "several members could be the logits" if wanted is None else f"no logits are at {wanted!r}"
    choices = some((f"--output {path} ({found[path][0].numel()} wide)" for path in paths), 8)
    raise SynsightError(f"The model returns a {kind} in which {fault}; choose one of {choices}.")


def choose_task(activation: Activation, logits: int, wanted: str | None) -> Task:
    if wanted not in (None, *get_args(Task)):
        raise SynsightError(f"There is no task {wanted!r}; choose from {', '.join(get_args(Task))}.")
    allowed: list[Task] = ["multiclass", "multilabel"]
    if logits == 1:
        allowed = ["binary"]
    elif activation:
        allowed = ["multilabel" if "sigmoid" in activation else "multiclass"]
    if wanted is None or (logits, wanted) == (1, "multilabel"):
        return allowed[0]
    if wanted not in allowed:
        ending = f" and ends in a {activation.replace('_', '-')}" if activation else ""
        raise SynsightError(
            f"The model has {logits} logit{'s' * (logits > 1)}{ending}, so its task is"
            f" {' or '.join(allowed)}, not {wanted}; leave out --task."
        )
    return wanted


def _answers(model: nn.Module, images: Tensor, paths: list[str]) -> list[str]:
    """Those of several members that could be the answer.

    Features are computed from only some of the parameters that the logits are. Of logits and their
    probabilities, the probabilities are kept, since they tell the task.
    """
    with torch.no_grad(), Lineage(), Activations() as seen:
        found = members(model(images))
    lineage = {path: Lineage.of(found[path]) for path in paths}
    named = [path for path in paths if path.rpartition(".")[2].lower() in ("logits", "logit")]
    last = named or [path for path in paths if not any(lineage[path] < other for other in lineage.values())]
    activated = {path: seen.found[id(found[path])][2] for path in paths if id(found[path]) in seen.found}

    def representative(path: str) -> str:
        logits = activated.get(path, found[path]).flatten()
        alike = {**activated, **{other: found[other] for other in last if other not in activated}}
        return next(other for other, values in alike.items() if torch.equal(values.flatten(), logits))

    return list(dict.fromkeys(map(representative, last)))


def is_vector(tensor: Any) -> bool:
    """Whether each image has one row of values, as in [N], [N, C] and [N, C, 1, 1]."""
    return isinstance(tensor, Tensor) and sum(int(length) > 1 for length in tensor.shape[1:]) <= 1
