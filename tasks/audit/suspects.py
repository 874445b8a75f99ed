"""The contexts that are worth a test for a class, and how each is put into an image and taken out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...extract.images import ImageFile
from ...knowledge.relations import Relation, Thing
from ...ml.audit.evidence import ROUNDS, association
from ...ml.audit.looks import CAST, LOOKS, with_look
from ...ml.audit.subject import SEEN
from ...ml.audit.swaps import Picture, swap
from ...ml.audit.things import PICTURE_MARKS, Reading
from ...ml.regions.segments import GRID
from .contest import Contest

Pair = tuple[np.ndarray, np.ndarray]  # an image with a context, and the same without it
FEWEST_DONORS = 4
TRACE = 0.25  # the strength from which an image has too much of a context to stand for its absence
_MOST_SUSPECTS = 4  # things that are tested for one class
_ENOUGH_DONORS = 8  # of the class's own images; with fewer, any image gives the context
_USUAL = 0.25  # of its usual area in the donors
_ROOM = 0.3  # the least share of a filler that is neither its subject nor the context


@dataclass(frozen=True, eq=False)
class Suspect(ABC):
    contest: Contest
    words: list[Thing]  # its name, then near-synonyms
    relation: Relation

    @cached_property
    @abstractmethod
    def strengths(self) -> np.ndarray:
        """[the contest's files]: `strength` of each."""

    @abstractmethod
    def strength(self, file: ImageFile) -> float:
        """From 0 to 1, how clearly any image shows the context. From 0.5 it counts as there."""

    @abstractmethod
    def mask(self, row: int) -> np.ndarray:
        """bool [GRID, GRID]: where one of the contest's images shows it."""

    @cached_property
    @abstractmethod
    def plan(self) -> list[tuple[int, int]]:
        """The row of the host and the number of the donor, for each swap of a test."""

    @abstractmethod
    def edit(self, host: ImageFile, subject: np.ndarray, turn: int) -> Pair:
        """`subject` is by segment, and `turn` chooses the donor and the filler."""

    @property
    def shown(self) -> np.ndarray:
        """[the contest's images]"""
        return self.strengths[: len(self.contest.images)] >= 0.5

    @property
    def has_donors(self) -> bool:
        """Whether enough images show it for a test."""
        return len({donor for _, donor in self.plan}) >= FEWEST_DONORS

    @property
    def testable(self) -> bool:
        return self.has_donors


@dataclass(frozen=True, eq=False)
class Region(Suspect):
    """A context that has a place in the image: a background, an object or a mark."""

    things: Sequence[int]  # of the contest
    also: Callable[[Reading], np.ndarray] | None = None  # further segments that are it
    barred: Sequence[int] = ()  # rows that are no donors

    @cached_property
    def strengths(self) -> np.ndarray:
        return self._saturated(self._areas)

    def strength(self, file: ImageFile) -> float:
        reading = self.contest.reader.reading(file)
        segments = self._segments(
            file, self.contest.things.find(reading), self.contest.subject_of(reading, None)
        )
        return float(self._saturated(reading.areas @ segments))

    @property
    def testable(self) -> bool:
        return self.has_donors and len(self._fillers) > 0

    def mask(self, row: int) -> np.ndarray:
        contest = self.contest
        return self._segments(contest.files[row], contest.found[row], contest.subjects[row])[
            contest.grids[row]
        ]

    @cached_property
    def plan(self) -> list[tuple[int, int]]:
        """Each donor gives its context to one image of the class and to one of a rival."""
        donors, sides = self.donors, [np.flatnonzero(s) for s in (self.contest.members, self.contest.rivals)]
        plan = []
        for turn in range(min(ROUNDS[-1] // 2, max(map(len, sides))) if len(donors) else 0):
            for side in sides:
                host, other = side[-1 - turn % len(side)], side[-1 - (turn + 1) % len(side)]
                plan.append((int(other if host == donors[turn % len(donors)] else host), turn % len(donors)))
        return plan

    def edit(self, host: ImageFile, subject: np.ndarray, turn: int) -> Pair:
        contest = self.contest
        found = contest.things.find(contest.reader.reading(host))
        donor, filler = (
            self._picture(contest.files[row], contest.found[row], contest.subjects[row])
            for row in (self.donors[turn % len(self.donors)], self._filler(host, turn))
        )
        behind = not contest.place and self.words[0].concept not in PICTURE_MARKS
        return swap(self._picture(host, found, subject), donor, filler, behind=behind)

    @cached_property
    def _areas(self) -> np.ndarray:
        return np.array([self.mask(row).mean() for row in range(len(self.contest.files))])

    @cached_property
    def _enough(self) -> float:
        """The area from which an image counts as showing it. A twig is no forest."""
        return max(SEEN, _USUAL * float(np.median(self._areas[self.donors]))) if len(self.donors) else SEEN

    def _saturated(self, areas: np.ndarray) -> np.ndarray:
        return areas / (areas + self._enough)

    def _segments(self, file: ImageFile, found: np.ndarray, subject: np.ndarray) -> np.ndarray:
        segments = np.isin(found, self.things)
        if self.also:
            segments |= self.also(self.contest.reader.reading(file))
        return segments & ~subject if self.relation.name == "context" else segments

    def _picture(self, file: ImageFile, found: np.ndarray, subject: np.ndarray) -> Picture:
        reader, context = self.contest.reader, self._segments(file, found, subject)
        grid = reader.reading(file).grid
        return Picture(reader.pixels(file), (subject & ~context)[grid], context[grid])

    @cached_property
    def donors(self) -> np.ndarray:
        """Rows: the half of the class's images with the context that show most of it."""
        carriers = np.setdiff1d(np.flatnonzero(self._areas >= SEEN), np.array(self.barred, int))
        count = len(self.contest.images)
        own = carriers[np.isin(carriers, np.flatnonzero(self.contest.members)) | (carriers >= count)]
        rows = own if len(own) >= _ENOUGH_DONORS else carriers
        clearest = np.argsort(-self._areas[rows], kind="stable")[: max(_ENOUGH_DONORS, len(rows) // 2)]
        return rows[np.sort(clearest)]

    def _filler(self, host: ImageFile, turn: int) -> int:
        return next(
            (row for row in np.roll(self._fillers, -turn)[:2] if self.contest.files[row] != host),
            self._fillers[0],
        )

    @cached_property
    def _fillers(self) -> np.ndarray:
        """Images of other classes that lack the context, and if possible have much room.

        There may be none. With snow behind every wolf, a test for husky would compare snow with snow.
        """
        contest, rows = self.contest, np.flatnonzero(~self.contest.members)
        room = np.array(
            [1 - (contest.subjects[at][contest.grids[at]] | self.mask(at)).mean() for at in rows.tolist()]
        )
        roomy, free = room >= _ROOM, self._areas[rows] < SEEN
        lacking = free | (self.strengths[rows] < TRACE)
        for good in (roomy & free, roomy & lacking):
            if good.sum() >= FEWEST_DONORS:
                return rows[good]
        if lacking.sum() < FEWEST_DONORS:
            return rows[:0]
        return rows[lacking & (room >= np.median(room[lacking]))]


@dataclass(frozen=True, eq=False)
class Appearance(Suspect):
    """A look of the whole image."""

    look: int
    usual: float  # its measure in images that lack it
    amount: float  # by how much the measure is greater in those that have it

    @cached_property
    def strengths(self) -> np.ndarray:
        return np.array(list(map(self.strength, self.contest.files)))

    def strength(self, file: ImageFile) -> float:
        value = self.contest.reader.looks(file)[self.look]
        return float(np.clip((value - self.usual) / self.amount, 0, value >= LOOKS[self.look].floor))

    @property
    def has_donors(self) -> bool:
        """Any model may be upset by a look that it has never met, and that is no shortcut."""
        return super().has_donors and self.shown.sum() >= FEWEST_DONORS

    def mask(self, row: int) -> np.ndarray:
        return np.ones((GRID, GRID), bool)

    @cached_property
    def plan(self) -> list[tuple[int, int]]:
        """Blur cannot be undone, so the hosts are the images that lack the look. Each is its own unit."""
        hosts = np.flatnonzero(~self.shown & (self.contest.members | self.contest.rivals))
        return [(host, host) for host in np.random.default_rng(0).permutation(hosts)[: ROUNDS[-1]].tolist()]

    def edit(self, host: ImageFile, subject: np.ndarray, turn: int) -> Pair:
        pixels, look = self.contest.reader.pixels(host), LOOKS[self.look]
        if look.reversible and self.strength(host) >= 0.5:
            return pixels, with_look(pixels, look, -self.amount)
        return with_look(pixels, look, self.amount), pixels


def suspects_of(contest: Contest) -> Iterator[Suspect]:
    """The things and looks that go with the class, and are not known to belong to it."""
    count = len(contest.images)
    areas = contest.areas[:count]
    scores = association(np.sqrt(areas), contest.members, contest.odds)
    worth = np.flatnonzero((scores >= 1) & ((areas >= SEEN).sum(0) >= FEWEST_DONORS))
    regions = (region_of(contest, thing) for thing in worth[np.argsort(-scores[worth])].tolist())
    yield from [each for each in regions if not each.relation.belongs and each.has_donors][:_MOST_SUSPECTS]
    for family in dict.fromkeys(look.family for look in LOOKS):
        among = [at for at, look in enumerate(LOOKS) if look.family == family]
        if (found := appearance_of(contest, among)) and found.testable:
            yield found


def region_of(contest: Contest, thing: int) -> Region:
    words = list(map(contest.reader.thing, contest.words[thing])) or [Thing("unnamed region", None)]
    return Region(contest, words, contest.relation(thing), [thing])


def appearance_of(contest: Contest, among: Sequence[int], *, asked: bool = False) -> Appearance | None:
    """The look that goes most with the class. None if none does, unless the user `asked` about these."""
    values = np.stack([contest.reader.looks(image.source)[list(among)] for image in contest.images])
    scores = association(values, contest.members, contest.odds)
    own, others = (
        np.quantile(values[side], (0.5, 0.75), axis=0) for side in (contest.members, ~contest.members)
    )
    shifts, spreads = (own - others).max(0), np.diff(np.quantile(values, (0.15, 0.85), axis=0), axis=0)[0]
    first = LOOKS[among[0]]
    # A class whose rivals have a magenta cast is greener than they are, and has no green cast for all that.
    real = own[1] > max(first.floor, others[1].max() / 2 if first.family == CAST else -np.inf)
    worth = (scores >= 1) & real
    if not worth.any() and not asked:
        return None
    # A magenta cast raises red and blue too, but leaves most of its own hue.
    best = int(np.where(worth | ~worth.any(), own[1], -np.inf).argmax())
    look, usual, amount = LOOKS[among[best]], others[0, best], shifts[best]
    if amount < look.least:  # The classes have it alike, so it is measured by how far images differ.
        usual, amount = np.quantile(values[:, best], 0.15), max(spreads[best], 3 * look.least * asked)
        if amount < 3 * look.least:
            return None
    words = [Thing(look.name, look.concept)]
    return Appearance(contest, words, contest.look_relation(), among[best], float(usual), float(amount))
