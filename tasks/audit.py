"""Find spurious correlations: the concepts that a class relies on, and that are mere context to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ..core.progress import some, warn
from ..errors import SynsightError
from ..graph.records.models import Model, load_model
from ..graph.records.namings import namings
from ..graph.workspace import Workspace
from ..knowledge.relations import Relation, Relations, Thing
from ..ml.audit import Answers, Detectors, Tally
from ..ml.heads import Linear, Verdicts
from ..report.scope import audit_scope
from ..results.findings import Finding
from .predictor import load_predictor
from .survey import Survey, survey

EXAMPLES = 5
SUSPECT = ("context", "unknown")
MOST_POSITIVES = 20  # of a multi-label model's outputs that are audited for one image


@dataclass(frozen=True)
class Audit:
    findings: list[Finding]
    concepts: list[str]  # all that could have been found
    scope: list[str]  # sentences on what was and was not looked for


def audit(space: Workspace, model: str, dataset: str | None = None) -> list[Finding]:
    """One row for each class and concept that it relies on, the most suspicious first. Stores nothing.

    Without `dataset`, on the model's own data set, or else on the images that it has explained. A warning
    says what the audit could not see.
    """
    loaded = load_model(space, model)
    if not has_names(loaded):
        raise SynsightError(
            f"The features of {model!r} have no names; run `synsight train align --model {model}` first."
        )
    found = survey(space, loaded, dataset)
    if not found.images:
        raise SynsightError(
            f"{model!r} has no data set in this graph, and has explained nothing; name one with --dataset."
        )
    return run_audit(space, loaded, found).findings


def has_names(model: Model) -> bool:
    return model.bottleneck or bool(model.alignment)


def run_audit(space: Workspace, model: Model, found: Survey) -> Audit:
    scenes, predictor = model.bottleneck, load_predictor(space, model)
    things, detectors, verified = _detectors(space, model)
    tally = Tally(detectors)
    for verdicts in predictor.predict([image.source for image in found.images]):
        tally.add_images(verdicts.activations)
        for answers in _answers(verdicts, found.scores.task, predictor.head.linear):
            wrong = found.scores.refutes(verdicts.rows[answers.places], answers.outputs)
            tally.add_answers(verdicts.rows, verdicts.activations, answers, wrong)

    reliances, classes = list(tally.reliances()), [Thing(each.name, each.concept) for each in model.outputs]
    predicted = [classes[at] for at in np.flatnonzero(tally.counts)]
    # A feature that bears the user's own word for a class is related to others by that class's link.
    by_name = {each.name: each for each in classes}
    linked = [thing if thing.concept else by_name.get(thing.name, thing) for thing in things]
    doubtful = {classes[at] for at, output in enumerate(model.outputs) if output.doubtful}
    used = linked if scenes else {linked[each.concept] for each in reliances}
    relations = Relations(space.store, predicted, used, places=scenes)
    rows = []
    for reliance in reliances:
        whole, thing = classes[reliance.output], things[reliance.concept]
        beside = [things[at] for at in tally.beside(reliance)] if scenes else []
        relation = relations.between(whole, linked[reliance.concept], beside)
        if relation.name in SUSPECT and not reliance.seen:
            relation = Relation("shared", "too few of its features fire to show that it is there")
        elif not scenes and detectors.selves[reliance.output] == reliance.concept:
            relation = Relation("kind", "named after the class; may also fire for its background")
        elif doubts := [each.name for each in (whole, linked[reliance.concept]) if each in doubtful]:
            relation = replace(relation, fact=f"{relation.fact} (doubtful link: {some(doubts)})")
        rows.append(
            Finding(
                class_=whole.name,
                concept=thing.name,
                relation=relation.name,
                suspicion=reliance.suspicion(relation.name, relation.loose),
                share=reliance.share,
                separation=reliance.separation,
                predictions=reliance.predictions,
                resting=reliance.resting,
                errors=reliance.errors,
                fact=relation.fact,
                concept_id=thing.concept,
                verified=thing in verified,
                images=[str(found.images[row].file) for row in reliance.rows[~reliance.wrong][:EXAMPLES]],
                error_images=[
                    str(found.images[row].file) for row in reliance.rows[reliance.wrong][:EXAMPLES]
                ],
            )
        )
    rows.sort(key=lambda row: (-row.suspicion, -row.share, row.class_, row.concept))

    context = [thing.name for thing in relations.beyond(classes, things)]
    scope = audit_scope(len(things), context, tally.unnamed_share(), detectors.hidden)
    if found.scores.task == "multilabel":
        most = MOST_POSITIVES if predictor.head.linear else 2
        if most < len(classes):
            scope.append(f"Of an image's outputs above 0.5, only the {most} highest were audited.")
    for sentence in scope:
        warn(sentence)
    return Audit(rows, sorted({thing.name for thing in things}), scope)


def _answers(verdicts: Verdicts, task: str, linear: Linear | None) -> Iterator[Answers]:
    """Each image's winner; or, for a multi-label model, its outputs above 0 from the highest down."""
    if task != "multilabel":
        winners, given = verdicts.classes[:, 0], verdicts.contributions
        logits = np.take_along_axis(verdicts.logits, verdicts.classes, axis=1)
        margins, leads = logits[:, 0] - logits[:, 1], given[:, 0] - given[:, 1]
        yield Answers(np.arange(len(winners)), winners, given[:, 0], margins, leads)
        return
    # A head that is not linear gives contributions for its top two outputs only.
    order = np.argsort(-verdicts.logits, axis=1)[:, :MOST_POSITIVES] if linear else verdicts.classes
    for rank, outputs in enumerate(order.T[: verdicts.logits.shape[1]]):
        logits = verdicts.logits[np.arange(len(outputs)), outputs]
        if len(at := np.flatnonzero(logits > 0)):
            if linear:
                given = linear.contributions(verdicts.activations[at], outputs[at, None])[:, 0]
            else:
                given = verdicts.contributions[at, rank]
            yield Answers(at, outputs[at], given, logits[at], given)


def _detectors(space: Workspace, model: Model) -> tuple[list[Thing], Detectors, set[Thing]]:
    """What the features detect, which of them detect each, and what is verified."""
    found, hidden = namings(space, model), not model.bottleneck
    pairs = [(each.column, Thing(each.name, each.concept)) for each in found]
    verified = {thing for (_, thing), each in zip(pairs, found, strict=True) if each.verified}
    if not hidden:  # An object with no synset is a concept all the same.
        linked = {column for column, _ in pairs}
        pairs += [(at, Thing(each.name, None)) for at, each in enumerate(model.features) if at not in linked]
    pairs = list(dict.fromkeys(pairs))
    places = {thing: at for at, thing in enumerate(dict.fromkeys(thing for _, thing in pairs))}
    cells = np.array([(column, places[thing]) for column, thing in pairs], np.int64).reshape(-1, 2)
    members = sparse.csr_array(
        (np.ones(len(cells), np.float32), tuple(cells.T)), shape=(len(model.features), len(places))
    )
    owners, selves = np.full(len(model.features), -1), np.full(len(model.outputs), -1)
    outputs = {
        key: at for at, each in enumerate(model.outputs) for key in (each.name, each.concept) if hidden
    }
    for column, thing in pairs:
        if (output := outputs.get(thing.concept or thing.name)) is not None:
            owners[column], selves[output] = output, places[thing]
    return list(places), Detectors(members, hidden, owners, selves), verified
