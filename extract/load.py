"""Keeping a model as a `Network` and its files, and building it again. torch is imported lazily."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.files import file_digest, whole
from ..core.paths import default_home, shared_cache
from ..errors import SynsightError
from .loading.formats import SUFFIXES
from .loading.request import Request
from .network import Network

if TYPE_CHECKING:
    from torch import nn

    from .loading.opening import Opened

DEFAULT_BACKBONE = "vit_small_patch14_dinov2.lvd142m"
WEIGHTS, HEAD = "network.safetensors", "network-head.npz"
TRANSFORMERS = "transformers/"  # starts the architecture of a model that this library builds


def backbone(name: str = DEFAULT_BACKBONE) -> Network:
    """A timm model without its head, which sees the whole image: at its own size, or at 224 above 384."""
    memo = _memo(name)
    if memo.exists():
        return Network.from_json(memo.read_text())
    from . import layers
    from .loading import architectures

    if name.startswith(architectures.TORCHVISION):
        raise SynsightError(
            f"A backbone is a timm model; try {name.removeprefix(architectures.TORCHVISION)}."
        )
    if Path(name).suffix in SUFFIXES:
        raise SynsightError(
            f"A backbone is a timm model, not a file; give a name such as {DEFAULT_BACKBONE}."
        )
    architecture = architectures.full_name(name)
    settings, file = architectures.preprocessing_of(architecture), architectures.download(architecture)
    size = max(settings.shape) if max(settings.shape) <= 384 else 224
    settings = replace(settings, size=size, resize=size, fit="squash")
    model = architectures.build(architecture, (size, size), {"num_classes": 0}, file)
    network = Network(architecture, file_digest(file), settings, layers.backbone_layers(model, settings))
    with whole(memo) as draft:
        draft.write_text(network.to_json())
    return network


def classifier(
    source: "str | Path | nn.Module",
    *,
    folder: Path,
    home: Path | None = None,
    outputs: int | None = None,
    **options: Any,
) -> Network:
    """Open a classifier and keep it. `options` are the fields of `Request`."""
    from .loading.opening import open_classifier

    request = Request(**options)
    return keep(open_classifier(source, request), request, folder, home or default_home(), outputs)


def keep(opened: "Opened", request: Request, folder: Path, home: Path, outputs: int | None = None) -> Network:
    """Describe a classifier, and write its head and any weights that cannot be downloaded again.

    `folder` lies under `home`. `outputs` is the number of class names, which a binary head may have one of.
    """
    from . import convert
    from .heads import head_arrays, trunk_digest
    from .layers import describe
    from .loading import weights
    from .loading.dissect import dissect
    from .loading.foreign import Graph

    folder, model, arrays = home / folder, opened.model, None
    if isinstance(model, Graph):
        network, model, arrays = dissect(model, opened.network, request)
    else:
        network = describe(
            model, opened.network, request.layers, task=request.task or opened.task, output=request.output
        )
    network = replace(network, folder=folder.resolve().relative_to(home.resolve()).as_posix())
    if outputs not in (None, network.outputs, network.own_outputs):
        raise SynsightError(
            f"The model has {network.own_outputs} output{'s' * (network.own_outputs > 1)}, not {outputs};"
            " check the list of classes."
        )

    digest = network.digest
    if arrays:
        digest = convert.keep_graph(model, folder)
    elif not network.architecture:
        digest = convert.keep(model, network, folder)
    elif network.architecture.startswith(TRANSFORMERS):
        from .loading.huggingface import write_model

        digest = hashlib.sha256("".join(map(file_digest, write_model(model, folder))).encode()).hexdigest()
    elif not network.published:
        weights.write_state(model, folder / WEIGHTS, opened.design)
        digest = file_digest(folder / WEIGHTS)
    if network.tail == "linear" or not network.architecture:
        with whole(folder / HEAD) as draft:
            np.savez(draft, **(arrays or head_arrays(model, network)))  # pyright: ignore
    # The weights of a module without an architecture do not tell what its code does with them.
    has_trunk = network.tail == "linear" and network.architecture
    return replace(network, digest=digest, trunk=trunk_digest(model, network.heads) if has_trunk else "")


def imagenet_classes(count: int) -> list[tuple[str, str]] | None:
    """The synonyms and wnid of each class, in the set of ImageNet's classes that has so many."""
    from timm.data.imagenet_info import ImageNetInfo, infer_imagenet_subset

    subset = infer_imagenet_subset({"num_classes": count})
    if subset is None:
        return None
    classes = ImageNetInfo(subset)
    return [(classes.label_name_to_description(wnid), wnid) for wnid in classes.label_names()]


def output_names(network: Network) -> list[tuple[str, str]] | None:
    """The name and wnid of each output, for published weights trained on a set of ImageNet's classes."""
    return imagenet_classes(network.outputs) if network.published and network.outputs else None


def head(network: Network, home: Path) -> tuple[np.ndarray, np.ndarray] | None:
    """W [C, F] and b [C] with logits = features @ W.T + b, where there are such; 0 for earlier layers."""
    if network.tail != "linear" or not network.outputs:
        return None
    with np.load(model_file(network, home, HEAD)) as arrays:
        return arrays["weight"], arrays["bias"]


def head_logits(network: Network, home: Path) -> Callable[[np.ndarray], np.ndarray] | None:
    """From features [N, F] to logits, for a network that shares its cache and graph with other heads."""
    if not (network.trunk and (arrays := head(network, home))):
        return None
    weight, bias = arrays
    # Unlike a matrix product, this starts no threads, and rounds an image's logits alike in every batch.
    return lambda features: np.ascontiguousarray(np.vecdot(weight[:, None], features).T) + bias


def effective_weights(network: Network, home: Path) -> np.ndarray:
    """W [C, F] of a linear head, or else gradients that stand in for it and need no images."""
    if network.tail != "linear" and network.architecture:
        from .heads import head_arrays

        return head_arrays(module(network, home), network)["weight"]
    with np.load(model_file(network, home, HEAD)) as arrays:
        return arrays["weight"]


def module(network: Network, home: Path) -> "nn.Module":
    """A new torch module in evaluation mode. It takes normalised images, [N, channels, height, width]."""
    from .loading import architectures, weights

    shape = network.preprocessing.shape
    if not network.architecture:
        raise SynsightError(
            "This model is kept as a graph, without its code; ingest it with the name of its architecture."
        )
    if network.architecture.startswith(TRANSFORMERS):
        from .loading.huggingface import read_model

        return read_model(model_file(network, home, "config.json").parent)
    if not network.published:
        design, state = weights.read_stored(model_file(network, home, WEIGHTS), network.own_outputs)
        return weights.assemble(network.architecture, shape, design, state)
    file = architectures.download(network.architecture)
    if file_digest(file) != network.digest:
        _memo(network.architecture).unlink(missing_ok=True)
        raise SynsightError(
            f"The weights of {network.architecture} at {file} are not those that this model was made with;"
            " ingest or train the model again."
        )
    return architectures.build(network.architecture, shape, {"num_classes": network.own_outputs}, file)


def model_file(network: Network, home: Path, name: str) -> Path:
    path = home / network.folder / name
    if not path.exists():
        raise SynsightError(
            f"{path} is missing; restore it from a backup, or ingest or train the model again."
        )
    return path


def _memo(name: str) -> Path:
    """Remembering a backbone's description spares a run on cached features the import of timm."""
    return shared_cache() / "networks" / f"{hashlib.sha256(name.encode()).hexdigest()[:32]}.json"
