"""Concepts that nobody annotated: the graph proposes them, and a text-image model labels them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from ...core.progress import say
from ...core.threads import groups
from ...extract.images import ImageFile
from ...extract.regions import RegionCache, open_regions
from ...extract.segments import time_for
from ...graph import writer
from ...graph.schema import phrase_id
from ...graph.workspace import Workspace
from ...knowledge.linking.lexicon import Lexicon
from ...knowledge.linking.words import singulars
from ...knowledge.phrases import phrase_change, phrase_heads
from ...knowledge.proposals import kinds_of, propose
from ...knowledge.textures import texture_looks
from ...knowledge.wordnet import load_lexicon
from ...ml.bottleneck import labelling
from ...ml.bottleneck.concepts import Taxonomy
from ...ml.bottleneck.model import EXAMPLES, MODEL
from ...ml.bottleneck.pipeline import fewest
from ...ml.bottleneck.proposed import MOST_PROPOSED, ModelLabels
from ...ml.bottleneck.table import ImageTable
from ...ml.regions.segments import Segments
from ...ml.regions.vocabulary import THING, shipped_vocabulary
from .corpus import Corpus, read_taxonomy
from .looks import label_looks, word_vectors
from .names import find_concepts
from .synonyms import spoken

MOST_IMAGES = 4000  # that SigLIP labels. The heads that learn from those score all the others.
_BUILDING, _STRUCTURE = "building.n.01", "structure.n.01"
# The price of a word rises from 1 at this log prior to _RARE at 0. A shape costs more than a colour.
_COMMON, _RARE, _SHAPE = 7.0, 6.0, 2.0
_MANY = 25, 90  # Between these numbers of classes, fainter and rarer words come to be needed.
_USUAL = 1.5  # the log prior of a word that is common enough to be composed into a phrase


@dataclass(frozen=True)
class Proposed:
    labels: ModelLabels
    names: Mapping[str, str]  # of the concepts, by id
    heads: Mapping[str, str | None]  # for each phrase's id, the synset that it is a kind of
    barred: Mapping[str, set[str]]  # for each class, the concepts that may not be its reasons
    foreign: bool  # whether everyday words do not fit the images
    lexicon: Lexicon


def read_images(space: Workspace, corpus: Corpus) -> np.ndarray:
    """Have SigLIP read a sample of the files, even among the classes. Returns the places of those read."""
    shown = corpus.table.take(corpus.table.on_disk)
    order = np.argsort(shown.labels, kind="stable")
    turn = np.arange(len(order)) - np.searchsorted(shown.labels[order], shown.labels[order])
    photos = np.sort(shown.photos[order[np.argsort(turn, kind="stable")[:MOST_IMAGES]]])
    files = [corpus.sources[photo] for photo in photos]
    with open_regions(space.home) as cache:
        if unread := len(cache.lacking(files, True)):
            say(
                f"SigLIP 2, a download of 1.5 GB the first time, labels concepts in {unread:,} images. "
                f"That takes {time_for(unread, True)}, and only once."
            )
        cache.fill(files, True)
        read = cache.teachers(files)
    return photos[[file.sha256 in read for file in files]]


def proposed_concepts(
    space: Workspace,
    corpus: Corpus,
    features: np.ndarray,
    examples: Mapping[str, np.ndarray],
    settings: Mapping[str, Any],
    seed: int,
) -> Proposed:
    """`features` are the corpus's files', and `examples` those of the images that a user gave for a word."""
    photos, vocabulary, lexicon = read_images(space, corpus), shipped_vocabulary(), load_lexicon(space)
    files = [corpus.sources[photo] for photo in photos]
    shown, least = corpus.table.take(np.isin(corpus.table.photos, photos)), fewest(len(photos))
    asked = sorted({*settings.get("words", ()), *examples})
    with open_regions(space.home) as cache:
        wholes, foreign = np.stack([each.whole for each in _segments(cache, files)]), cache.are_foreign(files)
        graph = propose(space.store, lexicon, _subjects(corpus, shown, wholes, foreign), _usual_words())
        looks = texture_looks(lexicon) if foreign else graph.looks
        described = label_looks(cache, looks, wholes, _segments(cache, files), least)
        vectors = dict(zip(asked, word_vectors(cache, asked), strict=True))
        favoured = np.isin(vocabulary.names, list(graph.own if foreign else graph.nouns))
        if foreign:  # Such pictures fit every word badly, so only what the classes consist of is tried.
            nouns, evidence = np.flatnonzero(favoured & (vocabulary.roles == THING)), None
        else:
            nouns, evidence = labelling.noun_evidence(wholes, _segments(cache, files), vocabulary, favoured)

    asked_ids, noun_ids = list(map(_concept_of, asked)), vocabulary.concepts[nouns].tolist()
    names = dict(zip(noun_ids, vocabulary.names[nouns].tolist(), strict=True))
    names |= {phrase_id(text): text for text in described} | dict(zip(asked_ids, asked, strict=True))
    heads = phrase_heads(lexicon, {each: names[each] for each in asked_ids if each not in vocabulary.index})
    heads |= {phrase_id(text): head for text, head in looks.phrases.items()}
    taxonomy = read_taxonomy(space, [*shown.taxonomy.ids, *names], heads)
    dropped = find_concepts(space, settings["without"], taxonomy.ids, {**names, **corpus.own_words})
    gone = _with_kinds(taxonomy, [at for found in dropped for at in found])
    repeating = _repeating(space, lexicon, taxonomy, corpus, names, noun_ids)
    # SigLIP is unsure of shapes, and would give a crow the webbed feet of other black birds.
    barred = {
        scene: own | set(map(phrase_id, graph.unfounded.get(scene, ()))).difference(asked_ids)
        for scene, own in repeating.items()
    }
    wanted = ~np.isin(noun_ids, [*gone, *graph.kin])

    reach = float(np.interp(len(shown.scenes), _MANY, (0, 1)))
    # In order of preference, as the later of two that cannot be told apart is dropped.
    columns = {phrase_id(text): column for text, column in described.items()}
    of_nouns = labelling.label_nouns(wholes, nouns, evidence, wanted, vocabulary, least, reach)
    columns |= {noun_ids[at]: of_nouns[:, at] for at in np.argsort(-vocabulary.priors[nouns], kind="stable")}
    mine = {}
    for concept, word in zip(asked_ids, asked, strict=True):
        if word in examples:
            mine[concept] = labelling.label_like(features[photos], examples[word], wholes @ vectors[word])
        elif concept in columns and (columns[concept] > 0.5).sum() >= least:
            mine[concept] = columns[concept]
        else:
            mine[concept] = labelling.label_seen(wholes, vectors[word][None], vocabulary, least)[:, 0]
    columns = {concept: column for concept, column in (mine | columns | mine).items() if concept not in gone}

    concepts, values = (
        np.array(list(columns), str),
        np.array(list(columns.values())).reshape(-1, len(photos)).T,
    )
    listed = shown.taxonomy.places(concepts.tolist())  # What people listed is there, however seldom.
    values[:, listed >= 0] = np.maximum(values[:, listed >= 0], shown.truth(listed[listed >= 0]).toarray())
    steered = np.where(np.isin(concepts, list(map(_concept_of, examples))), EXAMPLES, MODEL)
    others = np.flatnonzero(
        (vocabulary.roles == THING) & ~np.isin(vocabulary.concepts, [*graph.kin.union(*repeating.values())])
    )
    random = wholes @ vocabulary.vectors[np.random.default_rng(seed).permutation(others)[:MOST_PROPOSED]].T
    shapes = [text for each in looks.traits if not (foreign or each.always) for text in each.texts]
    rarity = (1 - reach) * (_COMMON - vocabulary.priors[nouns]).clip(0) / _COMMON
    prices = dict(zip(noun_ids, _RARE**rarity, strict=True))
    prices |= {phrase_id(text): _SHAPE for text in shapes}
    priced = np.array([1 if concept in mine else prices.get(concept, 1) for concept in columns], float)
    labels = ModelLabels(
        concepts, photos, values, steered, priced, np.isin(concepts, asked_ids), taxonomy, random
    )
    return Proposed(labels, names, heads, barred, foreign, lexicon)


def store_phrases(space: Workspace, proposed: Proposed, concepts: Sequence[str]) -> None:
    """Make a node of each phrase among the concepts. One that the graph has stays as it is."""
    phrases = [concept for concept in concepts if concept in proposed.heads]
    known = writer.find(space.store, phrases)
    if new := {concept: proposed.names[concept] for concept in phrases if concept not in known}:
        change = phrase_change(proposed.lexicon, new, proposed.heads)
        with space.writing() as transaction:
            writer.stage(space.store, change).switch(transaction)


def _usual_words() -> dict[str, str]:
    """The synset of each common shipped word, the commonest first."""
    vocabulary = shipped_vocabulary()
    usual = np.argsort(-vocabulary.priors, kind="stable")[: (vocabulary.priors >= _USUAL).sum()]
    return dict(zip(vocabulary.names[usual].tolist(), vocabulary.concepts[usual].tolist(), strict=True))


def _concept_of(word: str) -> str:
    """The id of a user's word: a synset's if the package has the word, and else a phrase's."""
    vocabulary = shipped_vocabulary()
    shipped = (vocabulary.concepts[vocabulary.names == form] for form in (word, *singulars(word)))
    return next((str(found[0]) for found in shipped if len(found)), phrase_id(word))


def _segments(cache: RegionCache, files: Sequence[ImageFile]) -> Iterator[Segments]:
    for group in groups(files, 256):
        found = cache.segments(group)
        yield from (found[file.sha256] for file in group)


def _subjects(corpus: Corpus, shown: ImageTable, wholes: np.ndarray, foreign: bool) -> dict[str, list[str]]:
    """Each class's synset and, where its name gives no sure one, that of the word nearest its images."""
    vocabulary, subjects = shipped_vocabulary(), {}
    for at, scene in enumerate(shown.scenes):
        own = subjects[scene] = [synset] if (synset := corpus.meanings.get(scene)) else []
        if not foreign and (scene in corpus.doubtful or not own) and (shown.labels == at).any():
            nearest = (vocabulary.vectors @ wholes[shown.labels == at].mean(axis=0)).argmax()
            own.append(str(vocabulary.concepts[nearest]))
    return subjects


def _repeating(
    space: Workspace,
    lexicon: Lexicon,
    taxonomy: Taxonomy,
    corpus: Corpus,
    names: Mapping[str, str],
    proposed: Sequence[str],
) -> dict[str, set[str]]:
    """Each class's synonyms, the proposed nouns that are its kinds, and the concepts with its name in theirs.

    SigLIP would find a "kitchen table" in any kitchen. Nor is one building a reason for another.
    """
    found = corpus.synonyms(space, taxonomy.ids, names)
    for scene, own in found.items():
        synset, name = corpus.meanings.get(scene), f" {spoken(scene)} "
        roots = [synset or "", *[_BUILDING] * (_STRUCTURE in lexicon.lineage(synset or ""))]
        own |= kinds_of(lexicon, roots).intersection(proposed) - {_BUILDING}
        own |= {concept for concept, text in names.items() if name in f" {text} "}
    return found


def _with_kinds(taxonomy: Taxonomy, places: Sequence[int]) -> set[str]:
    return set(compress(taxonomy.ids, taxonomy.above[:, np.array(places, int)].sum(axis=1) > 0))
