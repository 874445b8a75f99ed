"""Score photographs for a concept, whether or not the network has an output for it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ...console import say
from ...errors import SynsightError
from ...extract import run
from ...graph.linking.senses import link_names
from ...ml.align import unseen
from ..datasets import photographs, sources
from ..knowledge import load_lexicon
from ..workspace import Workspace
from .concepts import Concepts, read_concepts
from .edges import load_network, load_wiring
from .placement import load_placement, recipe_of

REASONS = 3
FIRING = 0.5  # deviations above a feature's mean


def score(
    space: Workspace, concept: str, model: str, dataset: str | None = None, photos: Sequence[str | Path] = ()
) -> pd.DataFrame:
    """The photographs, likeliest first, each with its score and the nearest features that fire.

    `concept` is a word such as "giraffe", or an id such as `giraffe.n.01`. Scores rank; they are not chances.
    """
    if bool(dataset) == bool(photos):
        raise SynsightError("Give either photographs or --dataset.")
    network = load_network(space, model)
    recipe = recipe_of(network)
    named = [photos] if isinstance(photos, str | Path) else photos
    files = [image.source for image in photographs(space, dataset)] if dataset else sources(space, named)
    concepts, wiring = read_concepts(space), load_wiring(space, network)
    wanted = concepts.find([_sense(space, concepts, concept)])
    scorer = unseen.scorer(
        load_placement(network, concepts), concepts.knowledge, wanted, len(network.features), recipe
    )
    if not np.isfinite(near := scorer.near[0]).any():
        fix = "align it with the default recipe" if recipe == "paper" else "choose a more common concept"
        raise SynsightError(f"The alignment of {model!r} has no place for {concepts.ids[wanted[0]]}; {fix}.")

    nearest, rows = np.argsort(-near, kind="stable")[: min(unseen.NEAREST, np.isfinite(near).sum())], []
    for batch in run.activations(network.network, files, space.home):
        standard = wiring.standardise(batch.features)
        for row, value, own in zip(batch.rows, scorer.scores(standard)[:, 0], standard, strict=True):
            firing = nearest[own[nearest] > FIRING][:REASONS]
            reasons = dict.fromkeys(network.features[at].name for at in firing)
            rows.append((str(files[row].path), float(value), "; ".join(reasons)))
    table = pd.DataFrame(rows, columns=["image", "score", "because"])
    return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)


def _sense(space: Workspace, concepts: Concepts, text: str) -> str:
    if text in concepts.index:
        return text
    lexicon = load_lexicon(space)
    link = link_names(lexicon, [text], {}).get(text)
    if not link or not (synset := lexicon.get(link.synset)):
        raise SynsightError(f"WordNet has no noun {text!r}; try another word, or an id such as giraffe.n.01.")
    say(f"Scoring {synset.id}: {synset.gloss}.")
    return synset.id
