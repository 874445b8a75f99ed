"""One small model of every timm and torchvision family: do the default layer's features give its logits?

    python benchmarks/families.py [ARCHITECTURE ...]

Weights are random, and everything runs in torch. A family passes when
- Synsight's logits are the module's own;
- the features are as wide as the representation that the library says its head reads;
- bias + contributions is the logit, and the contributions are not all zero;
- behind a linear tail, features @ W.T + b gives every logit; behind any other, the logits depend on the
  image only through the layer.
"""

import re
import sys
import warnings
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import timm
import torch
import torchvision
from torch import Tensor, nn

from synsight.extract.gradients import Explainer
from synsight.extract.heads import head_arrays
from synsight.extract.layers import describe
from synsight.extract.network import Network, Preprocessing
from synsight.extract.tap import Tap, example, hooked, normalise

CLASSES = 11  # a prime, so that no hidden layer has as many channels
TORCHVISION = "torchvision/"
SMALL = ("test", "zepto", "atto", "femto", "pico", "nano", "xxs", "xs", "tiny", "_t", "small", "_s", "base")
# These families have no small member, so two of their transformer blocks stand for all.
DEEP = ("beit", "deepseek_vit", "gemma4_vit", "qwen3_vit", "naflexvit", "samvit", "vit_base")
# Heads that the smallest model of their family does not have.
VARIANTS = (
    "vit_base_patch32_siglip_256",
    "deit_tiny_distilled_patch16_224",
    "resnet50_clip",
    "vit_wee_patch16_reg1_gap_256",
)


@dataclass(frozen=True)
class Outcome:
    network: Network
    error: float  # of bias + contributions, relative to the largest logit
    faults: list[str]


def build(name: str, **options: Any) -> Any:
    if name.startswith(TORCHVISION):
        return torchvision.models.get_model(name.removeprefix(TORCHVISION), num_classes=CLASSES)
    if name.startswith(DEEP):
        options["depth"] = 2
    return timm.create_model(name, num_classes=CLASSES, **options)


def smallest(names: list[str]) -> str:
    """The one with the fewest parameters among the three whose names sound smallest."""

    def rank(name: str) -> tuple:
        word = next((place for place, word in enumerate(SMALL) if word in name), len(SMALL))
        return word, [int(number) for number in re.findall(r"\d+", name)], name

    def parameters(name: str) -> int:
        with torch.device("cpu" if name.startswith(f"{TORCHVISION}regnet") else "meta"):
            return sum(parameter.numel() for parameter in build(name).parameters())

    return min(sorted(names, key=rank)[:3], key=parameters)


def families() -> list[list[str]]:
    vision: dict[str, list[str]] = {}
    for name in torchvision.models.list_models(torchvision.models):
        vision.setdefault(torchvision.models.get_model_builder(name).__module__, []).append(
            TORCHVISION + name
        )
    # Names that end in _enc are encoders, which have no classes.
    found = [timm.list_models(module=module, exclude_filters="*_enc") for module in timm.list_modules()]
    return [names for names in (*found, *vision.values(), *([name] for name in VARIANTS)) if names]


def runnable(name: str) -> tuple[Any, Preprocessing]:
    """The model, for the smallest of a few sizes that it takes."""
    config = None if name.startswith(TORCHVISION) else timm.models.get_pretrained_cfg(name)

    def at(size: int) -> tuple[Any, Preprocessing]:
        torch.manual_seed(0)
        model = build(name, **({"img_size": size} if config and config.fixed_input_size else {}))
        settings = Preprocessing(size, size)
        model.eval().requires_grad_(False)(normalise(example(settings, 1), settings))
        return model, settings

    for size in (64, 96):
        with suppress(RuntimeError, AssertionError, ValueError):
            return at(size)
    return at(config.input_size[-1] if config else 224)


def prepared(name: str) -> tuple[Any, Preprocessing]:
    """A model with no parameter left at zero and with calibrated batch norms, and a size that it takes."""
    model, settings = runnable(name)
    for parameter in model.parameters():
        if parameter.abs().max() < 1e-3:  # heads, biases and layer scales that start at or near zero
            parameter.normal_(0, 0.05)
    # With their initial statistics, deep networks give every image the same logits.
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.train().momentum = 1.0
    model(normalise(example(settings, 4), settings))
    return model.eval(), settings


def representation_widths(model: Any) -> set[int]:
    """The width of the input of a model's head, from its attributes: before or after hidden layers."""
    weighted = [module for module in model.modules() if isinstance(module, nn.Linear | nn.Conv2d)]
    widths = {getattr(model, name, 0) for name in ("num_features", "head_hidden_size")}
    widths |= {weighted[-1].weight.shape[1]} | ({2 * max(widths)} if hasattr(model, "head_dist") else set())
    if isinstance(weighted[-2], nn.Linear):  # the channels of the last map may stand before hidden layers
        maps = [module for module in weighted if isinstance(module, nn.Conv2d)]
        widths |= {module.out_channels for module in maps[-1:]}
    return widths


def check(name: str) -> Outcome:
    model, settings = prepared(name)
    network = describe(model, Network(name, "", settings, ()), [])
    pixels = example(settings, 4)[2:]
    images = normalise(pixels, settings)
    own: Tensor = model(images)
    scale, difference = own.abs().max(), (own[0] - own[1]).abs().max()
    if network.tail == "linear":
        features, logits, *_ = Tap(model, network)(pixels)
        weight, bias = map(torch.tensor, head_arrays(model, network).values())
        contributions, expected = weight * features[:, None], own
        follows = True
    else:
        _, logits, *_, classes, contributions, bias = Explainer(model, network)(pixels)
        expected = own.gather(1, classes)
        with hooked(model, network.modules, lambda name, module, inputs, output: output.flip(0)):
            follows = (model(images).flip(0) - own).abs().max() <= 0.01 * difference
    error = float((bias + contributions.sum(2) - expected).abs().max() / scale)
    faults = {
        "both images have the same logits": difference <= 1e-6 * scale,
        "other logits": (logits - own).abs().max() > 1e-4 * scale,
        f"{network.width} features": network.width not in representation_widths(model),
        "the sum is not the logit": not error <= 1e-3,
        "no contributions": not contributions.any(),
        "the layer is passed by": not follows,
    }
    return Outcome(network, error, [fault for fault, found in faults.items() if found])


def main(names: list[str]) -> int:
    warnings.simplefilter("ignore")
    groups, passed = [[name] for name in names] or families(), Counter()
    for group in groups:
        name = group[0]
        try:
            name = smallest(group) if len(group) > 1 else name
            outcome = check(name)
        except Exception as error:  # one family's failure should not hide the others'
            print(f"{name:40} FAILED: {type(error).__name__}: {error}", flush=True)
            continue
        network, layer = outcome.network, outcome.network.layers[0]
        passed[network.tail] += not outcome.faults
        verdict = f"FAILED: {'; '.join(outcome.faults)}" if outcome.faults else "ok"
        print(
            f"{name:40} {network.width:5} {network.tail:6} {layer.pooling:5} {layer.module or '-':32}"
            f" {layer.grid[0]}x{layer.grid[1]} {outcome.error:.0e} {verdict}",
            flush=True,
        )
    tails = ", ".join(f"{count} {tail}" for tail, count in passed.most_common())
    print(f"{passed.total()} of {len(groups)} models pass (tails: {tails}).")
    return passed.total() != len(groups)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
