"""Let a data set's images choose among the senses of its class and object names."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..core.progress import progress, say, some
from ..extract.images import ImageFile
from ..extract.regions import RegionCache
from ..graph.schema import dataset_key
from ..graph.workspace import Workspace
from ..knowledge.linking.images import MOST_IMAGES, caption, sense_odds
from ..knowledge.linking.lexicon import Lexicon
from ..knowledge.linking.senses import Link
from ..knowledge.wordnet import load_lexicon
from .link import labels_of, link_dataset, links_of, stored_odds

_SURE = 0.9  # Links with this much confidence are nearly all right.


def settle_senses(
    space: Workspace, dataset: str, cache: RegionCache, files: Sequence[ImageFile], *, every: bool = True
) -> None:
    """Store each ambiguous label's evidence, and link again if that is new. Corrections stay as they are.

    A sense's caption costs as much as an image, so without `every` only unsure class names are weighed.
    """
    scope, by_hash = dataset_key(dataset), {file.sha256: file for file in files}
    before = space.store.rows("datasets/labels", scope=scope)
    stored = stored_odds(space, scope)
    unsure = {
        row["key"]
        for row in before
        if row["kind"] == "class" and ((row["confidence"] or 1) < _SURE or row["key"] in stored)
    }
    if not (before if every else unsure):
        return
    lexicon = load_lexicon(space)
    links = links_of(lexicon, labels_of(before), {})
    links = {key: link for key, link in links.items() if every or key in unsure}
    rows = space.store.rows("links/images", keys=list(links), most=MOST_IMAGES)
    images = {row["key"]: [by_hash[key] for key in row["images"] if key in by_hash] for row in rows}
    odds = {**({} if every else stored), **odds_of(lexicon, links, images, cache)}
    if odds == stored:
        return
    old = {(row["kind"], row["name"]): row["synset"] for row in before}
    changed = [
        f"{row.object} to {row.synset}"
        for row in link_dataset(space, dataset, {}, odds)
        if row.synset != old.get((row.kind, row.object), row.synset)
    ]
    if changed:
        say(f"The images changed the sense of {some(changed)}.")


def odds_of(
    lexicon: Lexicon, links: Mapping[str, Link], images: Mapping[str, Sequence[ImageFile]], cache: RegionCache
) -> dict[str, dict[str, float]]:
    """For each label that has images and several senses, the log odds of its likeliest senses."""
    senses = {
        label: (link.synset, *link.alternatives)
        for label, link in links.items()
        if link.alternatives and images.get(label)
    }
    vectors = cache.embed([caption(lexicon[sense]) for own in senses.values() for sense in own])
    odds = {}
    for label, own in progress("Choosing senses", senses.items()):
        if segments := cache.segments(images[label]):
            captions = np.stack([vectors[caption(lexicon[sense])] for sense in own])
            odds[label] = sense_odds(own, captions, segments.values())
    return odds
