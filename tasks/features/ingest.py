"""Put a trained network into the graph: its outputs, its features, and the edges between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ...console import say, some
from ...errors import SynsightError
from ...extract import load, run
from ...extract.network import Preprocessing
from ...ml.align.pearson import Contributions, Pearson
from ..datasets import photographs
from ..knowledge import has_wordnet
from ..models import Feature, Model
from ..publish import check_model_name, draft_folder, publish
from ..workspace import Workspace
from .edges import Wiring, supports
from .outputs import listed_classes, name_outputs

if TYPE_CHECKING:
    from torch import nn

EDGES = ("correlation", "gradient")
MOST_OUTPUTS = 12_000  # memory grows with the square of their number, and alignment's time with its cube
FEWEST = 3  # photographs; over two, every correlation is 1 or -1


@dataclass
class _Probe:
    """What `extract.run.summarise` folds the batches into."""

    pearson: Pearson
    agreement: Pearson
    contributions: Contributions | None

    @classmethod
    def empty(cls, features: int, outputs: int, gradient: bool) -> Self:
        contributions = Contributions.empty(features, outputs) if gradient else None
        return cls(Pearson.empty(features, outputs), Pearson.empty(outputs, outputs), contributions)

    def update(self, batch: Any) -> None:
        self.pearson.merge(Pearson.of(batch.features, batch.logits))
        self.agreement.merge(Pearson.of(batch.logits, batch.logits))
        if self.contributions:
            self.contributions.add(batch.classes, batch.contributions)

    def merge(self, other: Self) -> None:
        self.pearson.merge(other.pearson)
        self.agreement.merge(other.agreement)
        if self.contributions and other.contributions:
            self.contributions.merge(other.contributions)


def ingest_model(
    space: Workspace,
    source: "str | Path | nn.Module",
    name: str,
    *,
    layers: Sequence[str] = (),
    probe: str | None = None,
    classes: str | Path | Sequence[str] | None = None,
    architecture: str | None = None,
    preprocessing: Preprocessing | None = None,
    edges: str = "correlation",
    engine: str = "local",
) -> dict[str, Any]:
    """Load a classifier: a timm name, `torchvision/NAME`, a weights file and `architecture`, or a module.

    Edges are measured over the photographs of the data set `probe`. Without one, the head's weights serve.
    `classes` names the outputs in order, as a file or a list.
    """
    check_model_name(space, name, "network")
    if edges not in EDGES:
        raise SynsightError(f"There are no {edges!r} edges; choose {' or '.join(EDGES)}.")
    if edges == "gradient" and not probe:
        raise SynsightError("Gradient edges are measured on photographs; name a data set with --probe.")
    listed = listed_classes(classes)
    photos = (
        list({image.sha256: image.source for image in photographs(space, probe)}.values()) if probe else []
    )
    with_wordnet = has_wordnet(space)  # before the long work, so that a server which is down costs no time

    with draft_folder(space) as folder:
        network = load.classifier(
            source,
            folder=folder,
            home=space.home,
            layers=[layers] if isinstance(layers, str) else layers,
            architecture=architecture,
            outputs=len(listed) or None,
            preprocessing=preprocessing,
        )
        if network.outputs > MOST_OUTPUTS:
            raise SynsightError(
                f"The model has {network.outputs:,} outputs, and the limit is {MOST_OUTPUTS:,}; "
                "choose one with fewer classes, such as its ImageNet-1k version."
            )
        outputs, head = name_outputs(space, network, listed, with_wordnet), load.head(network, space.home)
        if probe:
            empty = partial(_Probe.empty, network.width, network.outputs, edges == "gradient")
            seen = run.summarise(
                network, photos, space.home, empty, reasons=edges == "gradient", engine=engine
            )
            wiring, properties = _measured(seen, probe, head)
            count = seen.pearson.count
        else:
            weights = load.effective_weights(network, space.home)
            wiring = Wiring(weights, weights[:, :0], np.zeros(network.width), np.ones(network.width))
            edges, properties, count = "weight", {"weight": weights}, 0
        wiring.save(folder)
        features = [
            Feature(f"{layer.name}/{index}", layer.name, index, f"{layer.name} {index}")
            for layer in network.layers
            for index in range(layer.width)
        ]
        settings = {"edges": edges, "images": count}
        model = Model(name, "network", network, features, outputs, folder, settings, dataset=probe)
        strongest = supports(model, wiring.strengths, properties)
        publish(space, model, [strongest], weights=head[0] if head else None)

    result = {
        "model": name,
        "features": len(features),
        "outputs": len(outputs),
        "edges": len(strongest.starts),
        "images": count,
        "outputs_without_concept": [output.name for output in outputs if not output.concept],
        "constant_features": [features[at].name for at in np.flatnonzero(wiring.deviation == 0)],
    }
    if constant := result["constant_features"]:
        say(f"{len(constant):,} features are constant on {probe!r}, and get no edge: {some(constant)}.")
    if edgeless := [outputs[at].name for at in np.flatnonzero(wiring.strengths.max(1) <= 0)]:
        say(f"{len(edgeless):,} outputs have no supporting feature: {some(edgeless)}.")
    return result


def preprocessing_with(
    size: int | None, resize: int | None, mean: tuple[float, ...] | None, std: tuple[float, ...] | None
) -> Preprocessing | None:
    """ImageNet's usual preprocessing with these changes; None if there are none."""
    if not (size or resize or mean or std):
        return None
    usual = Preprocessing()
    size = size or usual.size
    resize = resize or size * usual.resize // usual.size
    if resize < size:
        raise SynsightError(f"A crop of {size} does not fit a short side of {resize}; raise --resize.")
    return Preprocessing(size, resize, mean=mean or usual.mean, std=std or usual.std)


def _measured(
    seen: _Probe, probe: str, head: tuple[np.ndarray, np.ndarray] | None
) -> tuple[Wiring, dict[str, np.ndarray]]:
    """The wiring, and the properties of its edges."""
    if seen.pearson.count < FEWEST:
        raise SynsightError(
            f"A probe needs at least {FEWEST} different readable photographs, and {probe!r} has "
            f"{seen.pearson.count}; choose a larger data set, or leave out --probe."
        )
    if not np.isfinite(seen.pearson.squares).all():
        raise SynsightError(
            f"The model gives activations that are not numbers on {probe!r}; check its weights."
        )
    correlation = seen.pearson.correlation()
    mean, deviation = seen.pearson.features()
    if seen.contributions:
        strengths = weight = seen.contributions.mean() * (deviation > 0)
    else:
        strengths, weight = correlation, head[0] if head else correlation
    wiring = Wiring(strengths, seen.agreement.correlation(), mean, deviation)
    return wiring, {"weight": weight, "correlation": correlation}
