"""Find and load what Liu et al. ran on."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from ...errors import SynsightError
from ...graph.records.datasets import images_on_disk
from ...graph.records.models import Model, model_fact
from ...graph.records.wiring import load_network
from ...graph.workspace import Workspace
from ...knowledge.wordnet import has_wordnet
from ...tasks.features.ingest import ingest_model
from ...tasks.ingest import ingest_coco, ingest_images
from ...tasks.ingest_knowledge import CONCEPTNET, ingest_conceptnet, ingest_wordnet
from ..resume import Steps

IMAGENET, COCO, MODEL = "liu-imagenet", "liu-coco", "liu"
# Where each release keeps its annotations and its images.
COCO_LAYOUTS = (("instances.json", "images"), ("annotations/instances_val2017.json", "val2017"))


@dataclass(frozen=True)
class Data:
    model: Model
    digest: str  # of the images and their labels
    sentence: str


def load_data(space: Workspace, folder: Path, out: Path, network: str, layer: str) -> Data:
    """`folder` holds imagenet/, coco/ and conceptnet/. A ConceptNet that is already in the graph is kept."""
    coco = [(folder / "coco" / file, folder / "coco" / images) for file, images in COCO_LAYOUTS]
    coco = [pair for pair in coco if pair[0].is_file()]
    dumps = sorted((folder / "conceptnet").glob("*.csv*"), key=lambda file: file.stat().st_size)
    loaded = bool(space.store.rows("knowledge/source", key=CONCEPTNET))
    for name, found in (
        ("imagenet", (folder / "imagenet").is_dir()),
        ("coco", coco),
        ("conceptnet", dumps or loaded),
    ):
        if not found:
            raise SynsightError(
                f"{folder / name} does not hold that data; get it with `synsight fetch {name}`."
            )

    if not has_wordnet(space):
        ingest_wordnet(space)
    if not loaded:
        ingest_conceptnet(space, dumps[-1])
    ingest_images(space, folder / "imagenet", IMAGENET)
    ingest_coco(space, *coco[0], COCO)
    probe, tests = images_on_disk(space, IMAGENET), images_on_disk(space, COCO)
    digest = hashlib.sha256(
        repr([(image.sha256, image.label) for image in (*probe, *tests)]).encode()
    ).hexdigest()

    def ingest() -> dict[str, str]:
        ingest_model(space, network, MODEL, layers=[layer], probe=IMAGENET)
        return {"run": load_network(space, MODEL).run}

    kept = Steps(out, {"data": digest, "network": network, "layer": layer}).run("network", ingest)
    if model_fact(space, MODEL, "run") != kept["run"]:
        ingest()  # the graph has changed since that step
    model = load_network(space, MODEL)
    sentence = (
        f"{network}, layer {layer} ({len(model.features):,} features), on {len(probe):,} ImageNet "
        f"images (the paper has 1,281,167) and {len(tests):,} of COCO's in {folder}, with "
        + ("the ConceptNet that was in the graph" if loaded else dumps[-1].name)
    )
    return Data(model, digest, sentence)
