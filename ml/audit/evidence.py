"""The statistics of an audit: what is worth a test, and what the swaps have shown."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, stdtr, stdtrit

ROUNDS = (16, 32, 64, 128)  # the numbers of swaps after which a test may stop
LEVEL = 0.05  # the chance that an audit calls any context a shortcut which adds nothing to a class's log odds
LEAST_EFFECT = 0.1  # in answers, for a shortcut
LEAST_SHARE = 0.1  # in log odds, for a shortcut
_WITH_LABEL, _WITH_ODDS = 2.5, 3.0  # the standard scores from which a context is tested


def log_odds(logits: np.ndarray, output: int, multilabel: bool) -> np.ndarray:
    """[N]: of one output against all the others, or by itself where outputs do not compete."""
    own = logits[:, output].astype(np.float64)
    return own if multilabel else own - logsumexp(np.delete(logits, output, 1), 1)


def answers(logits: np.ndarray, output: int, multilabel: bool) -> np.ndarray:
    """[N]: whether the model answers this output."""
    return logits[:, output] > 0 if multilabel else logits.argmax(1) == output


def association(amounts: np.ndarray, members: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """[K]: how strongly each of `amounts` [N, K] goes with a class. From 1 it is worth a test.

    It goes with the class's `members` [N], or among images of one side with the model's log `odds` [N].
    The first needs no counter-example, and the second works where the images are balanced.
    """

    def within(values: np.ndarray) -> np.ndarray:
        return values - np.stack([values[~members].mean(0), values[members].mean(0)])[members.astype(int)]

    def score(values: np.ndarray, target: np.ndarray) -> np.ndarray:
        lengths = np.linalg.norm(values, axis=0) * np.linalg.norm(target)
        return target @ values / lengths.clip(1e-9) * np.sqrt(len(target) - 1)

    with_label = score(amounts - amounts.mean(0), members - members.mean())
    return np.maximum(with_label / _WITH_LABEL, score(within(amounts), within(odds)) / _WITH_ODDS)


@dataclass(frozen=True)
class Effect:
    swaps: int
    effect: float  # the rise in the share of images that the model gives the class
    low: float
    high: float
    share: float  # the rise in log odds, over the gap between the class's images and its rivals'
    share_high: float
    p: float  # that the log odds do not rise, corrected

    @property
    def confirmed(self) -> bool:
        return self.p < LEVEL and self.share >= LEAST_SHARE and self.effect >= LEAST_EFFECT and self.low > 0

    @property
    def slight(self) -> bool:
        return not self.confirmed and (self.high < LEAST_EFFECT or self.share_high < LEAST_SHARE)

    @property
    def certain(self) -> bool:
        """Whether more swaps would hardly change the verdict."""
        return self.slight or (self.confirmed and self.low >= LEAST_EFFECT / 2 and self.swaps > ROUNDS[0])


def effect_of(changes: np.ndarray, rises: np.ndarray, donors: np.ndarray, gap: float, tests: int) -> Effect:
    """From each swap's change of answer (-1, 0 or 1), its rise in log odds, and its donor's number.

    Swaps with one donor are not independent, so the donor is the unit. `p` has Bonferroni's correction
    for the audit's `tests`, and for each round at which a test could have stopped.
    """
    units = np.unique(donors, return_inverse=True)[1]
    changed, risen = (np.bincount(units, values) / np.bincount(units) for values in (changes, rises))
    count = len(risen)
    reach = stdtrit(count - 1, 0.975)
    # The second term keeps the interval open where no answer changed, as Agresti and Min's added counts do.
    spread = reach * np.sqrt(changed.var(ddof=1) / count + 1 / (len(changes) + 2) ** 2)
    error = max(risen.std(ddof=1) / np.sqrt(count), 1e-9)
    return Effect(
        swaps=len(changes),
        effect=float(changed.mean()),
        low=float(max(-1, changed.mean() - spread)),
        high=float(min(1, changed.mean() + spread)),
        share=float(risen.mean() / gap),
        share_high=float((risen.mean() + reach * error) / gap),
        p=float(min(1, stdtr(count - 1, -risen.mean() / error) * tests * len(ROUNDS))),
    )
