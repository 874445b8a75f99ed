"""Find the slices of a class on which a model fails, as words that its images show or lack.

Each half of the images chooses words, and the other half, which had no say, tests them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.stats import false_discovery_control, fisher_exact, rankdata

FEWEST_ERRORS = 8  # in a class. With fewer, its half of them cannot pass the test.
_LEAST_AREA = 0.02  # of an image, for it to show a word
_FEWEST_IMAGES = 4  # of the choosing half, in a slice and outside it
_LEAST_Z = 2.5  # for a slice to be worth a test
_LEAST_GAIN = 0.4  # in z, for one more word
_MOST_WORDS, _MOST_SLICES = 4, 3  # of a slice; of a class
_FALSE_DISCOVERIES = 0.05
_LEAST_NEW = 0.4  # the share of a slice's errors that no earlier slice has
_LEAST_GAP = 0.05  # in accuracy, between a slice and the rest of its class


@dataclass(frozen=True)
class Rule:
    """The images that show any of some words, or with `shown` false, those that show none of them."""

    words: tuple[int, ...]
    shown: bool

    def holds(self, areas: np.ndarray) -> np.ndarray:
        """[N], from the share of each image that each word covers, [N, words]."""
        return (areas[:, self.words] >= _LEAST_AREA).any(1) == self.shown

    def strength(self, areas: np.ndarray) -> np.ndarray:
        """[N]: greater for a plainer example."""
        return areas[:, self.words].sum(1) * (1 if self.shown else -1)


@dataclass(frozen=True)
class Slice:
    output: int
    rule: Rule
    inside: np.ndarray  # the rows of the testing half that are in the slice
    outside: np.ndarray  # the other rows of its class in that half
    p: float  # of Fisher's one-sided exact test


def failing_slices(
    areas: np.ndarray,
    labels: np.ndarray,
    doubts: np.ndarray,
    halves: np.ndarray,
    allowed: dict[int, np.ndarray],
) -> list[Slice]:
    """The slices that pass their test, the least accurate first.

    `areas` is [N, words], and `labels`, `doubts` and `halves` are [N]. A doubt is above 0 for an error,
    and greater for a worse answer: near misses help to choose the words, though only errors count in the
    test. `allowed` marks the words that may name a slice, for each class that is searched.
    """
    tested, wrong = [], doubts > 0
    for (output, words), choosing in product(allowed.items(), (halves, ~halves)):
        own = labels == output
        chooser, tester = np.flatnonzero(own & choosing), np.flatnonzero(own & ~choosing)
        unexplained = np.ones(len(tester), bool)
        for rule in _rules(areas[chooser], rankdata(doubts[chooser]), np.flatnonzero(words)):
            inside = rule.holds(areas[tester])
            # A later slice must explain errors that the earlier ones do not.
            p = _p_value(inside[unexplained], wrong[tester[unexplained]])
            tested.append(Slice(output, rule, tester[inside], tester[~inside], p))
            unexplained &= ~inside
    adjusted = false_discovery_control([each.p for each in tested]) if tested else []
    passed = [
        each
        for each, p in zip(tested, adjusted, strict=True)
        if p <= _FALSE_DISCOVERIES and wrong[each.inside].mean() - wrong[each.outside].mean() >= _LEAST_GAP
    ]
    kept, explained = [], np.zeros(len(labels), bool)
    for each in sorted(passed, key=lambda each: (not each.rule.shown, each.p)):
        # The two halves often find one slice, in the same words or in others.
        errors = each.rule.holds(areas) & wrong & (labels == each.output)
        if (errors & ~explained).sum() > _LEAST_NEW * errors.sum():
            kept.append(each)
            explained |= errors
    return sorted(kept, key=lambda each: -wrong[each.inside].mean())


def _rules(areas: np.ndarray, ranks: np.ndarray, words: np.ndarray) -> Iterator[Rule]:
    """The best rule, then the best among the images that it leaves, and so on."""
    for _ in range(_MOST_SLICES if len(words) and len(ranks) else 0):
        shows = areas[:, words] >= _LEAST_AREA
        (gap, shown, chosen), lacking = (_grow(shows, ranks, shown) for shown in (True, False))
        # What an image shows tells a reader more than what it lacks, so that wins unless it is far behind.
        if gap < max(_LEAST_Z, 0.75 * lacking[0]):
            gap, shown, chosen = lacking
        if gap < _LEAST_Z:
            return
        yield (
            rule := Rule(tuple(sorted(words[chosen].tolist(), key=lambda word: -areas[:, word].sum())), shown)
        )
        left = ~rule.holds(areas)
        areas, ranks = areas[left], ranks[left]


def _grow(shows: np.ndarray, ranks: np.ndarray, shown: bool) -> tuple[float, bool, Sequence[int]]:
    """Add words greedily, while they set the worse answers further apart. Gives z, `shown` and the words."""
    best, chosen, covered = 0.0, [], np.zeros(len(shows), bool)
    while len(chosen) < _MOST_WORDS:
        scores = _z((covered[:, None] | shows) == shown, ranks)
        scores[(shows & ~covered[:, None]).sum(0) < _FEWEST_IMAGES] = 0
        if scores.max() <= best + _LEAST_GAIN:
            break
        best, covered = float(scores.max()), covered | shows[:, scores.argmax()]
        chosen.append(int(scores.argmax()))
    return best, shown, chosen


def _z(inside: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """For each column of `inside` [N, candidates], the z score of its sum of `ranks` [N]."""
    count, sizes = len(ranks), inside.sum(0)
    variance = ranks.var() * sizes * (count - sizes) / count
    scores = (ranks - ranks.mean()) @ inside / np.sqrt(variance.clip(1e-9))
    return np.where(np.minimum(sizes, count - sizes) >= _FEWEST_IMAGES, scores, 0)


def _p_value(inside: np.ndarray, wrong: np.ndarray) -> float:
    table = np.bincount(2 * inside + wrong, minlength=4).reshape(2, 2)
    return float(fisher_exact(table, alternative="greater")[1])  # pyright: ignore[reportArgumentType]
