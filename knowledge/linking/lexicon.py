"""WordNet's nouns, indexed for linking. Each index is built when it is first needed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import starmap

from ...sources.records import Synset
from .words import squeeze

_REACH = 3  # steps up the hierarchy within which two synsets are neighbours


@dataclass(frozen=True, slots=True)
class Sense:
    """A synset, reached through one of its lemmas."""

    synset: Synset
    position: int  # of that lemma in the synset, from 0

    @property
    def lemma(self) -> str:
        return self.synset.lemmas[self.position]

    @property
    def rank(self) -> int:
        return self.synset.ranks[self.position]

    @property
    def count(self) -> int:
        return self.synset.counts[self.position]


class Lexicon:
    def __init__(self, synsets: Iterable[Synset]) -> None:
        self._by_id = {synset.id: synset for synset in synsets}
        self._lineages: dict[str, frozenset[str]] = {}
        self.neighbourhood = cache(self._neighbourhood)
        self.kinds = cache(self._kinds)

    def __len__(self) -> int:
        return len(self._by_id)

    def __getitem__(self, synset: str) -> Synset:
        return self._by_id[synset]

    def get(self, text: str) -> Synset | None:
        """The synset with this id (`chair.n.01`) or wnid (`n03001627`)."""
        text = text.strip().lower()
        return self._by_wnid.get(text) if text[1:].isdigit() else self._by_id.get(text)

    def senses(self, phrase: str) -> list[Sense]:
        """The senses of a phrase, commonest first, whatever its letter case, spaces and hyphens."""
        found = list(starmap(Sense, self._by_lemma.get(squeeze(phrase), ())))
        if len(found) > 1:
            found.sort(key=lambda sense: (sense.rank, sense.synset.id, sense.position))
        return found

    def __contains__(self, phrase: str) -> bool:
        return squeeze(phrase) in self._by_lemma

    def defined_as(self, gloss: str) -> list[Synset]:
        """The synsets with this gloss. Quoted examples after it are ignored."""
        return self._by_gloss.get(_definition(gloss), [])

    def parents(self, synset: Synset) -> list[Synset]:
        """Users can edit the graph, so a parent may be missing."""
        return [self._by_id[parent] for parent in synset.parents if parent in self._by_id]

    def lineage(self, synset: str) -> frozenset[str]:
        """The ids of a synset and all its ancestors."""
        if synset not in self._lineages:
            found, waiting = set(), [synset]
            while waiting:  # no recursion: an edited graph may have a cycle
                if (ancestor := waiting.pop()) in self._lineages:
                    found |= self._lineages[ancestor]
                elif ancestor in self._by_id and ancestor not in found:
                    found.add(ancestor)
                    waiting += self._by_id[ancestor].parents
            self._lineages[synset] = frozenset(found)
        return self._lineages[synset]

    def _neighbourhood(self, synset: str) -> dict[str, float]:
        """The synset and its near ancestors. To share one says less the further up and the broader it is."""
        found, level = {}, [self._by_id[synset]]
        for step in range(_REACH + 1):
            for ancestor in level:
                found.setdefault(ancestor.id, 0.6**step * min(len(self.lineage(ancestor.id)) / 9, 1.0) ** 4)
            level = [parent for ancestor in level for parent in self.parents(ancestor)]
        return found

    def _kinds(self, synset: str) -> set[str]:
        """What a synset is a kind of: its own and its ancestors' lemmas, squeezed, and its category."""
        above = (lemma for ancestor in self.lineage(synset) for lemma in self._by_id[ancestor].lemmas)
        return {*map(squeeze, above), self._by_id[synset].category.removeprefix("noun.").lower()}

    @cached_property
    def children(self) -> dict[str, list[str]]:
        """The direct kinds and instances of each synset that has any."""
        children = defaultdict(list)
        for synset in self._by_id.values():
            for parent in synset.parents:
                children[parent].append(synset.id)
        return dict(children)

    @cached_property
    def wholes(self) -> dict[str, list[str]]:
        """What each synset that is a part is a part of."""
        wholes = defaultdict(list)
        for synset in self._by_id.values():
            for part in synset.parts:
                wholes[part].append(synset.id)
        return dict(wholes)

    @cached_property
    def _by_wnid(self) -> dict[str, Synset]:
        return {synset.wnid: synset for synset in self._by_id.values()}

    @cached_property
    def _by_lemma(self) -> dict[str, list[tuple[Synset, int]]]:
        index = defaultdict(list)
        for synset in self._by_id.values():
            for position, lemma in enumerate(synset.lemmas):
                index[squeeze(lemma)].append((synset, position))
        return index

    @cached_property
    def _by_gloss(self) -> dict[str, list[Synset]]:
        index = defaultdict(list)
        for synset in self._by_id.values():
            index[_definition(synset.gloss)].append(synset)
        return index


def _definition(gloss: str) -> str:
    return gloss.partition('"')[0].strip("; :").lower()
