"""Match the nodes of two graphs from their structure alone, starting from a few known matches.

There are no embeddings and no gradients. Each round, the likely matches lend evidence to the pairs of their
neighbours, weighed by how rare the two links are and by how often their relations have agreed so far.
Sinkhorn's scaling then turns evidence into probabilities under which each node has at most one match.
"""

import numpy as np
from scipy import sparse

from ...core.progress import progress
from .structure_evidence import Strengths, profile_evidence, profiles
from .structure_links import Links, Pairs, squares

ROUNDS = 8
PASSES = 2  # over the pairs that a round keeps
LEAST_PROBABILITY = 0.02  # of a pair that lends evidence
PAIRS_PER_NODE = 4  # kept by a round, on average over the nodes of both graphs
SEED, CANDIDATE, OTHER = -1, 0, 1  # pools: a node is matched only within its own
UNMATCHED = np.array([1.0, 3.5, 0.0])  # log odds that a node has no match among its pairs, indexed by pool


def match_structure(
    nodes: int, triples: np.ndarray, seeds: np.ndarray, candidates: np.ndarray | None = None
) -> sparse.csr_array:
    """[nodes, nodes]: the probability that a node of the first graph matches a node of the second.

    `triples` [E, 3] holds head, relation and tail, and `seeds` [S, 2] the known matches. Both graphs share
    one id space. `candidates` lists, in any order, nodes of both graphs that are known to have a match in
    the same list. The other nodes may match one another, or nothing.
    """
    links = Links.of(nodes, triples)
    pool = np.full(nodes, OTHER)
    if candidates is not None:
        pool[candidates] = CANDIDATE
    pool[seeds] = SEED
    strengths, profile = Strengths.of(links), profiles(links)
    pairs = Pairs(seeds[:, 0].astype(np.int64), seeds[:, 1].astype(np.int64), np.ones(len(seeds)))
    for _ in progress("Matching", range(ROUNDS)):
        pairs = _round(links, strengths, profile, pool, pairs.where(pairs.probability > LEAST_PROBABILITY))
    return sparse.csr_array((pairs.probability, (pairs.left, pairs.right)), (nodes, nodes))


def _round(
    links: Links, strengths: Strengths, profile: sparse.csr_array, pool: np.ndarray, old: Pairs
) -> Pairs:
    start, left, right = squares(links, old, pool)
    if not len(start):
        return old
    matches = old.where(old.probability > 0.5)
    odds, weight = strengths.of_squares(links, matches, left, right)
    keys = np.r_[old.left * links.nodes + old.right, links.target[left] * links.nodes + links.target[right]]
    keys, place = np.unique(keys, return_inverse=True)
    carried, end = np.split(place, [len(old.left)])
    pairs = Pairs(*np.divmod(keys, links.nodes), np.bincount(carried, old.probability, len(keys)))
    start = carried[start]

    # Most of these millions of pairs share only a hub. A rough, flattened pass picks those worth weighing.
    evidence = np.bincount(end, weight * np.log1p(pairs.probability[start] * odds), len(keys))
    promise = sinkhorn(pairs, evidence / 2, UNMATCHED[pool] / 2, steps=10)
    promise[carried] = np.inf
    kept = promise >= np.sort(promise)[-PAIRS_PER_NODE * links.nodes :][0]
    renumber, live = np.cumsum(kept) - 1, kept[end]
    start, end, odds, weight = renumber[start[live]], renumber[end[live]], odds[live], weight[live]
    pairs = pairs.where(kept)

    prior, probability = profile_evidence(profile, matches, pairs), pairs.probability
    for _ in range(PASSES):
        evidence = prior + np.bincount(end, weight * np.log1p(probability[start] * odds), len(prior))
        probability = sinkhorn(pairs, evidence, UNMATCHED[pool], steps=40)
        probability[pool[pairs.left] == SEED] = 1
    return Pairs(pairs.left, pairs.right, probability)


def sinkhorn(pairs: Pairs, evidence: np.ndarray, unmatched: np.ndarray, steps: int) -> np.ndarray:
    """[P] probabilities: exp(evidence), scaled so that each node's sum to 1 with its chance of no match."""
    # Two hubs gather evidence in the thousands. This keeps its order, and keeps exp finite.
    odds, slack = np.exp(40 * np.arcsinh(evidence / 40)), np.exp(unmatched)
    matrix = sparse.csr_array((odds, (pairs.left, pairs.right)), (len(slack), len(slack)))
    row = column = 1 / np.sqrt(matrix.sum(1) + slack**2)
    for _ in range(steps):
        column = 1 / (row @ matrix + slack)
        row = 1 / (matrix @ column + slack)
    return odds * row[pairs.left] * column[pairs.right]
