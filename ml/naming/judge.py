"""Testing names on images that took no part in choosing them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats

from ..align.knowledge import Matrix
from .auc import p_value, percentiles
from .formulas import Formulas, blocks, correlations, standardised
from .verification import EXCLUDED, FALSE_DISCOVERY_RATE, MIXED, REFUTED, UNTESTED, VERIFIED, verify

SHOWN = 0.5  # the presence from which an image counts as showing a concept
ORDER = (VERIFIED, UNTESTED, MIXED, EXCLUDED, REFUTED)  # of a name's terms
TOP = 10  # a feature's top unseen images, of which half must show a verified term
_FEWEST_TOP = 4  # With few images the top is a tenth of them, and at least this many.
# The false discovery rate against shuffled names: of the verified names, the share that shuffling would give.
_SHUFFLED_RATE = 0.1
_TIE = 1e-5  # correlations that differ by less differ only by rounding


@dataclass(frozen=True)
class Verdict:
    """How each feature's name did. NaN marks what could not be measured."""

    formulas: Formulas  # as they were proposed
    # Of each term, [F, T]:
    status: np.ndarray
    p: np.ndarray  # adjusted over all terms
    auc: np.ndarray
    images: np.ndarray  # that show its concept
    share: np.ndarray  # of the feature's top images, that show its concept
    # Of each name without its refuted terms, [F]:
    correlation: np.ndarray
    holds: np.ndarray  # the share of the feature's top images that it fits
    whole_auc: np.ndarray  # 0.5 for a feature with no name

    def has(self, status: str) -> np.ndarray:
        """[F]: whether this is the status of the feature's best term, and so of its name."""
        own, better = np.where(self.formulas.concepts >= 0, self.status, ""), ORDER[: ORDER.index(status)]
        return (own == status).any(1) & ~np.isin(own, better).any(1)


@dataclass(frozen=True)
class Judge:
    features: np.ndarray  # [N, F]
    presence: Matrix  # [concepts, N]

    def __call__(self, formulas: Formulas) -> Verdict:
        """A term must beat chance. To be verified it must also fit the top images and beat shuffling."""
        concepts, negative = formulas.concepts, formulas.weights < 0
        p, auc, share, shuffled = np.full((4, *concepts.shape), np.nan)
        images = np.zeros(concepts.shape, np.int64)
        for feature, term in np.argwhere(concepts >= 0).tolist():
            shows = self._shows(concepts[feature, term])
            # A NOT term must lower the feature among the images of the first term.
            among = self._shows(concepts[feature, 0]) if negative[feature, term] else np.ones_like(shows)
            if 0 < (shows & among).sum() < among.sum():
                ranks, at = self._percentiles[feature], (feature, term)
                ranks = percentiles(-ranks[among, None])[:, 0] if negative[at] else ranks
                p[at], auc[at] = p_value(ranks, np.flatnonzero(shows[among])), _auc(ranks, shows[among])
                images[at], share[at] = shows.sum(), self._top_share(feature, shows)
        p, status = verify(p)
        kept = status == VERIFIED
        kept &= ~negative | kept[:, :1]  # An exception falls with its rule.
        status[(status == VERIFIED) & ~kept] = REFUTED
        left = Formulas(np.where(kept, concepts, -1), formulas.weights)

        holds, whole_auc, usual = np.full(len(kept), np.nan), np.full(len(kept), 0.5), np.zeros_like(images)
        for feature in np.flatnonzero(kept.any(1)).tolist():
            fits = fitting(left.concepts[feature], left.weights[feature], self._shown)
            for term in np.flatnonzero(fits.any(1)):
                share[feature, term], usual[feature, term] = (
                    self._top_share(feature, fits[term]),
                    fits[term].sum(),
                )
            whole = fits.sum(0) > 0
            holds[feature] = self._top_share(feature, whole)
            whole_auc[feature] = _auc(self._percentiles[feature], whole)
        real, top = kept & ~negative, len(self._top)
        shuffled[real] = self._better_features(np.nonzero(real)[0], concepts[real])
        # Half of any images may show something common, so the top must show it more often than those would.
        fit = real & (share >= 0.5)
        luck = stats.hypergeom.sf(np.rint(share[fit] * top) - 1, len(self.features), usual[fit], top)
        fit[fit] = luck <= FALSE_DISCOVERY_RATE
        beats = verify(shuffled)[0] <= _SHUFFLED_RATE
        status = np.select([fit & beats, fit, real, kept], [VERIFIED, UNTESTED, MIXED, EXCLUDED], status)
        correlation = np.where(kept.any(1), correlations(left, self.features, self.presence), np.nan)
        return Verdict(formulas, status, p, auc, images, share, correlation, holds, whole_auc)

    @cached_property
    def _shown(self) -> Matrix:
        return Matrix(self.presence >= SHOWN)

    @cached_property
    def _percentiles(self) -> np.ndarray:
        return np.ascontiguousarray(percentiles(self.features).T)

    @cached_property
    def _top(self) -> np.ndarray:
        """[top, F]: the images on which each feature fires most."""
        count = min(TOP, max(_FEWEST_TOP, len(self.features) // 10))
        parts = (self.features[:, block] for block in blocks(self.features.shape[1]))
        return np.hstack([np.argsort(-part, axis=0, kind="stable")[:count] for part in parts])

    def _shows(self, concept: int) -> np.ndarray:
        return _row(self._shown, concept)

    def _top_share(self, feature: int, shows: np.ndarray) -> float:
        """An image on which the feature is at its least is among the top by accident, and fits no name."""
        top, ranks = self._top[:, feature], self._percentiles[feature]
        return float(np.mean(shows[top] & (ranks[top] > ranks.min())))

    def _better_features(self, features: np.ndarray, concepts: np.ndarray) -> np.ndarray:
        """For each of `features`, the share of all features that correlate more with its concept.

        That is a p-value against shuffled names. With few classes nearly every feature separates some class,
        even in an untrained network, so beating chance is not enough.
        """
        scores, shares = standardised(self.features), np.zeros(len(features))
        for block in blocks(len(features)):
            rows = self.presence[concepts[block]]
            rivals = rows @ scores / np.sqrt((rows * rows).sum(1) * len(scores))[:, None]
            shares[block] = np.mean(rivals > rivals[np.arange(len(rivals)), features[block], None] + _TIE, 1)
        return shares


def fitting(concepts: np.ndarray, weights: np.ndarray, shown: Matrix) -> np.ndarray:
    """[T, N]: the images that show each positive term of one formula, and none of its NOT terms."""
    rows = np.stack([_row(shown, concept) for concept in concepts])
    return rows & (weights > 0)[:, None] & ~rows[weights < 0].any(0)


def _row(shown: Matrix, concept: int) -> np.ndarray:
    """Indexing a sparse matrix by row would take most of the time."""
    row = np.zeros(shown.shape[1], bool)  # pyright: ignore[reportOptionalSubscript]
    if concept >= 0:
        row[shown.indices[shown.indptr[concept] : shown.indptr[concept + 1]]] = True
    return row


def _auc(ranks: np.ndarray, shows: np.ndarray) -> float:
    """From percentiles. It is 0.5 where all images or none show the concept."""
    excess, count = np.sum(ranks[shows] - np.float64(0.5)), shows.sum()
    return float(np.clip(0.5 + excess * len(shows) / max(count * (len(shows) - count), 1), 0, 1))
