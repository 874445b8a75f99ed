"""Which output of a model each class of a data set stands for."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ..core.progress import some
from ..graph.records.datasets import Image
from ..graph.records.models import Model, Output
from ..graph.schema import DOUBTFUL, plain_name
from ..graph.store import Row
from ..graph.workspace import Workspace
from .linking.words import singulars

_WNID = re.compile(r"n\d{8}(?!\d)")
_NUMBER = re.compile(r"(\d{1,9})(\.0)?")  # pandas writes 3.0 for 3 in a column that has gaps
# A list number, as in `013.Bobolink`, and separators beside letters. The signs of `A-` and `1-2` stay.
_LAYOUT = re.compile(r"^\d+\. ?(?=[^\W\d])|(?<=[^\W\d])[ '-]+(?=\w)")


@dataclass(frozen=True, slots=True)
class ClassLink:
    concept: str | None
    doubtful: bool = False
    corrected: bool = False  # whether the user gave the concept


def truths(model: Model, images: Sequence[Image]) -> dict[str, int]:
    """The output that each class of these images stands for. Give all the images of a data set."""
    return match_classes(model.bottleneck, model.outputs, _classes(images))


def dataset_truths(space: Workspace, model: Model, images: Sequence[Image]) -> dict[str, int]:
    """`truths` for a few images. Class numbers are read beside the other classes of their data set."""
    scopes = {"/".join(image.key.split("/", 2)[:2]) + "/" for image in images if image.label}
    found: dict[str, int] = {}
    for scope in sorted(scopes):
        classes = stored_classes(space.store.rows("datasets/labels", scope=scope))
        found |= match_classes(model.bottleneck, model.outputs, classes)
    return found


def unmatched(model: Model, images: Sequence[Image]) -> dict[str, int]:
    """The classes that match no output, with their numbers of images, the largest first."""
    matched = truths(model, images)
    counts = Counter(image.label for image in images if image.label and image.label not in matched)
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))


def matching_notes(model: Model, images: Sequence[Image]) -> list[str]:
    """What a reader of any accuracy must know: how class numbers were read, and what was left out."""
    notes = []
    if numbered := _by_number(model.bottleneck, model.outputs, _classes(images)):
        label, at = min(numbered.items(), key=lambda pair: pair[1])
        notes.append(
            f"The classes are numbers, and were matched to the outputs in order: class {label} is "
            f"{model.outputs[at].name!r}. If the order differs, name the outputs by number with --classes."
        )
    if left := unmatched(model, images):
        listed = some(f"{label} ({count:,})" for label, count in left.items())
        notes.append(
            f"Images whose class matches no output are not scored ({sum(left.values()):,}): {listed}. "
            "To match a class, give it an output's name, or its synset with `synsight link --corrections`."
        )
    return notes


def outputs_for(model: Model, labels: Mapping[str, str | None]) -> dict[str, int]:
    """`truths`, from each class's synset. Give None for a class whose link is doubtful."""
    return match_classes(
        model.bottleneck, model.outputs, {name: ClassLink(id) for name, id in labels.items()}
    )


def match_classes(
    bottleneck: bool, outputs: Sequence[Output], classes: Mapping[str, ClassLink]
) -> dict[str, int]:
    """The output that each class stands for: by wnid, else by name, else by concept, or else by number.

    A class that fits no output, or several, is left out. Beside `wolf`, the only other class is `not wolf`.
    """
    if numbered := _by_number(bottleneck, outputs, classes):
        return numbered
    index: dict[tuple[str, str | None], list[int]] = defaultdict(list)
    for at, output in enumerate(outputs):
        # Two scenes can share a synset, so a scene model's classes go by name alone.
        ids = [] if bottleneck else [("wnid", output.wnid), ("concept", output.concept)]
        for key in (*_spellings(output.name), *(id for id in ids if id[1])):
            index[key].append(at)
    matches = {}
    for label, link in classes.items():
        wnid = _WNID.match(label)
        candidates = (
            index["wnid", wnid and wnid[0]],
            *([at for at in index[key] if not _homonyms(link, outputs[at])] for key in _spellings(label)),
            [at for at in index["concept", link.concept] if _same_meaning(label, link, outputs[at])],
        )
        if found := next((each for each in candidates if len(each) == 1), None):
            matches[label] = found[0]
    if not bottleneck and is_yes_or_no(outputs) and len(classes) == 2 and list(matches.values()) == [1]:
        return dict.fromkeys(classes, 0) | matches
    return matches


def is_yes_or_no(outputs: Sequence[Output]) -> bool:
    """Whether the outputs are `not wolf` and `wolf`, as those of one logit with one name are."""
    return len(outputs) == 2 and outputs[0].name == f"not {outputs[1].name}"


def stored_classes(rows: Sequence[Row]) -> dict[str, ClassLink]:
    """The classes among the rows of the query `datasets/labels`."""
    return {
        row["name"]: ClassLink(
            row["synset"], (row["confidence"] or 1) < DOUBTFUL, row["method"] == "correction"
        )
        for row in rows
        if row["kind"] == "class"
    }


def _classes(images: Sequence[Image]) -> dict[str, ClassLink]:
    one_each = {image.label: image for image in images if image.label}
    return {label: ClassLink(i.concept, i.doubtful, i.corrected) for label, i in one_each.items()}


def _homonyms(link: ClassLink, output: Output) -> bool:
    """Whether a correction contradicts the output's wnid, as a toy `kite` is not ImageNet's bird."""
    return bool(
        link.corrected and link.concept and output.wnid and output.concept not in (None, link.concept)
    )


def _spellings(name: str) -> list[tuple[str, str]]:
    """Keys under which two names are the same, the strictest first."""
    if number := _NUMBER.fullmatch(name):
        return [("exact", name), ("number", str(int(number[1])))]
    return [("exact", name), ("plain", plain_name(name)), ("letters", _letters(name))]


def _letters(name: str) -> str:
    return _LAYOUT.sub("", plain_name(name))


def _same_meaning(label: str, link: ClassLink, output: Output) -> bool:
    """Whether a class and an output that are linked to one concept are the same thing.

    `rotten apple` and `fresh apple` are both linked to the apple, but a link that drops a word is doubtful.
    """
    ours, theirs = _letters(label), _letters(output.name)
    return not (link.doubtful or output.doubtful) or ours in singulars(theirs) or theirs in singulars(ours)


def _by_number(bottleneck: bool, outputs: Sequence[Output], labels: Collection[str]) -> dict[str, int]:
    """The output at each class's number, if the classes are numbers that count these outputs."""
    numbers = {label: int(number[1]) for label in labels if (number := _NUMBER.fullmatch(label))}
    if not numbers or len(numbers) < len(labels) or bottleneck:
        return {}
    if any(_NUMBER.fullmatch(output.name) for output in outputs):
        return {}
    used, count = set(numbers.values()), len(outputs)
    # Only a 0 shows that they count from 0, and only the number of outputs that they count from 1.
    if (0 in used) == (count in used) or max(used) > count:
        return {}
    first = 0 if 0 in used else 1
    # The classes 0 and 1 of some other task are not ImageNet's tench and goldfish.
    if 2 * len(used) <= count and not {first, first + count - 1} <= used:
        return {}
    return {label: number - first for label, number in numbers.items()}
