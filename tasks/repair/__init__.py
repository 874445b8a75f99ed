"""Give a network a new head that no longer needs its shortcuts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core.progress import say, some, warn
from ...errors import SynsightError
from ...graph.records.models import Model, load_model
from ...graph.records.publish import check_model_name
from ...graph.workspace import Workspace
from ...ml.heads import Linear
from ...ml.repair import refit
from ...report.audits import is_everywhere
from ...results.audits import Finding
from ...results.repairs import Removed, Repair
from ..audit import investigate
from ..destination import destination
from ..groups import read_column
from ..predictor import load_predictor
from .check import check
from .examples import gather
from .parts import divide
from .storage import export, store

MOST_FEATURES = 4096  # Time grows with the cube of their number.
MOST_SHORTCUTS = 6


def repair(
    space: Workspace,
    model: str,
    dataset: str,
    name: str,
    *,
    concept: str | Path | None = None,
    out: str | Path | None = None,
    fit_on: str | None = None,
    by: str | None = None,
    force: bool = False,
) -> Repair:
    """Refit the last layer without the contexts that the audit finds, or without `concept`, and check it.

    The held-out images, and the column `by`, serve only that check. A head that shows no gain there is
    stored only with `force`.
    """
    parent = load_model(space, model)
    old = _head(space, parent)
    if name == model:
        raise SynsightError(f"The repaired model points to its parent, {model!r}; choose another --name.")
    check_model_name(space, name, parent.kind)
    file = destination(space, out, ".safetensors") if out else None
    fitting, held_out = divide(space, parent, dataset, fit_on)
    column = read_column(space, dataset, held_out.images, by) if by else None

    found = investigate(space, parent, fitting.images, dataset, concept)
    shortcuts = _chosen(found.findings, concept)
    removed = [Removed(class_=each.class_, concept=each.concept) for each in shortcuts]
    result: dict[str, Any] = {"model": None, "parent": model, "dataset": dataset, "shortcuts": removed}
    if not shortcuts:
        for note in found.notes:
            warn(note)
        return Repair(verdict="no shortcut", summary=_nothing_to_repair(found.findings, concept), **result)

    names = some((f"{each.concept} for {each.class_}" for each in shortcuts), MOST_SHORTCUTS)
    source = "" if concept else " what an audit of the training images alone finds:"
    say(f"Refitting the head without{source} {names}.")
    examples, tests = gather(found, shortcuts, fitting, held_out)
    new, settings = refit(examples, old)
    if parent.network.task == "binary":
        new = _as_one_logit(new)
    control, _ = refit(examples.without_contexts(), old)
    checked = check(parent, shortcuts, examples, tests, (old, new, control), column)
    used = examples.unseen if settings.only_unseen else np.ones(len(examples.labels), bool)
    splits = sorted({fitting.images[row].split or "" for row in examples.origins[used]} - {""})
    result |= {"fitted_on": f"{(used & (examples.swapped < 0)).sum():,} images ({', '.join(splits)})"}
    done = Repair(on=held_out.name, **checked, **result)

    if done.verdict == "unproven":
        warn("The repair is unproven: real held-out images do not show its gain.")
    elif done.verdict != "repaired":
        warn(f"The new head {'is worse than the old one' if done.verdict == 'worse' else 'shows no gain'}.")
    if done.verdict in ("no gain", "worse") and not force:
        warn(f"Nothing was stored{' or written' * bool(file)}; --force keeps the new head all the same.")
        return done
    opened = store(space, parent, name, new, done, splits)
    if file:
        export(opened, file)
    return replace(done, model=name, file=file and str(file))


def _head(space: Workspace, model: Model) -> Linear:
    """The head that is to be replaced. A model that cannot take another is refused, with what to do."""
    network, linear = model.network, load_predictor(space, model).head.linear
    if model.bottleneck:
        raise SynsightError(
            f"{model.name!r} reasons in concepts; train it again with `synsight train scenes --without WORD`."
        )
    if not network.architecture:
        raise SynsightError(
            f"The weights of {model.name!r} cannot be changed, as it is kept as a graph or as arrays; "
            "ingest its checkpoint, with --architecture."
        )
    if network.task == "multilabel":
        raise SynsightError(f"{model.name!r} is multi-label, and a repair needs one class for each image.")
    if not linear:
        raise SynsightError(
            f"More than one linear layer follows the features of {model.name!r}; ingest it with --layer and "
            "the module that feeds its last layer."
        )
    if (width := network.layers[-1].width) > MOST_FEATURES:
        raise SynsightError(
            f"The head of {model.name!r} reads {width:,} features; the limit is {MOST_FEATURES:,}."
        )
    return Linear(linear.weight[:, -width:], linear.bias)


def _as_one_logit(head: Linear) -> Linear:
    """The outputs -z and z of a binary model, whose sigmoids are the softmax of `head`'s two logits."""
    return Linear(head.weight - head.weight[::-1], head.bias - head.bias[::-1])


def _chosen(findings: Sequence[Finding], concept: str | Path | None) -> list[Finding]:
    """The confirmed shortcuts; or else, for a concept that the user named, the class that it helps most."""
    shortcuts = [each for each in findings if each.shortcut]
    if concept and not shortcuts and (tested := [each for each in findings if (each.effect or 0) > 0]):
        shortcuts = [max(tested, key=lambda each: each.effect or 0)]
        warn(f"The audit does not confirm that {shortcuts[0].class_} relies on {shortcuts[0].concept}.")
    if left := [f"{each.concept} for {each.class_}" for each in shortcuts[MOST_SHORTCUTS:]]:
        warn(f"A repair takes the {MOST_SHORTCUTS} worst shortcuts. Repair the new model for {some(left)}.")
    return shortcuts[:MOST_SHORTCUTS]


def _nothing_to_repair(findings: Sequence[Finding], concept: str | Path | None) -> str:
    if concept:
        if own := [
            each.class_ for each in findings if each.verdict == "belongs" and each.relation != "rival"
        ]:
            return f"Nothing was changed: {concept} counts as the class {some(own)}, or as a part of it."
        if any(each.effect is not None for each in findings):
            return f"No class was found to rely on {concept}, so nothing was changed."
        if common := [each for each in findings if each.prevalence and is_everywhere(each)]:
            return f"{concept} could not be tested, so nothing was changed. {common[0].summary}"
        return (
            f"Too few images show {concept} for a test, so nothing was changed; the model may still rely on "
            "it. Give --concept a folder of images that show it."
        )
    doubts = dict.fromkeys(each.concept for each in findings if each.verdict == "cannot tell")
    doubt = f" It cannot tell about {some(doubts)}; --concept repairs one all the same." if doubts else ""
    return f"The audit confirmed no shortcut, so nothing was changed.{doubt}"
