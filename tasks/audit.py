"""What each class leans on, and whether that belongs to the class or is mere context."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ..errors import SynsightError
from ..graph.relations import Relation, Relations, Thing
from ..ml.audit import Detectors, Tally
from .datasets import Image
from .models import Model, load_model
from .survey import namings, subjects, survey
from .workspace import Workspace

Finding = dict[str, Any]
COLUMNS = (
    *("class", "concept", "relation", "suspicion", "share", "separation", "predictions", "resting", "errors"),
    *("fact", "concept_id", "verified", "images", "error_images"),
)
_DETAILS = ("separation", "concept_id", "verified", "images", "error_images")
EXAMPLES = 5
SUSPECT = ("context", "unknown")


def audit(space: Workspace, model: str, dataset: str | None = None) -> list[Finding]:
    """One row for each class and concept that it leans on, the most suspicious first. Stores nothing.

    Without `dataset`, on the model's own data set, or else on the photographs that it has explained.
    """
    loaded = load_model(space, model)
    if loaded.kind == "network" and not loaded.alignment:
        raise SynsightError(
            f"The features of {model!r} have no names; run `synsight train align --model {model}` first."
        )
    photos = subjects(space, loaded, dataset)[1]
    if not photos:
        raise SynsightError(
            f"{model!r} has no data set in this graph, and has explained nothing; name one with --dataset."
        )
    return [
        finding | {name: [str(image.file) for image in finding[name]] for name in ("images", "error_images")}
        for finding in findings(space, loaded, photos)
    ]


def brief(finding: Finding) -> Finding:
    """What fits a terminal."""
    mark = "" if finding["verified"] else "?"
    shown = {name: finding[name] for name in COLUMNS if name not in _DETAILS}
    return shown | {"concept": finding["concept"] + mark}


def findings(space: Workspace, model: Model, photos: Sequence[Image]) -> list[Finding]:
    """As `audit`, with the evidence as `Image`s."""
    scenes = model.kind == "scenes"
    things, detectors, verified = _detectors(space, model)
    tally = Tally(detectors)
    for verdicts, truth in survey(space, model, photos):
        winners, logits = verdicts.classes[:, 0], np.take_along_axis(verdicts.logits, verdicts.classes, 1)
        wrong = (truth >= 0) & (truth != winners)
        margins = logits[:, 0] - logits[:, 1]
        tally.add(verdicts.rows, winners, wrong, margins, verdicts.activations, verdicts.contributions)

    leanings = list(tally.leanings())
    classes = {each.output: model.outputs[each.output] for each in leanings}
    wholes = {at: Thing(output.name, output.concept) for at, output in classes.items()}
    used = things if scenes else {things[each.concept] for each in leanings}
    relations = Relations(space.store, wholes.values(), used, places=scenes)
    rows = []
    for leaning in leanings:
        whole, thing = wholes[leaning.output], things[leaning.concept]
        beside = [things[at] for at in tally.beside(leaning)] if scenes else []
        relation = relations.between(whole, thing, beside)
        if relation.name in SUSPECT and not leaning.seen:
            relation = Relation("shared", "too few of its features fire to show that it is there")
        upheld = leaning.rows[~np.isin(leaning.rows, leaning.errors)]
        rows.append(
            {
                "class": whole.name,
                "concept": thing.name,
                "relation": relation.name,
                "suspicion": leaning.suspicion(relation.name, relation.loose),
                "share": leaning.share,
                "separation": leaning.separation,
                "predictions": leaning.predictions,
                "resting": leaning.resting,
                "errors": len(leaning.errors),
                "fact": relation.fact,
                "concept_id": thing.concept,
                "verified": thing in verified,
                "images": [photos[row] for row in upheld[:EXAMPLES]],
                "error_images": [photos[row] for row in leaning.errors[:EXAMPLES]],
            }
        )
    return sorted(rows, key=lambda row: (-row["suspicion"], -row["share"], row["class"], row["concept"]))


def _detectors(space: Workspace, model: Model) -> tuple[list[Thing], Detectors, set[Thing]]:
    """What the features detect, which of them detect each, and what is verified."""
    found = namings(space, model)
    pairs = [(each.column, Thing(each.name, each.concept)) for each in found]
    verified = {thing for (_, thing), each in zip(pairs, found, strict=True) if each.verified}
    if model.kind == "scenes":  # an object with no synset is a concept all the same
        linked = {column for column, _ in pairs}
        pairs += [(at, Thing(each.name, None)) for at, each in enumerate(model.features) if at not in linked]
    places = {thing: at for at, thing in enumerate(dict.fromkeys(thing for _, thing in pairs))}
    cells = np.array([(column, places[thing]) for column, thing in pairs], np.int64).reshape(-1, 2)
    members = sparse.csr_array(
        (np.ones(len(cells), np.float32), tuple(cells.T)), shape=(len(model.features), len(places))
    )
    hidden = model.kind == "network"
    owners, selves = np.full(len(model.features), -1), np.full(len(model.outputs), -1)
    outputs = {output.concept: at for at, output in enumerate(model.outputs)} if hidden else {}
    for column, thing in pairs:
        if thing.concept in outputs:
            owners[column], selves[outputs[thing.concept]] = outputs[thing.concept], places[thing]
    return list(places), Detectors(members, hidden, owners, selves), verified
