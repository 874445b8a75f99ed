"""A confusion matrix that is small enough to read, and still accounts for every image of its rows."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain

import numpy as np

ROWS = 16
EXTRA_COLUMNS = 4  # for the commonest wrong answers that have no row


@dataclass(frozen=True)
class Confusion:
    labels: list[int]  # the classes down
    answers: list[int]  # the classes across, which start with `labels`
    counts: np.ndarray  # [labels, answers + 1]; the last column holds all other answers


def confusion(truth: np.ndarray, winners: np.ndarray) -> Confusion:
    """Of more than `ROWS` classes, it takes by turns those with the lowest recall and the most errors."""
    sizes, missed = Counter(truth.tolist()), Counter(truth[truth != winners].tolist())
    labels = sorted(sizes)
    if len(labels) > ROWS:
        lowest = sorted(labels, key=lambda label: (-missed[label] / sizes[label], -missed[label]))
        most = sorted(lowest, key=lambda label: -missed[label])
        chosen = list(dict.fromkeys(chain.from_iterable(zip(lowest, most, strict=True))))[:ROWS]
        labels = [label for label in lowest if label in chosen]
    others = Counter(winners[np.isin(truth, labels) & ~np.isin(winners, labels)].tolist())
    answers = labels + [answer for answer, _ in others.most_common(EXTRA_COLUMNS)]
    cells = Counter(zip(truth.tolist(), winners.tolist(), strict=True))
    counts = [[cells[label, answer] for answer in answers] for label in labels]
    rows = [[*row, sizes[label] - sum(row)] for label, row in zip(labels, counts, strict=True)]
    return Confusion(labels, answers, np.array(rows))
