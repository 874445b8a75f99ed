"""How strongly a square, or a likeness of relations, speaks for a match.

The exponents and weights are a maximum-likelihood fit on DBP15K's ja-en pair, rounded.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .structure_links import Links, Pairs

GAIN = 4.2
PROFILE_GAIN = 0.55
DISCOUNT = 0.8  # taken off each count, so that a match cannot teach the relations that then confirm it
PROFILE_RELATIONS = 1024  # the most frequent ones; bounds memory
PROFILE_PRIOR = 10  # matches' worth of belief that a relation predicts nothing


@dataclass(frozen=True)
class Strengths:
    """A square adds `weight * log(1 + probability * odds)` to the log odds of the pair at its end.

    Each of the two is a product of one factor from each link, and `odds` has a third for their relations.
    """

    odds: np.ndarray  # [L]
    weight: np.ndarray  # [L]

    @staticmethod
    def of(links: Links) -> "Strengths":
        uses = np.bincount(links.relation)[links.relation]
        leaving = _alike(links.source * links.relations + links.relation)
        arriving = _alike(links.target * links.relations + links.relation)
        parallel = _alike(links.source * links.nodes + links.target)
        degree = np.bincount(links.target, 1 / parallel)[links.target]
        # A link tells much if it is one of few: of its relation, at either end, and at its target.
        odds = 3.9 * uses**-0.15 * leaving**-0.13 * arriving**-0.37 * degree**-0.27
        # Several relations between the same two nodes are little more than one piece of evidence.
        return Strengths(odds.astype(np.float32), (GAIN**0.5 * parallel**-0.75).astype(np.float32))

    def of_squares(
        self, links: Links, matches: Pairs, left: np.ndarray, right: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The odds and weight of the squares made of links `left` and `right`."""
        together = relation_counts(links, matches)[links.relation[left], links.relation[right]]
        agreement = (np.maximum(together - DISCOUNT, 0) + 0.1) ** 0.28
        return agreement * self.odds[left] * self.odds[right], self.weight[left] * self.weight[right]


def relation_counts(links: Links, matches: Pairs) -> sparse.csr_array:
    """[left relation, right relation]: the expected number of times that the two join matching nodes."""
    partner, probability = np.full(links.nodes, -1), np.zeros(links.nodes, np.float32)
    partner[matches.left], probability[matches.left] = matches.right, matches.probability
    weight = probability[links.source] * probability[links.target]
    carried = np.flatnonzero(weight)
    images = partner[links.source[carried]] * links.nodes + partner[links.target[carried]]
    ends, place = np.unique(np.r_[images, links.source * links.nodes + links.target], return_inverse=True)
    shape = (links.relations, len(ends))
    left = sparse.csr_array((weight[carried], (links.relation[carried], place[: len(carried)])), shape)
    right = sparse.csr_array((np.ones_like(weight), (links.relation, place[len(carried) :])), shape)
    return (left @ right.T).tocsr().sorted_indices()


def profiles(links: Links) -> sparse.csr_array:
    """[nodes, relations]: which relations leave each node. Parallel links share one unit."""
    share = (1 / _alike(links.source * links.nodes + links.target)).astype(np.float32)
    table = sparse.csr_array((share, (links.source, links.relation)), (links.nodes, links.relations))
    return table[:, :PROFILE_RELATIONS].minimum(1)


def profile_evidence(profile: sparse.csr_array, matches: Pairs, pairs: Pairs) -> np.ndarray:
    """[P] log odds from how well each node's relations predict the other's, wherever they lead."""
    forward = _foresight(profile, matches.left, matches.right, pairs.left, pairs.right)
    backward = _foresight(profile, matches.right, matches.left, pairs.right, pairs.left)
    return PROFILE_GAIN * (forward + backward) / 2


def _foresight(
    profile: sparse.csr_array, known: np.ndarray, partner: np.ndarray, given: np.ndarray, guessed: np.ndarray
) -> np.ndarray:
    """How much likelier the relations of `guessed` are, given those of `given`, than they are in general."""
    size = np.maximum(profile.sum(1), np.float32(1e-6))
    theirs = profile[:, np.flatnonzero(profile[guessed].sum(0))]
    together = np.maximum((profile[known].T @ theirs[partner]).toarray() - DISCOUNT, 0)
    usual = theirs[partner].sum(0) + 0.5
    lift = (together * (usual.sum() / usual) + PROFILE_PRIOR) / (together.sum(1)[:, None] + PROFILE_PRIOR)
    nodes, place = np.unique(given, return_inverse=True)
    log_lift = np.log(profile[nodes] @ lift / size[nodes, None] + 0.1)
    has = theirs[guessed].tocoo()
    total = np.bincount(has.row, has.data * log_lift[place[has.row], has.col], len(given))
    return total / np.sqrt(size[guessed])


def _alike(keys: np.ndarray) -> np.ndarray:
    """For each key, how many times it occurs."""
    _, place, count = np.unique(keys, return_inverse=True, return_counts=True)
    return count[place]
