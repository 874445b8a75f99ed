"""Find the slices of a data set on which a model fails, name them, and store them."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ..core.progress import say, warn
from ..core.threads import cores, in_threads
from ..extract.images import Unreadable, decode
from ..extract.regions import open_regions
from ..graph.records.audits import Entry, store_audit
from ..graph.records.datasets import Image
from ..graph.records.models import Model
from ..graph.workspace import Workspace
from ..knowledge.relations import Relations, Thing
from ..ml.audit.looks import CAST, LOOKS, measure
from ..ml.groups import measured
from ..ml.regions.vocabulary import shipped_vocabulary
from ..ml.scoring import SingleLabel
from ..ml.slices import FEWEST_ERRORS, Rule, failing_slices
from ..results.evaluations import FailingSlice
from .shows import ensure_concepts, regions_of
from .survey import Survey

SAMPLE = 600  # images that are searched, at most
_FEWEST_OF_CLASS = 60  # Only as many classes are searched as can each have so many of the sample.
_SUREST_ERRORS = 200  # outside the sample, which are placed in the slices too
_EXAMPLES = 10
_LOOK_SIDE = 128  # pixels
_USUAL_LOOK, _PLAIN_LOOK = 0.25, 3  # An image has a look if it is so many steps above this quantile.
_SCENE_AREA = 0.1  # A word for the whole image counts as a region of this size.


def find_slices(
    space: Workspace, model: Model, found: Survey, rows: np.ndarray, basis: str
) -> list[FailingSlice] | None:
    """The failing slices among `rows` of a survey that has its logits, or None with too few errors.

    `basis` is what `audit_basis` gave before the survey was made.
    """
    scores = found.scores
    if not isinstance(scores, SingleLabel) or not len(sample := _sample(found.images, scores, rows)):
        return None
    ensure_concepts(space)
    words: dict[Thing, int] = {}
    looks = _looks(found, sample)
    usual = np.nanquantile(looks, _USUAL_LOOK, axis=0)
    areas = np.hstack([_plain(looks, usual), _areas(space, found, sample, words)])
    labels, wrong = scores.truth[sample], scores.wrong[sample]
    halves = np.array([int(found.images[row].source.sha256[-1], 16) % 2 == 0 for row in sample])
    allowed = _context_words(space, model, list(words), labels[wrong], scores.winners[sample[wrong]])
    allowed = {output: np.append(np.ones(len(LOOKS), bool), own) for output, own in allowed.items()}
    doubts = np.where(wrong, 1, -1) * scores.confidences[sample]
    failing = failing_slices(areas, labels, doubts, halves, allowed)

    # `suspect-labels` leaves out the images of a slice, and it is the surest errors that it would list.
    others = np.flatnonzero(scores.wrong & np.isin(scores.truth, [each.output for each in failing]))
    others = np.setdiff1d(others, sample)
    others = others[np.argsort(-scores.confidences[others], kind="stable")[:_SUREST_ERRORS]]
    read = np.concatenate([sample, others])
    more = np.hstack([_plain(_looks(found, others), usual), _areas(space, found, others, words)])
    areas = np.vstack([areas, more[:, : areas.shape[1]]])

    results, entries, things = [], [], [*(Thing(look.name, look.concept) for look in LOOKS), *words]
    for each in failing:
        members = np.flatnonzero(each.rule.holds(areas) & (scores.truth[read] == each.output))
        members = read[
            members[np.lexsort((-each.rule.strength(areas[members]), ~scores.wrong[read[members]]))]
        ]
        named, output = [things[word] for word in each.rule.words], model.outputs[each.output].name
        name = _name(output, each.rule, named)
        figures = measured(~wrong[each.inside]) | {"rest": float(np.mean(~wrong[each.outside])), "p": each.p}
        figures = {
            "class": output,
            "words": [thing.name for thing in named],
            "shown": each.rule.shown,
            **figures,
        }
        examples = [str(found.images[row].file) for row in members[:_EXAMPLES]]
        results.append(FailingSlice.of({"slice": name, **figures, "examples": examples}))
        images = [(found.images[row].key, {"correct": not scores.wrong[row]}) for row in members]
        concepts = [(thing.concept, thing.name) for thing in named if thing.concept]
        entries.append(Entry(name, each.output, figures, concepts, images))

    note = (
        f"Slices were sought among {len(sample):,} images, in {len(allowed):,} of the "
        f"{len(np.unique(scores.truth[rows])):,} classes. One that no word describes is missed."
    )
    (say if failing else warn)(note if failing else f"No failing slice was confirmed. {note}")
    if found.dataset:
        store_audit(space, model, found.dataset, "Slice", entries, basis=basis, notes=[note])
    return results


def _sample(images: Sequence[Image], scores: SingleLabel, rows: np.ndarray) -> np.ndarray:
    """Images of the classes that have the most errors. Which are taken does not depend on the answers."""
    rows = np.array(sorted(rows, key=lambda row: images[row].source.sha256), np.int64)
    errors = np.bincount(scores.truth[rows], scores.wrong[rows])
    searched = np.argsort(-errors, kind="stable")[: SAMPLE // _FEWEST_OF_CLASS]
    searched = searched[errors[searched] >= FEWEST_ERRORS]
    parts = [rows[scores.truth[rows] == output][: SAMPLE // len(searched)] for output in searched]
    return np.concatenate([rows[:0], *(part for part in parts if scores.wrong[part].sum() >= FEWEST_ERRORS)])


def _areas(space: Workspace, found: Survey, rows: np.ndarray, words: dict[Thing, int]) -> np.ndarray:
    """[rows, words]: the share of each image that each word covers. New words are added to `words`."""
    files, cells = [found.images[row].source for row in rows], []
    with open_regions(space.home) as stored:
        if unread := len(stored.lacking(files, teacher=False)):
            say(f"Reading {unread:,} images for words that name failing slices; --no-slices skips this.")
    for at, regions in enumerate(regions_of(space, files, dataset=found.dataset, compute=True)):
        for region in regions.shown if regions else ():
            area = _SCENE_AREA if regions and region is regions.scene else region.area
            for thing in _lineage(region.name, region.concept):
                cells.append((at, words.setdefault(thing, len(words)), area))
    areas = np.zeros((len(rows), len(words)), np.float32)
    for at, word, area in cells:
        areas[at, word] += area
    return areas


def _looks(found: Survey, rows: np.ndarray) -> np.ndarray:
    """[rows, LOOKS]: each image's colour casts, darkness and blur, in steps that the eye just notices."""

    def one(row: int) -> np.ndarray:
        try:
            return measure(np.asarray(decode(found.images[row].source, _LOOK_SIDE)[0]))
        except Unreadable:  # Finding its words has named it.
            return np.full(len(LOOKS), np.nan)

    return np.reshape(list(in_threads(one, rows, cores())), (-1, len(LOOKS))) / [look.least for look in LOOKS]


def _plain(looks: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """bool [N, LOOKS]: the looks that stand out. Of the casts, that is at most the strongest."""
    casts = np.array([look.family == CAST for look in LOOKS])
    # Among warm pictures, a neutral one is bluer than most and still has no blue cast.
    excess = looks - np.where(casts, usual.clip(0), usual)
    return (excess >= _PLAIN_LOOK) & (~casts | (excess == excess[:, casts].max(1, keepdims=True)))


@cache
def _lineage(name: str, concept: str) -> list[Thing]:
    """A word and its more general ones, so that oak, bamboo and fern can make one slice: plant."""
    vocabulary = shipped_vocabulary()
    word, pairs = vocabulary.index.get(concept, -1), vocabulary.is_a
    above = pairs[(pairs[:, 0] == word) & (pairs[:, 1] != word), 1]
    above = sorted(above, key=lambda each: vocabulary.sizes[each])
    return [
        Thing(name, concept),
        *(Thing(str(vocabulary.names[at]), str(vocabulary.concepts[at])) for at in above),
    ]


def _context_words(
    space: Workspace, model: Model, things: list[Thing], labels: np.ndarray, answers: np.ndarray
) -> dict[int, np.ndarray]:
    """The words that are context to each class, from the labels and the answers of the errors.

    A word for the class that it is mistaken for would gather wrong labels, and not a failure of the model.
    """
    classes = {at: Thing(model.outputs[at].name, model.outputs[at].concept) for at in {*labels, *answers}}
    relations, allowed = Relations(space.store, classes.values(), things), {}
    for output in np.unique(labels).tolist():
        rivals = [classes[at] for at in np.unique(answers[labels == output])]
        allowed[output] = np.array(
            [
                relations.between(classes[output], thing).name in ("context", "unknown")
                and all(relations.between(rival, thing).name != "kind" for rival in rivals)
                for thing in things
            ],
            bool,
        )
    return allowed


def _name(output: str, rule: Rule, things: Sequence[Thing]) -> str:
    *first, last = (thing.name for thing in things)
    return f"{output}, {'with' if rule.shown else 'without'} {', '.join(first)}{' or ' * bool(first)}{last}"
