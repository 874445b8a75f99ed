"""Have SigLIP say which images have each phrase for a colour, a shape or a texture."""

from collections.abc import Iterable, Sequence

import numpy as np

from ...extract.regions import RegionCache
from ...knowledge.looks import Looks
from ...ml.bottleneck.labelling import label_seen
from ...ml.bottleneck.parts import label_choices, label_colours, read_parts
from ...ml.regions.segments import Segments
from ...ml.regions.vocabulary import PROMPT, THING, shipped_vocabulary

_COMMON = 60  # the commonest shipped words, which compete with a plant's parts for its segments
_PLANTS = (
    "plant.n.02",
    "plant_part.n.01",
    "leaf.n.01",
    "fruit.n.01",
    "flower.n.01",
    "tree.n.01",
    "grass.n.01",
)


def word_vectors(cache: RegionCache, texts: Sequence[str]) -> np.ndarray:
    """[texts, D]."""
    prompts = list(map(PROMPT.format, texts))
    return np.array(list(map(cache.embed(prompts).__getitem__, prompts)))


def label_looks(
    cache: RegionCache, looks: Looks, wholes: np.ndarray, images: Iterable[Segments], least: int
) -> dict[str, np.ndarray]:
    """Labels [images] by text, colours first. `wholes` are the embeddings of the `images`."""
    if not (texts := list(looks.phrases)):
        return {}
    vectors, places = word_vectors(cache, texts), {text: at for at, text in enumerate(texts)}
    # What the phrases have in common, such as "this is a bird", tells no shape.
    striking = label_seen(wholes, vectors, shipped_vocabulary(), least, less=vectors.mean(axis=0))
    coloured = np.array([vectors[[places[text] for text in part.texts]] for part in looks.colours])
    found = _colours(cache, looks, wholes, images, coloured) if looks.colours else {}
    for trait in looks.traits:
        own = [places[text] for text in trait.texts]
        labels = label_choices(wholes @ vectors[own].T, overlapping=trait.overlapping)
        if not trait.always:
            labels = np.minimum(labels, striking[:, own])
        if trait.within:
            labels = np.minimum(labels, found[trait.within][:, None])
        else:
            found[trait.noun] = np.maximum(found.get(trait.noun, 0), labels.max(axis=1))
        found |= zip(trait.texts, labels.T, strict=True)
    return {text: found[text] for text in texts}


def _colours(
    cache: RegionCache, looks: Looks, wholes: np.ndarray, images: Iterable[Segments], phrases: np.ndarray
) -> dict[str, np.ndarray]:
    """Labels for each part in each colour, and for each part's being shown at all."""
    nouns, vocabulary = [part.noun for part in looks.colours], shipped_vocabulary()
    if len(nouns) == 1:
        labels, shown = label_colours(np.tensordot(wholes, phrases, (1, 2))), np.ones((len(wholes), 1))
    else:
        parts = word_vectors(cache, [f"a {looks.owner}'s {noun}" for noun in nouns] if looks.owner else nouns)
        things = (vocabulary.roles == THING) & ~np.isin(vocabulary.concepts, _PLANTS)
        common = np.argsort(-np.where(things, vocabulary.priors, -np.inf), kind="stable")[:_COMMON]
        labels, shown = read_parts(wholes, images, parts, phrases, vocabulary.vectors[common], vocabulary)
        shown = np.ones_like(shown) if looks.owner else shown
    texts = [text for part in looks.colours for text in part.texts]
    labels = np.minimum(labels, shown[..., None]).reshape(len(wholes), -1)
    return dict(zip([*nouns, *texts], [*shown.T, *labels.T], strict=True))
