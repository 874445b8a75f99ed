"""Train a scene model on a data set in the graph."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core.progress import say, some, warn
from ...errors import SynsightError, check_seed
from ...extract import load, run, segments
from ...extract.images import ImageFile
from ...extract.network import Network
from ...graph.records.datasets import images_on_disk, sources
from ...graph.records.models import Model
from ...graph.records.publish import check_model_name, draft_folder
from ...graph.records.shows import dataset_words
from ...graph.workspace import Workspace
from ...knowledge.wordnet import require_wordnet
from ...ml.bottleneck.checks import objects_suffice
from ...ml.bottleneck.model import PEOPLE, SceneModel
from ...ml.bottleneck.pipeline import Encoder, Encoding, Fit, fit, with_validation
from ...ml.bottleneck.recipes import RECIPES, Recipe
from ...ml.bottleneck.table import ImageTable
from ...ml.regions.student import BACKBONE
from ...results.training import BottleneckTrained
from ...sources.words import read_words
from .advice import advise
from .corpus import Corpus, read
from .names import UNLINKED, concept_name
from .proposing import Proposed, proposed_concepts, read_images, store_phrases
from .seen import listed
from .storage import store

_CLASSES_SHOWN, _REASONS_SHOWN = 12, 4
MOST_EPOCHS = 100
MOST_FILES, MOST_ANNOTATIONS = (
    20_000,
    40_000,
)  # Linear layers gain little from more, and memory stays bounded.


@dataclass(frozen=True)
class Trainer:
    """One way of training, ready for any part of a data set: all of it, or a fold."""

    recipe: Recipe
    backbone: Network
    encode: Encoder
    seed: int
    proposed: Proposed | None = None

    def fit(self, table: ImageTable) -> Fit:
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
    words: str | Path | Iterable[str] | None = None,
    examples: Mapping[str, Iterable[str | Path]] | None = None,
    propose: bool | None = None,
) -> BottleneckTrained:
    """Learn concepts from a data set's images, and its classes from those concepts.

    `without` names concepts to leave out, with their kinds, and `words` are concepts to add. `examples` has
    a few images for any word. `propose` says whether the graph adds concepts to the annotated objects; by
    default it does where those do not tell the classes apart. `epochs` caps the paper's fine-tuning.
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
    settings |= _own_words(
        space, dataset, words, examples or {}, False if RECIPES[recipe].finetune and not propose else propose
    )
    corpus = read(space, dataset)
    if corpus.held_out_split == "val":
        warn(f"{dataset!r} has no labelled test split, so its val split is kept for `synsight evaluate`.")
    corpus, trainer = prepare(space, corpus.training(), dataset, settings, seed)
    fitted = trainer.fit(corpus.table)
    trained = replace(fitted.model, seen=listed(space, [*corpus.sources, *example_files(settings)]))
    concepts = trained.heads.concepts.tolist()
    if unlinked := [concept_name(concept) for concept in concepts if concept.startswith(UNLINKED)]:
        warn(f"Concepts with no synset, so no place in the hierarchy: {some(unlinked)}. See `synsight link`.")
    names = {**(trainer.proposed.names if trainer.proposed else {}), **corpus.own_words}
    if trainer.proposed:
        advise(fitted, corpus.table, trainer.proposed, trainer.recipe)
        store_phrases(space, trainer.proposed, concepts)

    with draft_folder(space) as folder:
        network = trainer.backbone
        if fitted.encoding.network:
            from .tuning import keep

            network = keep(fitted.encoding.network, folder, space.home)
        settings |= {"backbone": network.architecture, "propose": trainer.proposed is not None}
        store(
            space,
            Model(name, "scenes", network, [], [], folder, settings, seed, dataset),
            trained,
            corpus.meanings,
            names,
        )
    return BottleneckTrained(
        model=name,
        recipe=recipe,
        backbone=network.architecture,
        scenes=len(trained.scenes),
        concepts=len(concepts),
        labelled_by_model=int((trained.heads.labelled_by != PEOPLE).sum()),
        weights=int(np.count_nonzero(trained.weight)),
        photographs=len(corpus.sources),
        annotated=int(corpus.table.annotated.sum()),
        rests_on=_rests_on(trained, corpus.table, names),
    )


def prepare(
    space: Workspace, corpus: Corpus, dataset: str, settings: Mapping[str, Any], seed: int
) -> tuple[Corpus, Trainer]:
    """Check that the data can train such a model, and compute the features that every fit will share."""
    recipe, table, propose = RECIPES[settings["recipe"]], corpus.table, settings.get("propose", False)
    _check(table, dataset)
    if table.annotated.any() and all(each.startswith(UNLINKED) for each in table.taxonomy.ids):
        warn(f"No object of {dataset!r} has a synset, so there is no hierarchy. See `synsight link`.")
    if not (table.annotated & table.on_disk).any():
        if recipe.finetune or (propose is False and not settings.get("borrowed")):
            raise SynsightError(
                f"No image of {dataset!r} has objects to learn from. Ingest a table with an objects "
                "column, or leave out --recipe and --no-propose to let the graph propose concepts."
            )
        propose = True
    backbone = load.backbone(settings["backbone"] or recipe.backbone or load.DEFAULT_BACKBONE)
    if recipe.finetune:
        from .tuning import Tuner

        tuner = Tuner(backbone, corpus.sources, space.home, seed, settings["epochs"])
        return corpus.without(space, settings["without"]), Trainer(recipe, backbone, tuner, seed)
    if not (kept := table.sample(MOST_FILES, MOST_ANNOTATIONS, seed)).all():
        warn(f"The model learns from {kept.sum():,} of the {len(kept):,} images, drawn from every class.")
        corpus = corpus.take(kept)
    if propose:
        read_images(space, corpus)  # first, so that its cost is told before any wait
    # SigLIP's pass has cached the default backbone's features, in its own precision.
    shared = segments.precision() if propose and backbone.architecture == BACKBONE else None
    corpus, features = corpus.with_features(backbone, space.home, shared)
    _check(corpus.table, dataset)  # again, as images may have proved unreadable
    if propose is None and (propose := not objects_suffice(corpus.table, features, recipe)):
        say("The objects do not tell the classes apart, so the graph proposes more; --no-propose skips this.")
    corpus, encoding, proposed = encode(
        space, corpus, backbone, features, {**settings, "propose": propose}, seed
    )
    return corpus, Trainer(recipe, backbone, lambda *_: encoding, seed, proposed)


def encode(
    space: Workspace,
    corpus: Corpus,
    backbone: Network,
    features: np.ndarray,
    settings: Mapping[str, Any],
    seed: int,
) -> tuple[Corpus, Encoding, Proposed | None]:
    """The corpus as a model of these settings learns from it, and the labels of any proposed concepts."""
    corpus = corpus.without(space, settings["without"], strict=not settings.get("propose"))
    proposed, concepts = None, corpus.table.taxonomy.ids
    if settings.get("propose"):
        examples = {
            word: run.features(backbone, example_files(settings, word), space.home)[1]
            for word in settings.get("examples", {})
        }
        proposed = proposed_concepts(space, corpus, features, examples, settings, seed)
        needed = not objects_suffice(corpus.table, features, RECIPES["default"])
        proposed = replace(proposed, labels=replace(proposed.labels, needed=needed))
    barred = proposed.barred if proposed else corpus.synonyms(space, concepts, {})
    corpus = replace(corpus, table=replace(corpus.table, barred=barred))
    return corpus, Encoding(features, proposed=proposed and proposed.labels), proposed


def example_files(settings: Mapping[str, Any], word: str | None = None) -> list[ImageFile]:
    """The images that a user gave as examples of a word, or of any."""
    given = settings.get("examples", {})
    return [
        ImageFile(Path(path), digest) for own in given if word in (own, None) for path, digest in given[own]
    ]


def _own_words(
    space: Workspace,
    dataset: str,
    words: str | Path | Iterable[str] | None,
    examples: Mapping[str, Iterable[str | Path]],
    propose: bool | None,
) -> dict[str, Any]:
    """The settings for proposed concepts. Unless words are given, those that `annotate` was given count."""
    if propose is False and (words or examples):
        raise SynsightError("A model labels your words, so leave out --no-propose and --recipe paper.")
    given, files = read_words(words or ()), {}
    for text, images in examples.items():
        if not (word := read_words([text])):
            raise SynsightError("An example needs a word; write it as --example WORD=IMAGE.")
        files.setdefault(word[0], {}).update((file.sha256, str(file.path)) for file in sources(space, images))
    return {
        "propose": True if given or files else propose,
        "words": sorted(dataset_words(space, dataset).phrases.values()) if words is None else given,
        "examples": {word: [[own[digest], digest] for digest in sorted(own)] for word, own in files.items()},
    }


def _rests_on(model: SceneModel, table: ImageTable, names: Mapping[str, str]) -> dict[str, str]:
    concepts, memory, found = model.heads.concepts.tolist(), model.memory, {}
    sizes = np.bincount(table.labels[table.labelled & table.on_disk])
    for scene in np.sort(np.argsort(-sizes, kind="stable")[: min(_CLASSES_SHOWN, np.count_nonzero(sizes))]):
        lift = memory.scores[memory.labels == scene].mean(axis=0) * model.weight[:, scene]
        best = [concepts[at] for at in np.argsort(-lift)[:_REASONS_SHOWN] if lift[at] > 0.1 * lift.max()]
        found[table.scenes[scene]] = ", ".join(names.get(each) or concept_name(each) for each in best)
    return found


def _check(table: ImageTable, dataset: str) -> None:
    if len(np.unique(table.labels[table.labelled & table.on_disk])) < 2:
        raise SynsightError(
            f"{dataset!r} has training images of fewer than two classes; "
            "ingest a folder for each class, or a table with a scene column."
        )
