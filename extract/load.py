"""From a name, a file or a module to a `Network`, and back. Only the functions that need torch import it."""

import copy
import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import SynsightError
from ..home import default_home, shared_cache
from .disk import file_digest, whole
from .network import Network, Preprocessing

if TYPE_CHECKING:
    from torch import nn

DEFAULT_BACKBONE = "vit_small_patch14_dinov2.lvd142m"
WEIGHTS, HEAD = "network.safetensors", "network-head.npz"
WEIGHTS_SUFFIXES = (".safetensors", ".pt", ".pth", ".bin", ".ckpt", ".tar")


def backbone(name: str = DEFAULT_BACKBONE) -> Network:
    """A timm model without its head, which sees the whole picture: at its own size, or at 224 above 384."""
    memo = _memo(name)
    if memo.exists():
        return Network.from_json(memo.read_text())
    from . import layers, weights

    if name.startswith(weights.TORCHVISION):
        raise SynsightError(f"A backbone is a timm model; try {name.removeprefix(weights.TORCHVISION)}.")
    if Path(name).suffix in WEIGHTS_SUFFIXES:
        raise SynsightError(
            f"A backbone is a timm model, not a file; give a name such as {DEFAULT_BACKBONE}."
        )
    architecture = weights.full_name(name)
    settings, file = weights.preprocessing_of(architecture), weights.download(architecture)
    size = settings.size if settings.size <= 384 else 224
    settings = replace(settings, size=size, resize=size, fit="squash")
    model = weights.build(architecture, size, 0, file)
    network = Network(architecture, file_digest(file), settings, layers.backbone_layers(model, settings))
    with whole(memo) as draft:
        draft.write_text(network.to_json())
    return network


def classifier(
    source: "str | Path | nn.Module",
    *,
    folder: Path,
    home: Path | None = None,
    layers: Sequence[str] = (),
    architecture: str | None = None,
    outputs: int | None = None,
    preprocessing: Preprocessing | None = None,
) -> Network:
    """A classifier from a timm name, `torchvision/NAME`, a weights file with its architecture, or a module.

    Its head, and weights that cannot be downloaded again, are written into `folder`, which lies under `home`.
    """
    from . import convert, weights
    from .layers import describe

    if not isinstance(preprocessing, Preprocessing | None):
        raise SynsightError("Synsight stores no transform; give size, resize, mean and std in its place.")
    home, preprocessing = home or default_home(), preprocessing and preprocessing.checked()
    relative = (home / folder).resolve().relative_to(home.resolve()).as_posix()
    if not isinstance(source, str | Path):
        model, network = _from_module(source, architecture, preprocessing)
    elif architecture or Path(source).is_file() or Path(source).suffix in WEIGHTS_SUFFIXES:
        model, network = _from_file(Path(source), architecture, preprocessing)
    else:
        model, network = _from_name(str(source), preprocessing)
    network = replace(describe(model, network, layers), folder=relative)
    if outputs not in (None, network.outputs):
        raise SynsightError(
            f"The model has {network.outputs} outputs, not {outputs}; check the list of classes."
        )

    if not network.architecture:
        network = replace(network, digest=convert.keep(model, network, home / relative))
    elif not network.published:
        weights.write_state(model, home / relative / WEIGHTS)
        network = replace(network, digest=file_digest(home / relative / WEIGHTS))
    if network.tail == "linear" or not network.architecture:
        with whole(home / relative / HEAD) as draft:
            np.savez(draft, **_head_arrays(model, network))
    return network


def output_names(network: Network) -> list[tuple[str, str]] | None:
    """The name and wnid of each output, for published weights trained on a set of ImageNet's classes."""
    if not (network.published and network.outputs):
        return None
    from timm.data.imagenet_info import ImageNetInfo, infer_imagenet_subset

    subset = infer_imagenet_subset({"num_classes": network.outputs})
    if subset is None:
        return None
    classes = ImageNetInfo(subset)
    return [(classes.label_name_to_description(wnid), wnid) for wnid in classes.label_names()]


def head(network: Network, home: Path) -> tuple[np.ndarray, np.ndarray] | None:
    """W [C, F] and b [C] with logits = features @ W.T + b, where there are such; 0 for earlier layers."""
    if network.tail != "linear" or not network.outputs:
        return None
    with np.load(model_file(network, home, HEAD)) as arrays:
        return arrays["weight"], arrays["bias"]


def effective_weights(network: Network, home: Path) -> np.ndarray:
    """W [C, F] of a linear head, or else gradients that stand in for it and need no photographs."""
    if network.tail != "linear" and network.architecture:
        return _head_arrays(module(network, home), network)["weight"]
    with np.load(model_file(network, home, HEAD)) as arrays:
        return arrays["weight"]


def module(network: Network, home: Path) -> "nn.Module":
    """A new torch module in evaluation mode. It takes normalised pictures, [N, 3, size, size]."""
    from . import weights

    size = network.preprocessing.size
    if not network.architecture:
        raise SynsightError(
            "This model is kept as a graph, without its code; ingest it with the name of its architecture."
        )
    if not network.published:
        state = weights.read_state(model_file(network, home, WEIGHTS))
        return weights.with_state(network.architecture, size, state, network.outputs)
    file = weights.download(network.architecture)
    if file_digest(file) != network.digest:
        _memo(network.architecture).unlink(missing_ok=True)
        raise SynsightError(
            f"The weights of {network.architecture} at {file} are not those that this model was made with;"
            " ingest or train the model again."
        )
    return weights.build(network.architecture, size, network.outputs, file)


def model_file(network: Network, home: Path, name: str) -> Path:
    path = home / network.folder / name
    if not path.exists():
        raise SynsightError(
            f"{path} is missing; restore it from a backup, or ingest or train the model again."
        )
    return path


def _head_arrays(model: "nn.Module", network: Network) -> dict[str, Any]:
    from .gradients import mean_gradients

    linear: Any = model.get_submodule(network.head) if network.tail == "linear" else None
    weight = (mean_gradients(model, network) if linear is None else linear.weight).numpy()
    bias = getattr(linear, "bias", None)
    bias = np.zeros(network.outputs, np.float32) if bias is None else bias.numpy()
    return {"weight": np.pad(weight, ((0, 0), (network.width - weight.shape[1], 0))), "bias": bias}


def _memo(name: str) -> Path:
    """Remembering a backbone's description spares a run on cached features the import of timm."""
    return shared_cache() / "networks" / f"{hashlib.sha256(name.encode()).hexdigest()[:32]}.json"


def _from_name(name: str, settings: Preprocessing | None) -> "tuple[nn.Module, Network]":
    from . import weights

    name = weights.full_name(name)
    settings, file = settings or weights.preprocessing_of(name), weights.download(name)
    model = weights.build(name, settings.size, None, file)
    if getattr(model, "num_classes", None) == 0:
        raise SynsightError(
            f"{name} has no classes; choose a classifier, or use it as a scene model's backbone."
        )
    return model, Network(name, file_digest(file), settings, ())


def _from_file(
    path: Path, architecture: str | None, settings: Preprocessing | None
) -> "tuple[nn.Module, Network]":
    from . import weights

    state = weights.read_state(path)
    if not architecture:
        raise SynsightError(f"{path} holds only weights; name their architecture, such as resnet18.")
    settings = settings or weights.preprocessing_of(architecture)
    model = weights.with_state(architecture, settings.size, state, None)
    return model, Network(architecture, "", settings, (), published=False)


def _from_module(
    source: "nn.Module", architecture: str | None, settings: Preprocessing | None
) -> "tuple[nn.Module, Network]":
    """A module that timm or torchvision can build again is kept as weights, and any other as a graph."""
    import torch

    from . import tap, weights

    if not isinstance(source, torch.nn.Module):
        raise SynsightError(f"A {type(source).__name__} is no model; give an nn.Module, a name or a file.")
    if isinstance(source, torch.nn.DataParallel | torch.nn.parallel.DistributedDataParallel):
        source = source.module
    model = copy.deepcopy(getattr(source, "_orig_mod", source)).float().cpu().eval()
    known = getattr(model, "pretrained_cfg", {})
    if architecture:
        settings = settings or weights.preprocessing_of(architecture)
    settings = settings or (weights.timm_preprocessing(known) if known else Preprocessing())
    name = architecture or known.get("architecture", "")
    try:
        if name:
            rebuilt = weights.with_state(name, settings.size, model.state_dict(), None)
            images = tap.normalise(tap.example(settings, 1), settings)
            with torch.no_grad():
                if not torch.allclose(rebuilt(images), model(images), rtol=1e-3, atol=1e-5):
                    raise SynsightError(
                        f"The module does not compute what {name} does; name no architecture."
                    )
            model = rebuilt
    except SynsightError:
        if architecture:
            raise
        name = ""
    return model, Network(name, "", settings, (), published=False)
