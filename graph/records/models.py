"""Models, as the graph holds them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ...core.progress import some
from ...errors import SynsightError
from ...extract.network import Network
from ..schema import DOUBTFUL, model_key
from ..workspace import Workspace

Kind = Literal["scenes", "network", "arrays"]
KINDS = {"scenes": "a scene model", "network": "a network", "arrays": "a model from arrays"}
READY = "places"  # the scene model that ships with Synsight


@dataclass(frozen=True, slots=True)
class Feature:
    id: str  # stays the same when the model is trained again: `pooled/217`, or `concepts/bed.n.01`
    layer: str
    index: int  # in its layer
    name: str


@dataclass(frozen=True, slots=True)
class Output:
    id: str  # stays the same when the model is trained again: a network's index, or a scene's name
    name: str
    concept: str | None = None  # the id of the synset or term that it means
    wnid: str | None = None
    confidence: float | None = None  # of the link to `concept`; None where it was stated, not estimated

    @property
    def doubtful(self) -> bool:
        return self.confidence is not None and self.confidence < DOUBTFUL


@dataclass(frozen=True)
class Model:
    name: str
    kind: Kind
    network: Network  # the classifier itself, a bottleneck model's backbone, or the shape of the arrays
    features: list[Feature]  # in the order of the columns of its activations
    outputs: list[Output]  # in the order of its logits
    folder: Path  # of its files
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    dataset: str | None = None  # what it was trained or probed on
    # Publishing sets these.
    run: str = ""
    alignment: Mapping[str, Any] | None = None  # the settings of `train align`
    aligned_folder: Path | None = None
    aligned_embedding: str | None = (
        None  # the property that holds the vectors of features, outputs and concepts
    )

    @property
    def bottleneck(self) -> bool:
        """Whether its features are concepts, and its outputs the classes of the data that trained it here."""
        return self.kind == "scenes"

    @property
    def key(self) -> str:
        return model_key(self.name)

    @property
    def embedding(self) -> str:
        """The property that holds an explained image's activations."""
        return f"embedding_{self.run}"

    @property
    def feature_keys(self) -> list[str]:
        return [f"{self.key}feature/{feature.id}" for feature in self.features]

    @property
    def output_keys(self) -> list[str]:
        return [f"{self.key}output/{output.id}" for output in self.outputs]


def model_names(space: Workspace) -> list[str]:
    return [row["name"] for row in space.store.rows("models/all")]


def model_fact(space: Workspace, name: str, fact: Literal["kind", "run"]) -> str | None:
    """None if there is no such model."""
    return next((row[fact] for row in space.store.rows("models/all") if row["name"] == name), None)


def no_such_model(space: Workspace, name: str) -> SynsightError:
    known = f" There is: {some(names)}." if (names := model_names(space)) else ""
    makers = "`synsight demo`" if name == READY else "`synsight train scenes` or `synsight ingest model`"
    return SynsightError(f"There is no model {name!r}; run {makers}.{known}")


def load_model(space: Workspace, name: str) -> Model:
    key = model_key(name)
    rows = space.store.rows("models/load", model=key)
    if not rows:
        raise no_such_model(space, name)
    node = rows[0]["model"]
    folder = space.home / node["folder"]
    if not folder.is_dir():
        raise SynsightError(
            f"The files of {name!r} are not in {folder}. Set SYNSIGHT_HOME to the home that made it."
        )
    features, outputs = sorted(rows[0]["features"]), sorted(rows[0]["outputs"], key=lambda row: row[0])
    if (len(features), len(outputs)) != (node["features"], node["outputs"]):
        raise SynsightError(
            f"Features or outputs of {name!r} were deleted from the graph; make the model again."
        )
    return Model(
        name,
        node["kind"],
        Network.from_json(node["network"]),
        [Feature(own.removeprefix(f"{key}feature/"), *rest) for _, own, *rest in features],
        [Output(own.removeprefix(f"{key}output/"), *rest) for _, own, *rest in outputs],
        folder,
        json.loads(node["settings"]),
        node["seed"],
        node["dataset"],
        node["run"],
        json.loads(node["alignment"] or "null"),
        space.home / node["aligned_folder"] if node["aligned_folder"] else None,
        node["aligned_embedding"],
    )
