"""Names as weighted sums of a few concepts, chosen for their correlation with the feature.

This is forward selection: each step adds the concept that explains most of what the others have left.
"""

from dataclasses import dataclass

import numpy as np

from ..align.knowledge import Matrix

MOST_TERMS = 3
# A concept competes as if this many further images of it had given the weight that is expected of it, or 0.
_FEW = 6.0
_NEAR = 0.4  # that weight, for each standard deviation of the concept's nearness to the feature
_LEAST_GAIN = 0.004  # the share of a feature's variance that a term must explain
_LEAST_T = 3.0  # and the t statistic of its weight
_WITHIN = 0.5  # the share of a NOT term's images that must show the first term
_BLOCK = 256  # features that are named at once


@dataclass(frozen=True)
class Formulas:
    """Each feature's terms, the strongest first. A negative weight reads as NOT."""

    concepts: np.ndarray  # [F, T], -1 for no term
    weights: np.ndarray  # [F, T], in standard deviations of the feature

    @staticmethod
    def single(concepts: np.ndarray) -> "Formulas":
        """From one concept [F] for each feature."""
        return Formulas(concepts[:, None], (concepts[:, None] >= 0).astype(np.float32))

    def values(self, presence: Matrix) -> Matrix:
        """[F, N]: what each formula predicts for each image, from `presence` [concepts, N]."""
        features, terms = used = np.nonzero(self.concepts >= 0)
        shape = (len(self.concepts), presence.shape[0])  # pyright: ignore[reportOptionalSubscript]
        return (
            Matrix((self.weights[used], (features, self.concepts[features, terms])), shape=shape) @ presence
        )


def standardised(values: np.ndarray) -> np.ndarray:
    """Each column with a mean of 0 and a variance of 1, or all 0 if it is constant."""
    centred = values - values[:1]  # so that a constant is exactly 0
    centred -= centred.mean(0)
    return centred / np.maximum(centred.std(0), 1e-12)


def correlations(formulas: Formulas, features: np.ndarray, presence: Matrix) -> np.ndarray:
    """[F]: Pearson's correlation of each of `features` [N, F] with its formula, and 0 where there is none."""
    values = formulas.values(presence)
    return np.concatenate(
        [
            (standardised(values[block].T.toarray()) * standardised(features[:, block])).mean(0)
            for block in blocks(features.shape[1])
        ]
    )


def choose(
    features: np.ndarray,
    presence: Matrix,
    candidates: np.ndarray,
    terms: int = MOST_TERMS,
    nearness: np.ndarray | None = None,
) -> Formulas:
    """Name `features` [N, F] after some of `candidates`. Among equals the first wins.

    `presence` [concepts, N] says, from 0 to 1, whether each image shows each concept. `nearness`
    [F, candidates] is the alignment's, and -inf where it has none. It sways choices that rest on few images.
    """
    count = features.shape[1]
    found = Formulas(np.full((count, terms), -1), np.zeros((count, terms), np.float32))
    if len(candidates):
        own, expected = Matrix(presence[candidates]), _expected(nearness, (count, len(candidates)))
        for block in blocks(count):
            places, weights = _select(standardised(features[:, block]), own, terms, expected[block])
            found.concepts[block], found.weights[block] = np.where(weights, candidates[places], -1), weights
    return found


def blocks(count: int) -> list[slice]:
    return [slice(start, min(start + _BLOCK, count)) for start in range(0, count, _BLOCK)]


def _expected(nearness: np.ndarray | None, shape: tuple[int, int]) -> np.ndarray:
    """The alignment can speak for a concept, but not against one."""
    if nearness is None or not len(placed := nearness[np.isfinite(nearness)]) or not placed.std():
        return np.broadcast_to(np.float32(0), shape)
    return (_NEAR * (nearness - placed.mean()) / placed.std()).clip(0)


def _select(
    features: np.ndarray, presence: Matrix, terms: int, expected: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows [F, terms] of `presence` [K, N] that are chosen, and their weights, with 0 for no term.

    Each chosen row is projected out of all others, as in a Cholesky factorisation, for each feature apart.
    """
    images, count = features.shape
    each, totals, squares = np.arange(count), presence.sum(1), (presence * presence).sum(1)
    # Sums over the images, of what is left of each concept: times the feature, and times itself.
    products = np.ascontiguousarray((presence @ features).T)
    variances = np.tile(squares - totals**2 / images, (count, 1))
    left, going = (features**2).sum(0), np.ones(count, bool)
    places, signs = np.zeros((count, terms), np.int64), np.zeros((count, terms))
    factors, triangle, explained = [], np.tile(np.eye(terms), (count, 1, 1)), np.zeros((count, terms))
    within = np.zeros(products.shape, bool)
    for term in range(terms):
        gains = products**2 / variances.clip(1e-9)
        usable = (variances > 1e-3 * squares) & ((products > 0) | within)
        usable &= gains > np.maximum(_LEAST_GAIN * images, _LEAST_T**2 * left / images)[:, None]
        hoped = products + _FEW * expected * (products > 0)
        best = np.where(usable, hoped**2 / (variances + _FEW), -1).argmax(1)
        length, gain = np.sqrt(variances[each, best].clip(1e-9)), gains[each, best]
        going &= usable[each, best]

        shared = (presence[best] @ presence.T).toarray()
        if not term:
            within = shared >= _WITHIN * totals
        factor = shared - np.outer(totals[best], totals / images)
        for at, earlier in enumerate(factors):
            triangle[:, at, term] = going * earlier[each, best]
            factor -= earlier * earlier[each, best, None]
        factor *= (going / length)[:, None]
        places[:, term], explained[:, term] = best, going * products[each, best] / length
        triangle[going, term, term], signs[:, term] = length[going], np.sign(explained[:, term])
        products -= factor * explained[:, term, None].astype(np.float32)
        variances -= factor**2
        left = left - going * gain
        factors.append(factor)
    weights = np.linalg.solve(triangle, explained[..., None])[..., 0]
    return places, np.where(np.sign(weights) == signs, weights, 0)  # A term that later ones undo is left out.
