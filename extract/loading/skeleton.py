"""The tensors that an architecture expects, and where a checkpoint holds them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch

from .architectures import TORCHVISION, base_name, build, exists
from .weights import State, without_counters

OUTPUTS = 1009  # No hidden layer is this wide, so the tensors of this length are those that give the logits.
# DataParallel, torch.compile and others put these anywhere in a name.
WRAPPER = re.compile(r"(?<![^.])(module|_orig_mod|_checkpoint_wrapped_module|_fsdp_wrapped_module)\.")
WITH_AUXILIARY_HEADS = ("googlenet", "inception_v3")
# Architectures to suggest, by the name of their first convolution and its number of filters.
COMMON = {
    ("conv1", 64): "resnet18 resnet34 resnet50 resnet101 resnet152 resnext50_32x4d wide_resnet50_2",
    ("features.conv0", 64): "densenet121 densenet169 densenet201",
    ("features.0", 64): "torchvision/vgg16 torchvision/vgg19 torchvision/alexnet",
    ("features.0.0", 16): "torchvision/mobilenet_v3_small torchvision/mobilenet_v3_large",
    ("features.0.0", 32): "torchvision/efficientnet_b0 torchvision/mobilenet_v2",
    ("features.0.0", 96): "torchvision/convnext_tiny torchvision/swin_t",
    ("conv_proj", 768): "torchvision/vit_b_16 torchvision/vit_b_32",
    ("conv_stem", 16): "mobilenetv3_large_100 mobilenetv3_small_100",
    ("conv_stem", 32): "efficientnet_b0 efficientnet_b1 efficientnet_b2 mobilenetv2_100",
    ("conv_stem", 40): "efficientnet_b3",
    ("conv_stem", 48): "efficientnet_b4 efficientnet_b5",
    ("stem.0", 96): "convnext_tiny convnext_small",
    ("stem.0", 128): "convnext_base",
    ("patch_embed.proj", 96): "swin_tiny_patch4_window7_224",
    ("patch_embed.proj", 192): "vit_tiny_patch16_224",
    ("patch_embed.proj", 384): "vit_small_patch16_224",
    ("patch_embed.proj", 768): "vit_base_patch16_224",
}


@dataclass(frozen=True)
class Copy:
    """One place in a checkpoint that holds an architecture's body, or would if `misfits` were right."""

    prefix: str
    names: Mapping[str, str]  # each tensor's name in the checkpoint, by its name in the architecture
    misfits: list[str]


class Skeleton:
    """An architecture split into its body, which must match a checkpoint, and its head, which may not."""

    def __init__(self, architecture: str, shape: tuple[int, int], options: Mapping[str, Any]) -> None:
        self.options = dict(options)
        if architecture.startswith(TORCHVISION) and base_name(architecture) in WITH_AUXILIARY_HEADS:
            self.options |= {"aux_logits": False, "init_weights": False}  # They run only in training.
        self.model = build(architecture, shape, self.options | {"num_classes": OUTPUTS})
        self.shapes = {
            name: tensor.shape for name, tensor in without_counters(self.model.state_dict()).items()
        }
        self.final = [name for name, shape in self.shapes.items() if shape[:1] == (OUTPUTS,)]
        # Users replace the last layer or, in torchvision, the whole Sequential that ends in it.
        self.last_layers = list(dict.fromkeys(name.rpartition(".")[0] for name in self.final))
        whole = architecture.startswith(TORCHVISION)
        self.heads = [name.partition(".")[0] if whole else name for name in self.last_layers]
        self.body = [name for name in self.shapes if not under(name, *self.heads)]

    @cached_property
    def stem(self) -> str:
        """The weight of the first convolution."""
        return next((n for n in self.body if n.endswith("weight") and len(self.shapes[n]) == 4), self.body[0])

    def width(self, module: str) -> int:
        """The number of features that the first linear layer in a module reads."""
        return next(shape[1] for name, shape in self.shapes.items() if under(name, module) and len(shape) > 1)

    def fits(self, name: str, tensor: torch.Tensor | None) -> bool:
        """Whether a tensor can be the one of this name, whatever the number of outputs."""
        start = name in self.final
        return tensor is not None and tensor.shape[start:] == self.shapes[name][start:]

    def copies(self, tensors: State) -> list[Copy]:
        """Each place that has a tensor named like the stem, those with the fewest misfits first."""
        found = []
        for spelling in self._spellings():
            stem = spelling[self.stem]
            for prefix in (name.removesuffix(stem) for name in tensors if f".{name}".endswith(f".{stem}")):
                names = {name: prefix + spelt for name, spelt in spelling.items()}
                misfits = [name for name in self.body if not self.fits(name, tensors.get(names[name]))]
                modules = {prefix + spelling[name].partition(".")[0] for name in self.body}
                known = {*names.values(), *(prefix + name for name, _ in self.model.named_buffers())}
                extra = [n.removeprefix(prefix) for n in tensors if n not in known and under(n, *modules)]
                misfits += [name for name in extra if not self._in_head(name)]
                found.append(Copy(prefix, names, misfits))
        return sorted(found, key=lambda copy: len(copy.misfits))

    def _in_head(self, name: str) -> bool:
        return under(name, *(head.partition(".")[0] for head in self.heads))

    def _spellings(self) -> list[dict[str, str]]:
        """A ResNet is often cut as `Sequential(*resnet.children())`, which numbers its children."""
        spellings = [{name: WRAPPER.sub("", name) for name in self.shapes}]
        if type(self.model).__name__ == "ResNet":
            places = {child: str(place) for place, (child, _) in enumerate(self.model.named_children())}
            parts = {name: name.partition(".") for name in self.shapes}
            spellings.append({name: f"{places[child]}.{rest}" for name, (child, _, rest) in parts.items()})
        return spellings


def under(name: str, *modules: str) -> bool:
    return f"{name}.".startswith(tuple(f"{module}." for module in modules))


def likely_architecture(tensors: State, tried: str = "") -> str | None:
    """The other library's model of the name that was tried, or a common one, whose body these tensors are."""
    twin = base_name(tried) if tried.startswith(TORCHVISION) else TORCHVISION + base_name(tried)
    stems = {
        name: len(tensor)
        for name, tensor in tensors.items()
        if tensor.ndim == 4 and tensor.shape[1] in (1, 3)
    }
    common = [
        name
        for (stem, filters), names in COMMON.items()
        if any(f".{name}".endswith(f".{stem}.weight") and count == filters for name, count in stems.items())
        for name in names.split()
    ]
    for name in filter(exists, (twin, *common)):
        with torch.device("cpu" if "regnet" in name else "meta"):  # RegNet's builder computes with tensors.
            skeleton = Skeleton(name, (224, 224), {})
        if any(set(copy.misfits) <= {skeleton.stem} for copy in skeleton.copies(tensors)):
            return name
    return None
