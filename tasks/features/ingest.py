"""Load a trained classifier, name its outputs, and register it in the graph."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.progress import say, warn
from ...extract import load
from ...extract.loading.request import Inputs, Request
from ...extract.network import Network, Preprocessing, Size
from ...graph.records.publish import check_model_name, draft_folder
from ...graph.workspace import Workspace
from ...knowledge.wordnet import has_wordnet
from ...results.loading import ModelLoaded
from ..arguments import several
from .outputs import Classes, check_outputs, imagenet_names, listed_classes, name_outputs
from .register import find_probe, register

if TYPE_CHECKING:
    from torch import nn

PLACEHOLDER = re.compile(r"LABEL_\d+")  # transformers' name for an output that was given none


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
    size: Size | None = None,
    resize: Size | None = None,
    mean: float | Sequence[float] | None = None,
    std: float | Sequence[float] | None = None,
    task: str | None = None,
    output: str | int | None = None,
    activation: str | None = None,
    weights: str | None = None,
    ignore: Sequence[str] = (),
    edges: str = "correlation",
    engine: str = "local",
) -> ModelLoaded:
    """Load a classifier from a name, a checkpoint, a Hugging Face folder or id, an ONNX file or a module.

    Edges are measured over the images of the data set `probe`. Without one, the head's weights serve.
    `classes` names the outputs in order, as a file or a list. `size`, `resize`, `mean` and `std` each change
    one setting of the model's preprocessing. docs/networks.md describes the other options.
    """
    check_model_name(space, name, "network")
    request = Request(
        architecture=architecture,
        layers=several(layers),
        preprocessing=preprocessing,
        size=size,
        resize=resize,
        mean=mean,
        std=std,
        task=task,
        output=output,
        activation=activation,
        weights=weights,
        ignore=several(ignore),
    )
    listed, measured_on = listed_classes(classes), find_probe(space, probe, edges, engine)
    with_wordnet = has_wordnet(space)  # This comes before the long work, in case the server is down.
    from ...extract.loading.opening import open_classifier

    opened = open_classifier(source, request)
    with draft_folder(space) as folder:
        network = load.keep(opened, request, folder, space.home, len(listed) or None)
        check_outputs(network, len(listed))
        _tell(opened.inputs)
        listed = listed or _own_classes(opened.classes, network)
        outputs = name_outputs(space, network, listed, with_wordnet, name, probe)
        result = register(space, name, network, outputs, folder, measured_on)
    guessed = list(opened.inputs.guessed)
    return replace(result, preprocessing=asdict(network.preprocessing), preprocessing_guessed=guessed)


def _tell(inputs: Inputs) -> None:
    say(f"Preprocessing: {inputs.settings}.")
    if inputs.guessed:
        warn(
            f"The preprocessing is a guess: the model does not record its {', '.join(inputs.guessed)}, so"
            f" Synsight took {inputs.origin}. If you evaluate with others, give"
            f" {' '.join(f'--{name}' for name in inputs.guessed)}; wrong ones cost accuracy."
        )


def _own_classes(names: list[str], network: Network) -> Classes:
    """The names that the model's files list, if there is one for each output. ImageNet's get their wnids."""
    if len(names) not in (network.outputs, network.own_outputs) or all(map(PLACEHOLDER.fullmatch, names)):
        return []
    if imagenet := load.imagenet_classes(len(names)):
        agreeing = sum(
            name.partition(",")[0] in (synonyms.partition(",")[0], wnid)
            for name, (synonyms, wnid) in zip(names, imagenet, strict=True)
        )
        if agreeing >= 0.95 * len(names):  # Lists differ in how they tell the two cranes apart.
            return imagenet_names(imagenet)
    return listed_classes(names)
