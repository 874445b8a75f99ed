"""One class beside its rivals: what their images show, and which of that is the class itself."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property

import numpy as np

from ...extract.images import ImageFile
from ...knowledge.relations import Relation, Relations, Thing
from ...ml.audit.evidence import log_odds
from ...ml.audit.subject import CENTRAL, SEEN, middle, outer_shares, with_enclosed
from ...ml.audit.things import PICTURE_MARKS, Reading, Things, names, word_shares
from ...ml.vectors import unit
from .reader import Reader
from .sample import Sample

LIKELY = 0.1  # the probability from which a segment's word is looked up in the knowledge graph
_OWN = 0.4  # the probability of a class's own words at which a segment is its subject
_MOSTLY = 0.5
_LARGE = 0.15  # the mean share of a scene's images from which a thing may be what makes the scene
_GOES_WITH = 0.2  # the cosine of two words from which the second belongs in the scene that the first names
_MARK = Relation("context", "a mark on the picture")
_FOREIGN = Relation("unknown", "everyday words do not fit these images")


class Contest:
    """Arrays over images are in the order of `files`: the class's, its rivals', and then some others.

    A user's `examples` come last. They belong to no class, and count in no statistic.
    """

    def __init__(
        self,
        sample: Sample,
        output: int,
        reader: Reader,
        relations: Relations,
        group: Callable[[frozenset[ImageFile]], Things],
        examples: Sequence[ImageFile] = (),
    ) -> None:
        self.output, self.whole, self.reader = output, sample.classes[output], reader
        self._relations, self._between = relations, cache(self._relate)
        own, near, far = sample.line_up(output)
        rows = np.concatenate([own, near, far])
        self.images = [sample.images[row] for row in rows]
        self.files = [*(image.source for image in self.images), *examples]
        self.members, self.rivals = np.isin(rows, own), np.isin(rows, near)
        self.odds = log_odds(sample.logits[rows], output, sample.multilabel)

        readings = list(map(reader.reading, self.files))
        self.things = group(frozenset(self.files))
        self.found = list(map(self.things.find, readings))
        self.grids = [each.grid for each in readings]
        shares = word_shares(readings, self.found, len(self.things), reader.vocabulary)
        self.words = [names(each, reader.vocabulary) for each in shares]  # of each thing, the best first
        self.areas = self._by_thing([each.areas for each in readings])  # [files, things]

        self.place, self.guess = relations.is_place(self.whole), None
        self._known = self._recognised(readings)
        if not (self.place or reader.foreign or self._known):
            self.guess = self._central(readings)
        classes = [[sample.classes[at] for at in sample.outputs_of.get(row, ())] for row in rows.tolist()]
        self._rival_classes = dict.fromkeys(
            each for at in np.flatnonzero(self.rivals) for each in classes[at]
        )
        classes += [[]] * len(examples)
        self.subjects = list(map(self._subject, readings, self.found, classes))
        self.outside = self._by_thing([r.areas * ~s for r, s in zip(readings, self.subjects, strict=True)])

    @cached_property
    def gap(self) -> float:
        """The log odds that set the class apart from its rivals; where few do, their spread."""
        return max(self.odds[self.members].mean() - self.odds[self.rivals].mean(), self.odds.std(), 1e-6)

    def relation(self, thing: int) -> Relation:
        """What a thing is to the class."""
        if not self.words[thing]:
            return _FOREIGN if self.reader.foreign else Relation("unknown", "no word fits it")
        relation = self.relation_of(self.words[thing][0])
        areas, outside = (
            each[: len(self.members)][self.members, thing] for each in (self.areas, self.outside)
        )
        if relation.name != "context" or relation == _MARK:
            return relation
        if outside.sum() < _MOSTLY * areas.sum():
            return Relation("unknown", "it lies where the subject is, and may be a part of it")
        if self.place and not self._known and areas.mean() >= _LARGE:
            return Relation(
                "unknown", "no word for the scene is found in its images, so this may be the scene"
            )
        return relation

    def relation_of(self, word: int) -> Relation:
        return self._between(self.whole, word)

    def as_rival(self, word: int) -> Relation | None:
        """If a word is a rival class, or above or below one. A wolf's body passes for a dog's."""
        for rival in self._rival_classes:
            if (found := self._between(rival, word)).name == "kind":
                itself = found.fact == "the class itself"
                return Relation("rival", f"it is the class {rival.name}" if itself else found.fact)
        return None

    def is_object(self, thing: int) -> bool:
        return not self._is_setting(thing) and not self._is_mark(thing)

    def look_relation(self) -> Relation:
        return _FOREIGN if self.reader.foreign else Relation("context", "a look of the whole picture")

    def subject_of(self, reading: Reading, whole: Thing | None) -> np.ndarray:
        """[S], for any image of the class `whole`."""
        return self._subject(reading, self.things.find(reading), [whole] if whole else [])

    def _relate(self, whole: Thing, word: int) -> Relation:
        thing = self.reader.thing(word)
        relation = self._relations.between(whole, thing)
        if relation.belongs:
            return relation
        if thing.concept in PICTURE_MARKS:
            return _MARK
        if self._relations.is_place(whole) and self._goes_with(whole, word):
            return Relation("contents", f"the text-image model puts {thing.name} close to {whole.name}")
        if self.guess and whole == self.whole:
            guessed = self._relations.between(self.guess, thing)
            fact = f"{guessed.fact}, and {whole.name} is taken to be the {self.guess.name} in its images"
            return Relation(guessed.name, fact) if guessed.belongs or not whole.concept else relation
        return relation

    def _goes_with(self, scene: Thing, word: int) -> bool:
        """WordNet does not know that a highway has cars, but the embeddings of the two words are close."""
        vocabulary = self.reader.vocabulary
        if (at := vocabulary.index.get(scene.concept or "")) is None:
            return False
        one, other = unit(vocabulary.vectors[[at, word]] - vocabulary.mean_word)
        return bool(one @ other >= _GOES_WITH)

    def _named_own(self, reading: Reading, found: np.ndarray, classes: Sequence[Thing]) -> np.ndarray:
        """[S]: the segments whose own words, or whose thing's word, belong to one of the classes."""

        def belongs(word: int) -> bool:
            return any(self._between(whole, word).belongs for whole in classes)

        likely = reading.probabilities >= LIKELY
        own = np.zeros(likely.shape)
        own[likely] = list(map(belongs, reading.words[likely].tolist()))
        by_thing = [at >= 0 and bool(self.words[at]) and belongs(self.words[at][0]) for at in found.tolist()]
        return ((own * reading.probabilities).sum(1) >= _OWN) | by_thing

    def _subject(self, reading: Reading, found: np.ndarray, classes: Sequence[Thing]) -> np.ndarray:
        subject = self._named_own(reading, found, [self.whole, *classes])
        if self.place:
            return subject
        if reading.areas @ subject < SEEN:
            subject = middle(reading) & [at < 0 or not self._is_setting(at) for at in found.tolist()]
        return with_enclosed(reading, subject) & [at < 0 or not self._is_mark(at) for at in found.tolist()]

    def _recognised(self, readings: Sequence[Reading]) -> bool:
        """Whether some word for the class is found in most of its images."""
        rows = np.flatnonzero(self.members).tolist()
        own = [
            readings[at].areas @ self._named_own(readings[at], self.found[at], [self.whole]) for at in rows
        ]
        return bool(np.mean(np.array(own) >= 2 * SEEN) >= _MOSTLY)

    def _central(self, readings: Sequence[Reading]) -> Thing | None:
        """The object in the middle of most of the class's images, which is probably what the class is."""
        rows = np.flatnonzero(self.members)
        outer = self._by_thing([each.areas * outer_shares(each) for each in readings])[rows].sum(0)
        total, usual = self.areas[rows].sum(0), (self.areas[rows] >= SEEN).mean(0) >= _MOSTLY
        for thing in np.argsort(-total).tolist():
            named = self.words[thing] and self.is_object(thing)
            if named and usual[thing] and outer[thing] < CENTRAL * total[thing]:
                self._between.cache_clear()
                return self.reader.thing(self.words[thing][0])
        return None

    def _is_setting(self, thing: int) -> bool:
        return any(self._relations.is_setting(self.reader.thing(word)) for word in self.words[thing][:1])

    def _is_mark(self, thing: int) -> bool:
        return any(self.reader.thing(w).concept in PICTURE_MARKS for w in self.words[thing][:1])

    def _by_thing(self, values: Sequence[np.ndarray]) -> np.ndarray:
        count = len(self.things)
        pairs = zip(self.found, values, strict=True)
        return np.stack([np.bincount(found % (count + 1), own, count + 1)[:count] for found, own in pairs])
