"""Rewrite ml/regions/vocabulary.npz: the visible concepts, chosen by rule from WordNet and ConceptNet.

python benchmarks/vocabulary.py CONCEPTNET_FILE

It sees no image and no data set's labels. It takes about six minutes of one core with bfloat16.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from pathlib import Path

import click
import numpy as np
from transformers import AutoTokenizer
from vocabulary_rules import BRANCHES, FOREIGN, HIDDEN, LANDSCAPES, LISTED, PLACES, SCENES, VAGUE, WATER

from synsight.core.device import choose_device
from synsight.extract.segments import precision
from synsight.extract.siglip import MODEL, embed_texts
from synsight.knowledge.linking.lexicon import Lexicon, Sense
from synsight.knowledge.linking.typical import strangeness
from synsight.ml.regions import vocabulary
from synsight.ml.regions.segments import quantise, unit
from synsight.sources.conceptnet import read_conceptnet
from synsight.sources.records import Synset
from synsight.sources.wordnet import find_wordnet, read_wordnet

LISTED_USE = 100  # A listed word counts as a common one.


class Usage:
    """How much each word is used for something visible."""

    def __init__(
        self, lexicon: Lexicon, synsets: list[Synset], conceptnet: Path, tokens: Collection[str]
    ) -> None:
        self.lexicon, self.tokens = lexicon, tokens
        found = read_conceptnet(conceptnet)
        terms = [term.split("/")[3].replace("_", " ") for term in found.terms]

        def count(end: int, *relations: str) -> Counter[str]:
            return Counter(terms[at] for relation in relations for at in found.edges[relation][end].tolist())

        self.located = count(0, "AT_LOCATION")  # how often people say where one is found
        self.facts = count(0, "AT_LOCATION", "MADE_OF", "USED_FOR", "HAS_PROPERTY", "CAPABLE_OF")
        self.facts += count(1, "AT_LOCATION", "MADE_OF")
        self.mentions = Counter(word for synset in synsets for word in gloss_words(synset))

    def senses(self, word: str) -> list[Sense]:
        return [
            s for s in self.lexicon.senses(word) if s.lemma == word and is_visible(self.lexicon, s.synset)
        ]

    def share(self, word: str) -> float:
        """The share of a noun's uses that are visible. A caption favours those threefold."""
        every = [sense for sense in self.lexicon.senses(word) if sense.lemma.lower() == word]
        visible = sum((sense.count + 1) / sense.rank for sense in self.senses(word))
        return 3 * visible / (2 * visible + sum((sense.count + 1) / sense.rank for sense in every))

    def use(self, word: str) -> float:
        """Tagged uses, ConceptNet's facts, mentions in glosses, kinds, and being a single token."""
        senses = self.senses(word)
        kinds = sum(min(len(self.lexicon.children.get(s.synset.id, ())), 8) for s in senses if not s.position)
        written = self.share(word) * self.mentions[word] + kinds
        return sum(s.count for s in senses) + self.facts[word] + written / 4 + 2 * (f"▁{word}" in self.tokens)

    def is_candidate(self, word: str) -> bool:
        share = self.share(word)
        return (share >= 0.4 and self.use(word) >= 1) or (share > 0.1 and self.facts[word] >= 5)


def is_under(lexicon: Lexicon, synset: str, roots: Collection[str]) -> bool:
    return not lexicon.lineage(synset).isdisjoint(roots)


def is_visible(lexicon: Lexicon, synset: Synset) -> bool:
    return (
        not synset.instance
        and is_under(lexicon, synset.id, BRANCHES)
        and not is_under(lexicon, synset.id, HIDDEN)
    )


def gloss_words(synset: Synset) -> set[str]:
    """Its words and pairs of words, also without a final s."""
    single = re.findall(r"[a-z'-]+", synset.gloss.lower())
    found = {*single, *map(" ".join, pairwise(single))}
    return found | {word.removesuffix("s") for word in found}


def agreement(lexicon: Lexicon, sense: Sense, vectors: dict[str, np.ndarray]) -> float:
    """Whether the text model means this sense: the word's mean cosine with its three nearest relatives."""
    synset = sense.synset
    near = (
        *synset.parents,
        *synset.parts,
        *lexicon.wholes.get(synset.id, ()),
        *lexicon.children.get(synset.id, ()),
    )
    words = {*synset.lemmas, *(lemma for kin in near for lemma in lexicon[kin].lemmas), *gloss_words(synset)}
    words |= {lexicon[sibling].lemmas[0] for parent in synset.parents for sibling in lexicon.children[parent]}
    cosines = sorted(
        float(vectors[word] @ vectors[sense.lemma]) for word in words - {sense.lemma} if word in vectors
    )
    return float(np.mean(cosines[-3:])) if cosines else 0.0


def choose_words(
    usage: Usage, words: Sequence[str], vectors: dict[str, np.ndarray]
) -> dict[str, tuple[str, float]]:
    """For each concept, its word, and the use of all the words that mean it."""

    def odds(pair: tuple[Sense, float]) -> float:
        sense, fit = pair
        habit = 0.8 * math.log1p(sense.count) - 0.5 * math.log1p(sense.position) - 0.3 * math.log(sense.rank)
        return habit - 0.1 * (strangeness(sense) or 0) + 8 * fit

    meant = defaultdict(list)
    for word in words:
        sense, fit = max(((s, agreement(usage.lexicon, s, vectors)) for s in usage.senses(word)), key=odds)
        if fit >= (0.1 if usage.share(word) > 0.95 else 0.2):  # A word with one sense needs less proof.
            use = usage.use(word) * usage.share(word)
            meant[sense.synset.id].append((use / (1 + sense.position / 2), word, use))
    chosen = {concept: (max(own)[1], sum(use for *_, use in own)) for concept, own in meant.items()}
    return chosen | {concept: (word, LISTED_USE) for word, concept in LISTED.items()}


def ancestry(lexicon: Lexicon, concepts: Sequence[str]) -> np.ndarray:
    index = {concept: at for at, concept in enumerate(concepts)}
    pairs = [
        (at, index[above])
        for at, own in enumerate(concepts)
        for above in lexicon.lineage(own)
        if above in index
    ]
    return np.array(sorted(pairs), np.int32)


def vague(usage: Usage, chosen: dict[str, tuple[str, float]], vectors: dict[str, np.ndarray]) -> set[str]:
    """Concepts such as `device`, whose many kinds are unlike their word, and that nobody finds in a place."""
    concepts, cosines = list(chosen), defaultdict(list)
    for kind, above in ancestry(usage.lexicon, concepts).tolist():
        if kind != above:
            cosines[concepts[above]].append(
                vectors[chosen[concepts[kind]][0]] @ vectors[chosen[concepts[above]][0]]
            )
    return {
        concept
        for concept, own in cosines.items()
        if len(own) > 10 and np.mean(own) < 0.25 and usage.located[chosen[concept][0]] < 5
    } - set(LISTED.values())


def build(
    usage: Usage, synsets: list[Synset], embed: Callable[[list[str]], np.ndarray]
) -> dict[str, np.ndarray]:
    lexicon = usage.lexicon
    lemmas = {
        word
        for s in synsets
        if is_visible(lexicon, s)
        for word in s.lemmas
        if word.islower() and len(word) > 2
    }
    words = [word for word in sorted(lemmas - LISTED.keys()) if usage.is_candidate(word)]
    every = [*words, *LISTED]
    raw = dict(zip(every, embed([vocabulary.PROMPT.format(word) for word in every]), strict=True))
    mean = np.mean(list(raw.values()), 0)
    centred = {word: unit(vector - mean) for word, vector in raw.items()}
    chosen = choose_words(usage, words, centred)
    concepts = sorted(chosen.keys() - vague(usage, chosen, centred) - VAGUE)

    def prior(concept: str) -> float:
        word, use = chosen[concept]
        counts = (use + 1) * (sum(lexicon[concept].counts) + 0.5) * (usage.located[word] + 0.5)
        # A word for a place tends to spread over all that is in it.
        landscape = concept != WATER and is_under(lexicon, concept, LANDSCAPES)
        return 2 / 3 * math.log(counts) - 2 * is_under(lexicon, concept, PLACES) - 4 * landscape

    scenes = [is_under(lexicon, c, SCENES) and not is_under(lexicon, c, ["house.n.01"]) for c in concepts]
    return {
        "concepts": np.array(concepts),
        "names": np.array([chosen[concept][0] for concept in concepts]),
        "roles": np.where(scenes, vocabulary.SCENE, vocabulary.THING).astype(np.int8),
        "priors": np.array([prior(concept) for concept in concepts], np.float32),
        "vectors": quantise(np.stack([raw[chosen[concept][0]] for concept in concepts])),
        "is_a": ancestry(lexicon, concepts),
        "foreign": quantise(embed(list(FOREIGN))),
        "mean_word": mean,
    }


@click.command(help=__doc__)
@click.argument("conceptnet", type=click.Path(exists=True, path_type=Path))
def main(conceptnet: Path) -> None:
    synsets = read_wordnet(find_wordnet())
    usage = Usage(Lexicon(synsets), synsets, conceptnet, AutoTokenizer.from_pretrained(MODEL).get_vocab())
    arrays = build(usage, synsets, lambda texts: embed_texts(texts, choose_device(), precision()))
    np.savez_compressed(vocabulary.FILE, **arrays)
    print(f"{len(arrays['concepts']):,} concepts in {vocabulary.FILE.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
