"""Put a network into the graph: its outputs, its features, and the edges between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...core.progress import some, warn
from ...errors import SynsightError
from ...extract import load, run
from ...extract.images import ImageFile
from ...extract.network import Network
from ...graph.change import Edges
from ...graph.records.datasets import images_on_disk
from ...graph.records.models import Feature, Model, Output
from ...graph.records.publish import publish
from ...graph.records.wiring import Wiring, supports
from ...graph.workspace import Workspace
from ...ml.align.pearson import Contributions, Pearson
from ...ml.costs import Costs
from ...ml.heads import Linear
from ...report.tables import counted
from ...results.loading import ModelLoaded
from ..predictor import ActivationSource

EDGES = ("correlation", "gradient")
FEWEST = 3  # Over two images, every correlation is 1 or -1.


@dataclass(frozen=True)
class Probe:
    """The data set on which edges are measured, and how."""

    dataset: str
    images: Sequence[ImageFile]
    edges: str
    engine: str


@dataclass
class _Statistics:
    """What `extract.run.summarise` folds the batches into."""

    pearson: Pearson
    agreement: Pearson
    costs: Costs
    contributions: Contributions | None

    @classmethod
    def empty(cls, features: int, outputs: int, task: str, gradient: bool) -> Self:
        contributions = Contributions.empty(features, outputs) if gradient else None
        costs = Costs.empty(features, outputs, task)
        return cls(Pearson.empty(features, outputs), Pearson.empty(outputs, outputs), costs, contributions)

    def update(self, batch: Any) -> None:
        self.pearson.merge(Pearson.of(batch.features, batch.logits))
        self.agreement.merge(Pearson.of(batch.logits, batch.logits))
        self.costs.add(batch.features, batch.logits)
        if self.contributions:
            self.contributions.add(batch.classes, batch.contributions)

    def merge(self, other: Self) -> None:
        self.pearson.merge(other.pearson)
        self.agreement.merge(other.agreement)
        self.costs.merge(other.costs)
        if self.contributions and other.contributions:
            self.contributions.merge(other.contributions)


def find_probe(space: Workspace, dataset: str | None, edges: str, engine: str) -> Probe | None:
    if edges not in EDGES:
        raise SynsightError(f"There are no {edges!r} edges; choose {' or '.join(EDGES)}.")
    if edges == "gradient" and not dataset:
        raise SynsightError("Gradient edges are measured on images; name a data set with --probe.")
    if not dataset:
        return None
    images = {image.sha256: image.source for image in images_on_disk(space, dataset)}
    return Probe(dataset, list(images.values()), edges, engine)


def register(
    space: Workspace,
    name: str,
    network: Network,
    outputs: list[Output],
    folder: Path,
    probe: Probe | None,
    arrays: tuple[ActivationSource, Linear] | None = None,
    *,
    more: Sequence[Edges] = (),
    settings: Mapping[str, Any] | None = None,
) -> ModelLoaded:
    """Publish a network whose files are in the draft `folder`. Without a probe, the head gives the edges.

    `arrays` stand in for a network that cannot be run. `more` edges and `settings` are stored with the model.
    """
    head = (arrays[1].weight, arrays[1].bias) if arrays else load.head(network, space.home)
    if probe:
        gradient = probe.edges == "gradient"
        empty = partial(_Statistics.empty, network.width, network.outputs, network.task, gradient)
        if arrays:
            seen = empty()
            for batch in arrays[0].read(probe.images):
                seen.update(batch)
        else:
            seen = run.summarise(
                network, probe.images, space.home, empty, reasons=gradient, engine=probe.engine
            )
        wiring, properties = _measured(seen, probe.dataset, head)
        if head:
            properties["cost"] = seen.costs.under(head[0])
            # The head does not read an earlier layer, so its weights do not tell what removing one would do.
            properties["cost"][:, : network.width - network.layers[-1].width] = np.nan
        dataset, edges, count = probe.dataset, probe.edges, seen.pearson.count
    else:
        weights = load.effective_weights(network, space.home)
        wiring = Wiring(weights, weights[:, :0], np.zeros(network.width), np.ones(network.width))
        dataset, edges, count, properties = None, "weight", 0, {"weight": weights}
    wiring.save(folder)
    features = [
        Feature(f"{layer.name}/{index}", layer.name, index, f"{layer.name} {index}")
        for layer in network.layers
        for index in range(layer.width)
    ]
    settings = {"edges": edges, "images": count, **(settings or {})}
    model = Model(
        name, "arrays" if arrays else "network", network, features, outputs, folder, settings, dataset=dataset
    )
    strongest = supports(model, wiring.strengths, properties)
    weights = head[0] if head else None
    publish(space, model, [strongest, *more], weights=weights, costs=properties.get("cost"))

    if constant := [features[at].name for at in np.flatnonzero(wiring.deviation == 0)]:
        subject = counted(len(constant), "feature is", "features are")
        warn(f"{subject} constant on {dataset!r}, and so without an edge: {some(constant)}.")
    if edgeless := [outputs[at].name for at in np.flatnonzero(wiring.strengths.max(1) <= 0)]:
        warn(
            f"{counted(len(edgeless), 'output has', 'outputs have')} no supporting feature: {some(edgeless)}."
        )
    return ModelLoaded(
        model=name,
        task=network.task,
        features=len(features),
        outputs=len(outputs),
        edges=len(strongest.starts),
        images=count,
        outputs_without_concept=[output.name for output in outputs if not output.concept],
        constant_features=constant,
    )


def _measured(
    seen: _Statistics, probe: str, head: tuple[np.ndarray, np.ndarray] | None
) -> tuple[Wiring, dict[str, np.ndarray]]:
    """The wiring, and the properties of its edges."""
    if seen.pearson.count < FEWEST:
        raise SynsightError(
            f"A probe needs at least {FEWEST} different readable images, and {probe!r} has "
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
