"""Which output of a model each class of a data set stands for."""

import re
from collections.abc import Mapping, Sequence

from ..graph.schema import plain_name
from .datasets import Image
from .models import Model


def truths(model: Model, images: Sequence[Image]) -> dict[str, int]:
    return outputs_for(model, {image.label: image.concept for image in images if image.label})


def outputs_for(model: Model, labels: Mapping[str, str | None]) -> dict[str, int]:
    """The output that each class stands for: by wnid, else name, else concept, and never by position.

    `labels` gives each class's synset. A class that fits no output, or several, is left out.
    """
    index: dict[str, list[int]] = {}
    for at, output in enumerate(model.outputs):
        # Two scenes can share a synset, so a scene model's classes go by name alone.
        ids = (output.wnid, output.concept) if model.kind == "network" else ()
        for text in {output.name, plain_name(output.name), *filter(None, ids)}:
            index.setdefault(text, []).append(at)
    matches = {}
    for label, concept in labels.items():
        wnid = label[:9] if re.match(r"n\d{8}", label) else ""
        candidates = (index.get(text, []) for text in (wnid, label, plain_name(label), concept or ""))
        if found := next((each for each in candidates if len(each) == 1), None):
            matches[label] = found[0]
    return matches
