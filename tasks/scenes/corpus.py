"""Read data sets' labels and hierarchy from the graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ...core.threads import groups
from ...extract import run
from ...extract.images import ImageFile
from ...extract.network import Network
from ...graph.records.copies import identities, precedence
from ...graph.records.datasets import Image, images
from ...graph.schema import DOUBTFUL, concept_key, dataset_key
from ...graph.store import side_by_side
from ...graph.workspace import Workspace
from ...ml.bottleneck.concepts import Taxonomy, incidence
from ...ml.bottleneck.table import ImageTable
from .names import UNLINKED, find_concepts
from .synonyms import synonyms

Row = tuple[Image, int, tuple[int, ...]]  # an image, the number of its data set, and its objects' columns


@dataclass(frozen=True)
class Corpus:
    """The images of one or more data sets, with their labels and files."""

    table: ImageTable
    sources: list[ImageFile]  # by the numbers in `table.photos`
    meanings: Mapping[str, str | None]  # each class's synset
    objects: list[str]  # the names of the columns of `table.objects`
    own_words: Mapping[str, str]  # the user's name for each synset that only doubtful links lead to
    doubtful: frozenset[str] = frozenset()  # the classes whose link is doubtful

    @property
    def held_out_split(self) -> str:
        """The split that evaluation scores and training leaves out: val where no test image has a class."""
        splits = set(self.table.splits[self.table.on_disk & self.table.labelled].tolist())
        return "val" if "test" not in splits and {"train", "val"} <= splits else "test"

    def take(self, rows: np.ndarray) -> "Corpus":
        table = self.table.take(rows)
        sources = [self.sources[photo] for photo in table.photos[table.on_disk]]
        numbers = np.where(table.on_disk, np.cumsum(table.on_disk) - 1, -1)
        return replace(self, table=replace(table, photos=numbers), sources=sources)

    def training(self) -> "Corpus":
        """Without the held-out images, and without the classes that only they have."""
        kept = self.take(~np.isin(self.table.splits, ["test", self.held_out_split]))
        scenes = [kept.table.scenes[label] for label in np.unique(kept.table.labels[kept.table.labelled])]
        return kept.relabel(scenes, {scene: at for at, scene in enumerate(scenes)})

    def relabel(self, scenes: Sequence[str], places: Mapping[str, int]) -> "Corpus":
        """Number the classes anew. The images of a class with no place lose their label."""
        numbers = np.array([*(places.get(scene, -1) for scene in self.table.scenes), -1])
        return replace(
            self, table=replace(self.table, scenes=tuple(scenes), labels=numbers[self.table.labels])
        )

    def without(self, space: Workspace, concepts: Sequence[str], *, strict: bool = True) -> "Corpus":
        """Unless `strict`, a concept that no object means is passed over, as it may be a proposed one."""
        found = find_concepts(space, concepts, self.table.taxonomy.ids, self.own_words, strict=strict)
        places = np.array([at for own in found for at in own], dtype=int)
        return replace(self, table=self.table.without(places)) if len(places) else self

    def synonyms(
        self, space: Workspace, concepts: Sequence[str], names: Mapping[str, str]
    ) -> dict[str, set[str]]:
        """For each class, those of the concepts that would only repeat it."""
        meanings = {scene: self.meanings.get(scene) for scene in self.table.scenes}
        return synonyms(space, concepts, meanings, {**names, **self.own_words})

    def with_features(
        self, network: Network, home: Path, precision: str | None = None
    ) -> tuple["Corpus", np.ndarray]:
        """The corpus and its files' features. An image whose file cannot be read keeps only its labels."""
        readable, features = run.features(network, self.sources, home, precision=precision)
        photos = np.where(np.isin(self.table.photos, readable), self.table.photos, -1)
        return replace(self, table=replace(self.table, photos=photos)).take(np.arange(len(photos))), features


def read(space: Workspace, *datasets: str, label_extra: bool = False) -> Corpus:
    """The images of some data sets, copies of an image as one, in an order that only content decides.

    The split `extra` is for the concept heads, so its classes are left out unless asked for.
    """
    links: list[Mapping[str, Any]] = []
    listed: list[tuple[str, Row]] = []
    for number, dataset in enumerate(datasets):
        found, scope = images(space, dataset), dataset_key(dataset)
        columns = {}
        for link in space.store.rows("scenes/objects", scope=scope):
            columns[link["id"]] = len(links)
            links.append(link)
        objects = _contents(space, [image.key for image in found], columns)
        for image in found:
            row = image, number, objects.get(image.key, ())
            listed.append((image.sha256 or f"{number} {image.key.removeprefix(scope)}", row))
    files = [image.source for _, (image, _, _) in listed if image.sha256]
    same = dict(zip((file.sha256 for file in files), identities(space, files), strict=True))
    copies: dict[str, list[Row]] = {}
    for identity, row in listed:
        copies.setdefault(same.get(identity, identity), []).append(row)
    rows = [min(copies[identity], key=_precedence) for identity in sorted(copies)]

    meanings = [link["synset"] or UNLINKED + link["name"] for link in links]
    labels = [image.label if label_extra or image.split != "extra" else None for image, _, _ in rows]
    places = {scene: at for at, scene in enumerate(sorted(set(filter(None, labels))))}
    on_disk = np.array([image.sha256 is not None for image, _, _ in rows], dtype=bool)
    table = ImageTable(
        read_taxonomy(space, meanings),
        tuple(places),
        incidence([own for _, _, own in rows], len(meanings)),
        # No scene is empty, so an image without objects was not annotated.
        np.array([number if own else -1 for _, number, own in rows], dtype=int),
        np.array([places.get(label or "", -1) for label in labels], dtype=int),
        np.where(on_disk, np.cumsum(on_disk) - 1, -1),
        np.array([image.split or "train" for image, _, _ in rows]),
    )
    sources = [image.source for image, _, _ in rows if image.sha256]
    classes = {image.label: image.concept for image, _, _ in rows if image.label}
    doubtful = frozenset(image.label for image, _, _ in rows if image.label and image.doubtful)
    return Corpus(table, sources, classes, [link["name"] for link in links], _own_words(links), doubtful)


def _own_words(links: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    trusted = {link["synset"] for link in links if link["confidence"] >= DOUBTFUL}
    words: dict[str, set[str]] = {}
    for link in links:
        if link["synset"] not in trusted:
            words.setdefault(link["synset"], set()).add(link["name"])
    return {synset: " / ".join(sorted(names)) for synset, names in words.items()}


def _contents(space: Workspace, keys: list[str], columns: Mapping[int, int]) -> dict[str, tuple[int, ...]]:
    """The columns of each image's objects. `columns` are by node id."""

    def fetch(some: list[str]) -> list[tuple[str, tuple[int, ...]]]:
        found = space.store.columns("scenes/contents", keys=some)
        own = (tuple({columns[node] for node in nodes if node in columns}) for nodes in found["objects"])
        return list(zip(found["keys"], own, strict=True))

    return dict(chain.from_iterable(side_by_side(fetch, groups(keys, 5_000))))


def read_taxonomy(
    space: Workspace, meanings: Sequence[str], heads: Mapping[str, str | None] | None = None
) -> Taxonomy:
    """`heads` has the synset that each phrase is a kind of. Where the graph has the phrase, its edges win."""
    phrases = {phrase: [head] if head else [] for phrase, head in (heads or {}).items()}
    ids = {*meanings, *chain.from_iterable(phrases.values())}
    found = space.store.columns("scenes/ancestors", keys=sorted(map(concept_key, ids)))["rows"]
    return Taxonomy.of(meanings, phrases | dict(found))


def _precedence(row: Row) -> tuple[Any, ...]:
    image, _, objects = row
    return *precedence(image), -len(objects), image.label or "", image.sha256 or ""
