"""Run the model on images with and without each context, until it is clear what the context does."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from PIL import Image

from ...core.progress import progress
from ...core.threads import batched
from ...extract.images import as_files
from ...extract.records import Batch
from ...ml.audit.evidence import ROUNDS, Effect, answers, effect_of, log_odds
from ..predictor import Predictor
from .suspects import Pair, Suspect

_PAIRS = 128  # that are on disk at once


def run_pairs(predictor: Predictor, pairs: Iterable[Pair]) -> Iterator[Batch]:
    """The model on each pair's two images in turn."""
    for some in batched(pairs, _PAIRS):
        with as_files(Image.fromarray(each) for pair in some for each in pair) as files:
            yield from predictor.source.read(files)


def measure(
    predictor: Predictor, suspects: Sequence[Suspect], multilabel: bool, rounds: int = len(ROUNDS)
) -> dict[Suspect, Effect]:
    """Each round doubles the swaps of the suspects that are still in doubt."""
    outcomes: dict[Suspect, list[tuple[float, float]]] = {suspect: [] for suspect in suspects}
    effects: dict[Suspect, Effect] = {}
    for size in ROUNDS[:rounds]:
        undecided = [each for each in suspects if each not in effects or not effects[each].certain]
        work = [(each, *swap) for each in undecided for swap in each.plan[len(outcomes[each]) : size]]
        pairs = (
            each.edit(each.contest.files[host], each.contest.subjects[host], donor)
            for each, host, donor in progress("Swapping contexts", work)
        )
        logits = (row for batch in run_pairs(predictor, pairs) for row in np.asarray(batch.logits))
        for (suspect, *_), pair in zip(work, batched(logits, 2), strict=True):
            given, odds = (f(np.stack(pair), suspect.contest.output, multilabel) for f in (answers, log_odds))
            outcomes[suspect].append((int(given[0]) - int(given[1]), odds[0] - odds[1]))
        for suspect in undecided:
            changes, rises = np.array(outcomes[suspect]).T
            donors = np.array([donor for _, donor in suspect.plan[: len(rises)]])
            effects[suspect] = effect_of(changes, rises, donors, suspect.contest.gap, len(suspects))
    return effects
