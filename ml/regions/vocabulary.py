"""The words that can name a region: the shipped concepts, and a user's phrases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from scipy import sparse

from ..vectors import unit

FILE = Path(__file__).with_name("vocabulary.npz")  # benchmarks/vocabulary.py writes it
PROMPT = "a photo of {}."
THING, SCENE, PHRASE = range(3)  # A scene, such as a kitchen, is said of a whole image and not of a region.
_PHRASE_PRIOR = 0.995  # A user's phrase is expected as much as this quantile of the shipped words.


@dataclass(frozen=True)
class Vocabulary:
    concepts: np.ndarray  # [C] ids
    names: np.ndarray  # [C], the word that stands for each
    roles: np.ndarray  # [C]: THING, SCENE or PHRASE
    priors: np.ndarray  # [C], logarithms, up to a constant
    vectors: np.ndarray  # [C, D]: the unit embedding of each word in PROMPT
    is_a: np.ndarray  # [pairs, 2]: each concept with itself, and with each of its ancestors here
    foreign: np.ndarray  # [F, D]: embeddings of the kinds of picture that these words do not fit
    mean_word: np.ndarray  # [D]

    def with_phrases(
        self, concepts: Sequence[str], names: Sequence[str], vectors: np.ndarray
    ) -> "Vocabulary":
        """A phrase takes the place of a shipped word that is spelt the same."""
        new = np.arange(len(names)) + len(self.names)
        priors = np.where(np.isin(self.names, names), -np.inf, self.priors)
        return replace(
            self,
            concepts=np.append(self.concepts, concepts),
            names=np.append(self.names, names),
            roles=np.append(self.roles, np.full(len(new), PHRASE)),
            priors=np.append(priors, np.full(len(new), np.quantile(self.priors, _PHRASE_PRIOR))).astype("f4"),
            vectors=np.concatenate([self.vectors, unit(vectors)]),
            is_a=np.concatenate([self.is_a, np.stack([new, new], 1)]),
        )

    def similarities(self, embeddings: np.ndarray) -> np.ndarray:
        """[N, C]: cosines with the words less their mean, which is all that words have in common."""
        return (embeddings @ self.vectors.T - (embeddings @ self.mean_word)[:, None]) / self._lengths

    def relatives(self, word: int, most: int) -> np.ndarray:
        """A word's kinds, and its nearest ancestor's other kinds if there are at most so many."""
        if (word, most) not in self._relatives:
            ancestors = self.is_a[self.is_a[:, 0] == word, 1]
            near = ancestors[(ancestors != word) & (self.sizes[ancestors] <= most)]
            root = near[self.sizes[near].argmin()] if len(near) else word
            kinds = self.is_a[self.is_a[:, 1] == root, 0]
            self._relatives[word, most] = np.setdiff1d(kinds, ancestors[ancestors != word])
        return self._relatives[word, most]

    @cached_property
    def sizes(self) -> np.ndarray:
        """[C]: how many concepts each one stands for, itself among them."""
        return np.bincount(self.is_a[:, 1])

    @cached_property
    def breadths(self) -> np.ndarray:
        """[C], from 1: great for a concept whose kinds are many, and are spoken of more often than it is."""
        uses = np.exp(self.priors).clip(1e-9)
        return np.sqrt(self.sizes * (self.kinds @ uses) / uses)

    @cached_property
    def kinds(self) -> sparse.csr_array:
        """[C, C]: row c has a 1 for c and for each of its kinds."""
        return sparse.csr_array((np.ones(len(self.is_a), np.float32), (self.is_a[:, 1], self.is_a[:, 0])))

    @cached_property
    def index(self) -> dict[str, int]:
        return {concept: at for at, concept in enumerate(self.concepts.tolist())}

    @cached_property
    def _relatives(self) -> dict[tuple[int, int], np.ndarray]:
        return {}

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.sqrt(1 - 2 * (self.vectors @ self.mean_word) + self.mean_word @ self.mean_word)


@cache
def shipped_vocabulary() -> Vocabulary:
    with np.load(FILE) as stored:
        arrays = dict(stored)
    return Vocabulary(**arrays | {name: unit(arrays[name]) for name in ("vectors", "foreign")})
