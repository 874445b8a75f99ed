"""The images that an audit reads: a few dozen of each class, however large the data set is."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...errors import SynsightError
from ...extract.records import joined
from ...graph.records.copies import distinct, precedence
from ...graph.records.datasets import Image
from ...graph.records.models import Model
from ...graph.workspace import Workspace
from ...knowledge.matching import is_yes_or_no, truths, unmatched
from ...knowledge.relations import Thing
from ...ml.audit.evidence import answers
from ..predictor import Predictor

FEWEST = 8  # images of a class, and of all others, below which no test could pass
MOST_IMAGES = 1000  # of a class, that a user may ask for
_BUDGET, _LEAST, _MOST = 320, 24, 80  # images in all; and the bounds on each class's part of those
_MOST_ASKED = 2000  # images that the model is asked about, where no label says what they are
_NEAREST = 3  # the classes that count as a class's rivals


@dataclass(frozen=True)
class Sample:
    images: list[Image]
    logits: np.ndarray  # [N, outputs]
    members: dict[int, np.ndarray]  # for each output that can be audited, the rows of its images
    scarce: dict[int, int]  # for each that cannot, its number of images
    classes: dict[int, Thing]  # what each output with images stands for
    labelled: bool  # whether labels gave the classes, or else the model's own answers
    multilabel: bool
    unmatched: dict[str, int]  # beside labelled classes, those that match no output, with their images

    def line_up(self, output: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows: the class's, as many of its nearest rivals' as it has, and some of all other classes'."""
        own = self.members[output]
        others = self._shuffled[~np.isin(self._shuffled, own)]
        closeness = self.logits[own].mean(0) - self._mean_logits
        rivals = sorted(self.members.keys() - {output}, key=lambda rival: -closeness[rival])
        if len(rivals) <= _NEAREST:
            return own, others[: max(len(own), _MOST)], others[:0]
        near = np.isin(others, np.concatenate([self.members[rival] for rival in rivals[:_NEAREST]]))
        near = near if near.sum() >= FEWEST else np.ones_like(near)
        return own, others[near][: max(len(own), FEWEST)], others[~near][: max(len(own), _LEAST)]

    @cached_property
    def outputs_of(self) -> dict[int, list[int]]:
        """The audited classes of each row."""
        found = defaultdict(list)
        for output, rows in self.members.items():
            for row in rows.tolist():
                found[row].append(output)
        return found

    @cached_property
    def _mean_logits(self) -> np.ndarray:
        return self.logits.mean(0)

    @cached_property
    def _shuffled(self) -> np.ndarray:
        """All rows in the order of their images' hashes, which is random and the same in every run."""
        return np.argsort([image.source.sha256 for image in self.images], kind="stable")


def draw_sample(
    space: Workspace, model: Model, predictor: Predictor, images: Sequence[Image], size: int | None
) -> Sample:
    """Up to `size` images of each class. Training images come first, as a shortcut is learnt from those."""
    ordered = sorted(images, key=lambda image: (precedence(image), image.sha256, image.key))
    multilabel = model.network.task == "multilabel"
    matched = {} if multilabel else truths(model, images)
    by_class: dict[int, list[Image]] = defaultdict(list)
    if matched:
        for image in ordered:
            if image.label in matched:
                by_class[matched[image.label or ""]].append(image)
    else:
        ordered, logits = _run(predictor, ordered[:_MOST_ASKED])
        given = np.flatnonzero((logits > 0).any(0)) if multilabel else np.unique(logits.argmax(1))
        # A model that answers nothing has no image of any class. With no class listed it would look clean.
        for output in given.tolist() or range(logits.shape[1]):
            by_class[output] = [ordered[row] for row in np.flatnonzero(answers(logits, output, multilabel))]

    ample = [output for output, own in by_class.items() if len(own) >= FEWEST]
    size = size or int(np.clip(_BUDGET // max(1, len(ample)), _LEAST, _MOST))
    chosen = {image.key: image for output in ample for image in by_class[output][:size]}
    if ample and len(ample) <= _NEAREST:  # Images of no audited class then serve as rivals too.
        taken = {image.key for output in ample for image in by_class[output]}
        rest = [image for image in ordered if image.key not in taken and (image.label or not matched)]
        chosen |= {image.key: image for image in rest[: size if len(ample) == 1 or multilabel else 0]}
    kept, logits = (
        _run(predictor, distinct(space, list(chosen.values()))) if chosen else ([], np.empty((0, 0)))
    )

    rows = {image.key: row for row, image in enumerate(kept)}
    members = {
        at: np.array([rows[i.key] for i in by_class[at] if i.key in rows], int) for at in sorted(ample)
    }
    audited = {at: own for at, own in members.items() if FEWEST <= len(own) <= len(kept) - FEWEST}
    scarce = {at: len(members.get(at, own)) for at, own in sorted(by_class.items()) if at not in audited}
    classes = {at: _meaning(model, at, own[0] if matched else None) for at, own in by_class.items()}
    left = unmatched(model, images) if matched else {}
    return Sample(kept, logits, audited, scarce, classes, bool(matched), multilabel, left)


def _run(predictor: Predictor, images: Sequence[Image]) -> tuple[list[Image], np.ndarray]:
    """The images that can be read, and their logits."""
    rows, logits = joined(predictor.source.read([image.source for image in images]), "rows", "logits")
    if not np.isfinite(logits).all():
        raise SynsightError("The model gives NaN or infinity; check its weights, and ingest it again.")
    return [images[row] for row in rows], logits


def _meaning(model: Model, at: int, example: Image | None) -> Thing:
    """The output's concept, unless the link of the data set's class is the better one."""
    output = model.outputs[at]
    if example and at == 0 and is_yes_or_no(model.outputs):  # `not wolf` is whatever its images are of
        return Thing(output.name, example.concept)
    if not (example and example.concept) or output.confidence == 1 or output.wnid:
        return Thing(output.name, output.concept)
    better = example.corrected or not output.concept or (output.doubtful and not example.doubtful)
    return Thing(output.name, example.concept if better else output.concept)
