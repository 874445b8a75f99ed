"""Score images for a concept, whether or not the network has an output for it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...core.progress import warn
from ...errors import SynsightError
from ...graph.records.datasets import chosen_files
from ...graph.records.models import Model
from ...graph.records.wiring import load_network, load_wiring
from ...graph.schema import PHRASES, concept_key
from ...graph.workspace import Workspace
from ...knowledge.linking.senses import link_names
from ...knowledge.taxonomy import Concepts, read_knowledge, trusted_anchors
from ...knowledge.wordnet import load_lexicon
from ...results.explanations import Score
from ..predictor import load_predictor
from .stored import alignment_of

if TYPE_CHECKING:
    from ...ml.align.unseen import Scorer, Space

REASONS = 3
FIRING = 0.5  # deviations above a feature's mean
MANY = 100  # outputs; with fewer, a concept that is remote from all of them is refused


def score(
    space: Workspace, concept: str, model: str, dataset: str | None = None, photos: Sequence[str | Path] = ()
) -> list[Score]:
    """The images, likeliest first, each with its score and the nearest features that fire.

    `concept` is a word such as "giraffe", or an id such as `giraffe.n.01`. Scores are not probabilities.
    """
    files = chosen_files(space, photos, dataset)
    network = load_network(space, model)
    alignment, concept = alignment_of(network), _sense(space, concept)
    # torch_geometric takes seconds to import, and a mistake should not wait for that.
    from ...ml.align.unseen import NEAREST
    from .embedding import aligned_space, load_embedding

    (concepts, graph), wiring = read_knowledge(space, alignment.get("knowledge")), load_wiring(space, network)
    aligned = aligned_space(network, concepts, graph, load_embedding(network, concepts), alignment)
    scorer = _scorer(network, concepts, aligned, concept)

    near, rows = scorer.near[0], []
    nearest = np.argsort(-near, kind="stable")[: min(NEAREST, np.isfinite(near).sum())]
    weights = np.ones(len(nearest)) if scorer.vectors is None else near[nearest]
    for batch in load_predictor(space, network).source.read(files):
        standard = wiring.standardise(batch.features)
        for row, value, own in zip(batch.rows, scorer.scores(standard)[:, 0], standard, strict=True):
            firing = nearest[(own[nearest] > FIRING) & (weights > 0)][:REASONS]
            reasons = dict.fromkeys(network.features[at].name for at in firing)
            rows.append(Score(image=str(files[row].path), score=float(value), because="; ".join(reasons)))
    return sorted(rows, key=lambda row: -row.score)


def _scorer(model: Model, concepts: Concepts, aligned: "Space", concept: str) -> "Scorer":
    """Refuse a concept that the alignment has no vector for, or cannot tell from unrelated ones."""
    from ...ml.align.unseen import OpenSpace

    wanted, trusted = concepts.find([concept]), trusted_anchors(model, concepts)
    scorer, is_open = aligned.scorer(wanted), isinstance(aligned, OpenSpace)
    if not np.isfinite(scorer.near).any():
        fix = "choose a concept nearer to its classes" if is_open else "align it with the default recipe"
        if not np.isin(aligned.embedding.anchors, trusted).any():
            fix = "all its outputs' links are doubtful or have changed, so settle them and align it again"
        raise SynsightError(f"The alignment of {model.name!r} has no vector for {concept}; {fix}.")
    remote = not len(trusted) or aligned.is_remote(wanted[0], trusted)
    if isinstance(aligned, OpenSpace) and (
        (remote and len(trusted) < MANY) or aligned.is_confused(wanted[0])
    ):
        raise SynsightError(
            f"With {len(model.outputs):,} outputs, {model.name!r} cannot tell {concept} from unrelated "
            "concepts; choose a concept nearer to its classes, or a model with more classes."
        )
    if remote:
        warn(f"No output of {model.name!r} is related to {concept}, so the ranking is a guess.")
    if aligned.embedding.outputs.shape[1] == 1:
        warn("With two outputs a score is only 1 or -1: it says which of them an image is nearer to.")
    return scorer


def _sense(space: Workspace, text: str) -> str:
    known = space.store.rows("library/find/concept", key=concept_key(text), wnid=None)
    if known and not text.startswith(PHRASES):
        return text
    lexicon = load_lexicon(space)
    link = link_names(lexicon, [text], {}).get(text)
    if not link or not (synset := lexicon.get(link.synset)):
        raise SynsightError(f"WordNet has no noun {text!r}; try another word, or an id such as giraffe.n.01.")
    warn(f"Scoring {synset.id}: {synset.gloss}.")
    return synset.id
