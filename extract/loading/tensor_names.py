"""What the names of a checkpoint's tensors tell: wrappers, copies of the weights, and training's extras."""

import re
from typing import Any

from ...core.progress import some
from ...errors import SynsightError
from .skeleton import WRAPPER, Copy, Skeleton, under
from .weights import State, without_counters

TIMM_AVERAGES = ("state_dict_ema", "model_ema")  # the keys that timm's own loader prefers
AVERAGE = re.compile(r"(?<![a-z])(ema|swa|averaged?|averaging|shadow)(?![a-z])", re.IGNORECASE)
TRAINING_ONLY = re.compile(
    r"(?<![a-z])(criterion|loss(es|fn)?|(class|pos)_weights?|metrics?|acc|accuracy|f1|auc|auroc|precision|recall"
    r"|confmat|confusion|aux|auxlogits|n_averaged)(?![a-z])",
    re.IGNORECASE,
)


def unwrapped(tensors: State) -> State:
    return {WRAPPER.sub("", name): tensor for name, tensor in without_counters(tensors).items()}


def has_part(name: str, part: str) -> bool:
    return "." + WRAPPER.sub("", f"{part.strip('.')}.") in f".{name}."


def choose_copy(
    copies: list[Copy], tensors: State, body: list[str], wanted: str | None, notes: list[str]
) -> Copy:
    """Of several copies of the weights: the one asked for, the average that timm takes, or the plain one."""
    # A wrapper may hold one module under two names, and the first of those stands for both.
    by_memory = {
        tuple(_identity(tensors[copy.names[name]]) for name in body): copy for copy in reversed(copies)
    }
    labels = {
        copy.prefix.strip(".") or "(top)": copy for copy in copies if wanted or copy in by_memory.values()
    }
    if wanted:
        chosen = [wanted] if wanted in labels else [label for label in labels if has_part(label, wanted)]
    else:
        plain = [label for label in labels if not AVERAGE.search(label)]
        chosen = (
            [label for label in labels if under(label, *TIMM_AVERAGES)]
            or [label for label in plain if under(label, "state_dict")]
            or plain
            or list(labels)
        )
    if len(chosen) != 1:
        raise SynsightError(
            f"The checkpoint holds the model's weights as {some(labels)}; choose one with --weights."
        )
    if not wanted and (others := [label for label in labels if label != chosen[0]]):
        kind = "averaged (EMA) weights" if AVERAGE.search(chosen[0]) else "weights"
        notes.append(f"Using the {kind} in {chosen[0]}; for {some(others)}, give --weights {others[0]}.")
    return labels[chosen[0]]


def outside_body(
    tensors: State, skeleton: Skeleton, copy: Copy, copies: list[Copy], notes: list[str]
) -> State:
    """The tensors outside the body that may bear on the answer."""
    body = {copy.names[name] for name in skeleton.body}
    computed = {
        copy.prefix + name for name, _ in skeleton.model.named_buffers() if name not in skeleton.shapes
    }
    others = [_branch(other.prefix, copy.prefix) for other in copies if other.prefix != copy.prefix]
    if "" in others:  # The chosen copy lies inside another.
        tensors = {name: tensor for name, tensor in tensors.items() if name.startswith(copy.prefix)}
    seen, rest, unused = {_identity(tensors[name]) for name in body}, {}, []
    for name, tensor in sorted(tensors.items(), key=lambda item: item[0] not in copy.names.values()):
        if name in computed or under(name, *others) or _identity(tensor) in seen:
            continue
        own_part = name.removeprefix(_shared(name, copy.prefix))
        if name not in copy.names.values() and (TRAINING_ONLY.search(own_part) or AVERAGE.search(own_part)):
            unused.append(own_part)
        else:
            rest[name] = tensor
            seen.add(_identity(tensor))
    if unused := [name for name in unused if not name.endswith("n_averaged")]:
        notes.append(f"Left out {some(unused, 3)}, which by their names serve only in training.")
    return {name: tensor for name, tensor in tensors.items() if name in rest}


def _identity(tensor: Any) -> tuple[int, tuple[int, ...]]:
    """Equal for the two names of a module that a wrapper holds twice."""
    return tensor.data_ptr(), tuple(tensor.shape)


def _shared(name: str, prefix: str) -> str:
    """The leading parts that a name has in common with a prefix."""
    while not name.startswith(prefix):
        prefix = prefix[: prefix[:-1].rfind(".") + 1]
    return prefix


def _branch(other: str, chosen: str) -> str:
    """The outermost module that holds the copy at `other` but not the chosen one; empty if there is none."""
    shared = _shared(other, chosen)
    part = other.removeprefix(shared).partition(".")[0]
    return shared + part if part else ""
