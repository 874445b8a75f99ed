"""Train a scene model on a data set in the graph."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...core.progress import some, warn
from ...errors import SynsightError, check_seed
from ...extract import load
from ...extract.network import Network
from ...graph.records.datasets import images_on_disk
from ...graph.records.models import READY, Model
from ...graph.records.publish import check_model_name, draft_folder
from ...graph.workspace import Workspace
from ...knowledge.wordnet import require_wordnet
from ...ml.bottleneck.model import Heads
from ...ml.bottleneck.pipeline import Encoder, Encoding, Fit, fit, fit_on_heads, with_validation
from ...ml.bottleneck.recipes import RECIPES, Recipe
from ...ml.bottleneck.table import ImageTable
from ...ml.copies import SeenImages
from ...results.training import BottleneckTrained
from . import ready
from .corpus import Corpus, read
from .names import UNLINKED, concept_name, find_concepts
from .seen import listed
from .storage import store

MOST_EPOCHS = 100


@dataclass(frozen=True)
class Trainer:
    """One way of training, ready for any part of a data set: all of it, or a fold."""

    recipe: Recipe
    backbone: Network
    encode: Encoder
    seed: int
    borrowed: Heads | None = None
    seen: SeenImages = field(default_factory=SeenImages)  # the images that borrowed heads learnt from

    def fit(self, table: ImageTable) -> Fit:
        if self.borrowed:
            return fit_on_heads(
                table, self.recipe, self.encode(table, table.labels), self.borrowed, self.seed
            )
        return fit(with_validation(table, self.recipe, self.seed), self.recipe, self.encode, self.seed)


def train_scenes(
    space: Workspace,
    dataset: str,
    name: str,
    *,
    recipe: str = "default",
    backbone: str | None = None,
    seed: int = 0,
    without: Sequence[str] = (),
    epochs: int | None = None,
) -> BottleneckTrained:
    """Learn concepts from a data set's objects, and its classes from those concepts.

    `without` names concepts to leave out, with their kinds. `epochs` caps the paper's fine-tuning.
    """
    check_model_name(space, name, "scenes")
    if recipe not in RECIPES:
        raise SynsightError(f"There is no recipe {recipe!r}; choose {' or '.join(RECIPES)}.")
    if epochs and not RECIPES[recipe].finetune:
        raise SynsightError("Only the paper's recipe takes epochs; add --recipe paper.")
    check_seed(seed)
    images_on_disk(space, dataset)
    require_wordnet(space)
    epochs = epochs or MOST_EPOCHS
    settings = {"recipe": recipe, "backbone": backbone, "without": sorted(without), "epochs": epochs}
    corpus = read(space, dataset)
    if corpus.held_out_split == "val":
        warn(f"{dataset!r} has no labelled test split, so its val split is kept for `synsight evaluate`.")
    corpus, trainer = prepare(space, corpus.training(), dataset, settings, seed)
    fitted = trainer.fit(corpus.table)
    trained = replace(fitted.model, seen=trainer.seen | listed(space, corpus.sources))
    concepts = trained.heads.concepts.tolist()
    if unlinked := [concept_name(concept) for concept in concepts if concept.startswith(UNLINKED)]:
        warn(f"Concepts with no synset, so no place in the hierarchy: {some(unlinked)}. See `synsight link`.")

    with draft_folder(space) as folder:
        network = trainer.backbone
        if fitted.encoding.network:
            from .tuning import keep

            network = keep(fitted.encoding.network, folder, space.home)
        settings |= {"backbone": network.architecture, "borrowed": trainer.borrowed is not None}
        store(
            space,
            Model(name, "scenes", network, [], [], folder, settings, seed, dataset),
            trained,
            corpus.meanings,
            corpus.own_words,
        )
    return BottleneckTrained(
        model=name,
        recipe=recipe,
        backbone=network.architecture,
        scenes=len(trained.scenes),
        concepts=len(concepts),
        weights=int(np.count_nonzero(trained.weight)),
        photographs=len(corpus.sources),
        annotated=int(corpus.table.annotated.sum()),
    )


def prepare(
    space: Workspace, corpus: Corpus, dataset: str, settings: dict[str, Any], seed: int
) -> tuple[Corpus, Trainer]:
    """Check that the data can train such a model, and compute the features that every fit will share."""
    recipe, borrowed, seen = RECIPES[settings["recipe"]], None, SeenImages()
    table = corpus.table
    _check(table, dataset)
    if table.annotated.any() and all(each.startswith(UNLINKED) for each in table.taxonomy.ids):
        warn(f"No object of {dataset!r} has a synset, so there is no hierarchy. See `synsight link`.")
    if (table.annotated & table.on_disk).any():
        corpus = corpus.without(space, settings["without"])
        backbone = load.backbone(settings["backbone"] or recipe.backbone or load.DEFAULT_BACKBONE)
    else:
        backbone, borrowed, seen = _borrow(space, dataset, settings)
    if recipe.finetune:
        from .tuning import Tuner

        tuner = Tuner(backbone, corpus.sources, space.home, seed, settings["epochs"])
        return corpus, Trainer(recipe, backbone, tuner, seed)
    corpus, features = corpus.with_features(backbone, space.home)
    _check(corpus.table, dataset)  # again, as images may have proved unreadable
    return corpus, Trainer(recipe, backbone, lambda *_: Encoding(features), seed, borrowed, seen)


def _check(table: ImageTable, dataset: str) -> None:
    if len(np.unique(table.labels[table.labelled & table.on_disk])) < 2:
        raise SynsightError(
            f"{dataset!r} has training images of fewer than two classes; "
            "ingest a folder for each class, or a table with a scene column."
        )


def _borrow(space: Workspace, dataset: str, settings: dict[str, Any]) -> tuple[Network, Heads, SeenImages]:
    network, shipped = ready.backbone(), ready.shipped()
    heads = shipped.heads
    if settings["recipe"] != "default" or settings["backbone"] not in (None, network.architecture):
        raise SynsightError(
            f"No image of {dataset!r} has objects to learn from. Ingest a table with an objects "
            f"column, or leave out --recipe and --backbone to use the concepts of {READY!r}."
        )
    warn(f"No image of {dataset!r} has objects, so the model uses the concepts of {READY!r}.")
    if settings["without"]:
        heads = heads.without(
            np.concatenate(find_concepts(space, settings["without"], heads.concepts.tolist()))
        )
    return network, heads, shipped.seen
