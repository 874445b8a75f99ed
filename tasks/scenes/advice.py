"""Tell the user when a model's proposed words do not fit its images, and what to do about it."""

from ...core.progress import some, warn
from ...ml.bottleneck.checks import fit_of_words
from ...ml.bottleneck.model import PEOPLE
from ...ml.bottleneck.pipeline import Fit
from ...ml.bottleneck.recipes import Recipe
from ...ml.bottleneck.table import ImageTable
from .proposing import Proposed

_BEHIND = 0.15  # how far five concepts a class may trail a black box
_REMEDY = (
    "Give words for what sets the classes apart with --words FILE, or show one with --example WORD=IMAGE."
)


def advise(fitted: Fit, table: ImageTable, proposed: Proposed, recipe: Recipe) -> None:
    heads, labels = fitted.model.heads, proposed.labels
    asked = labels.concepts[labels.asked].tolist()
    if lost := [proposed.names[concept] for concept in asked if concept not in heads.concepts]:
        warn(
            f"Too few images were found to show {some(map(repr, lost))}, so the model does without. "
            "If some do, name a few with --example WORD=IMAGE."
        )
    theirs = heads.concepts[heads.labelled_by == PEOPLE].tolist()
    if kept := [proposed.names[concept] for concept in asked if concept in theirs]:
        warn(
            f"People annotated {some(map(repr, kept))}, and their labels win; correct those in the data set."
        )
    if proposed.foreign and not asked:
        warn(f"Everyday words do not fit these images, so check the concepts against them. {_REMEDY}")
    if theirs or not (found := fit_of_words(table, fitted.encoding, heads.concepts, recipe)):
        return
    if found.words < found.random_words or found.words < found.black_box - _BEHIND:
        warn(
            f"The words do not fit these images well. With five concepts a class, {found.words:.0%} of "
            f"{found.n} held-out training images are right, against {found.random_words:.0%} with random "
            f"words and {found.black_box:.0%} with a black box. {_REMEDY}"
        )
