"""Measure the old head, the new one and the control on held-out images, and say what that shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import binomtest

from ...core.progress import warn
from ...graph.records.models import Model
from ...ml.groups import group_numbers, measured, partition
from ...ml.heads import Linear
from ...ml.repair import Examples, context_groups
from ...results.audits import Finding
from ...results.repairs import GroupChange, HeadAccuracy, Verdict, Wanted
from ..groups import FEW, Column

ENOUGH = 60  # counter-examples of each kind: half to fit on, and half to show a gain of 20 points
_LEVEL = 0.05
_NOTABLE_COST = 0.02  # in accuracy on the training mix


@dataclass(frozen=True)
class _Group:
    name: str
    rows: np.ndarray
    against: bool = True  # whether its images go against a shortcut


def check(
    model: Model,
    shortcuts: Sequence[Finding],
    examples: Examples,
    tests: Examples,
    heads: tuple[Linear, Linear, Linear],
    column: Column | None,
) -> dict[str, Any]:
    """The fields of a `Repair` that `tests` decide. `heads` are the old one, the new one and the control."""
    right = np.stack([head.logits(tests.features).argmax(1) == tests.labels for head in heads])
    real, by_context = np.flatnonzero(tests.swapped < 0), _by_context(model, shortcuts, tests)
    groups = _by_column(model, column, tests.labels, real) if column else by_context
    groups = sorted((each for each in groups if len(each.rows)), key=lambda each: right[0, each.rows].mean())
    large = [each for each in groups if len(each.rows) >= FEW]
    edited = np.flatnonzero(tests.swapped >= 0)
    kinds = tests.swapped[edited]
    edited = edited[tests.contexts[edited, kinds] != (tests.labels[edited] == tests.owners[kinds])]
    mix = _training_mix(examples, tests)
    before, after, control = (
        HeadAccuracy(
            worst_group=min((float(own[each.rows].mean()) for each in large), default=None),
            overall=float(own[real].mean()),
            training_mix=float(own[real] @ mix),
            swapped=float(own[edited].mean()) if len(edited) else None,
        )
        for own in right
    )
    verdict, summary = _verdict(right, large, real, edited, before, after)
    if verdict in ("repaired", "unproven") and before.training_mix - after.training_mix >= _NOTABLE_COST:
        warn(
            f"Where the shortcut holds it helped: on the training mix, accuracy goes from "
            f"{before.training_mix:.0%} to {after.training_mix:.0%}."
        )
    changes = [
        GroupChange(
            group=each.name,
            images=len(each.rows),
            before=float(right[0, each.rows].mean()),
            after=float(right[1, each.rows].mean()),
            after_interval=measured(right[1, each.rows])["interval"],
            control=float(right[2, each.rows].mean()),
        )
        for each in groups
    ]
    wanted = _wanted(_by_context(model, shortcuts, examples), by_context)
    figures = {"images": len(real), "before": before, "after": after, "control": control, "groups": changes}
    return {"verdict": verdict, "summary": summary, **figures, "collect": wanted}


def _verdict(
    right: np.ndarray,
    groups: Sequence[_Group],
    real: np.ndarray,
    edited: np.ndarray,
    before: HeadAccuracy,
    after: HeadAccuracy,
) -> tuple[Verdict, str]:
    """`groups` begin with the old head's worst. Since that was picked from them all, its test is stricter."""
    old, new = right[:2]
    level, worst_was, worst_is = _LEVEL / max(1, len(groups)), before.worst_group or 0, after.worst_group or 0
    change = f"overall accuracy goes from {before.overall:.0%} to {after.overall:.0%}"
    if groups:
        change = f"the worst group goes from {worst_was:.0%} to {worst_is:.0%}, and {change}"
    worst = groups[0].rows if groups else real[:0]
    if worst_is > worst_was and _gain(old[worst], new[worst]) <= level:
        return "repaired", f"On held-out images, {change}."
    harmed = any(_gain(new[rows], old[rows]) <= level for rows in (real, *(each.rows for each in groups)))
    if harmed and worst_is <= worst_was:
        return "worse", f"The new head is worse than the old one: on held-out images, {change}."
    could_show = _gain(old[worst], np.ones(len(worst), bool)) <= level and groups[0].against
    unshown = _gain(old[edited], new[edited]) > _LEVEL
    if unshown or (could_show and worst_is <= worst_was):
        summary = f"The new head shows no gain: on held-out images, {change}."
        if unshown and new[edited].sum() > old[edited].sum():
            summary += (
                f" With a swapped context it goes from {before.swapped:.0%} to {after.swapped:.0%}, which on "
                f"{len(edited):,} images may be chance."
            )
        return "no gain", summary
    lack = "The held-out images do not prove a gain" if could_show else "No held-out image can show a gain"
    return "unproven", (
        f"{lack}: {change}. Only images with a swapped context show one, from {before.swapped:.0%} to "
        f"{after.swapped:.0%}. Before you rely on it, collect the images that are listed. One image may "
        "be of several kinds."
    )


def _gain(old: np.ndarray, new: np.ndarray) -> float:
    """The one-sided p-value of McNemar's exact test that `new` is right more often than `old`."""
    won, changed = int((new & ~old).sum()), int((new != old).sum())
    return float(binomtest(won, changed, alternative="greater").pvalue) if changed else 1.0


def _by_context(model: Model, shortcuts: Sequence[Finding], examples: Examples) -> list[_Group]:
    """Real images in four groups for each shortcut: its class and the others, with and without it."""
    cells, real = context_groups(examples.labels, examples.contexts, examples.owners), examples.swapped < 0
    groups = []
    for at, (shortcut, owner) in enumerate(zip(shortcuts, examples.owners, strict=True)):
        others = model.outputs[1 - owner].name if len(model.outputs) == 2 else f"not {shortcut.class_}"
        for own, has in np.ndindex(2, 2):
            name = f"{shortcut.class_ if own else others}, {'with' if has else 'without'} {shortcut.concept}"
            groups.append(_Group(name, np.flatnonzero(real & cells[:, at, own, has]), own != has))
    return groups


def _by_column(model: Model, column: Column, labels: np.ndarray, rows: np.ndarray) -> list[_Group]:
    return [
        _Group(column.group_name(model.outputs[labels[own[0]]].name, int(column.of_image[own[0]])), own)
        for own in partition(rows, labels, column.of_image)
    ]


def _training_mix(examples: Examples, tests: Examples) -> np.ndarray:
    """A weight for each real test image, which makes its class and contexts as frequent as in training."""
    trained = (examples.swapped < 0) & (~examples.unseen | examples.unseen.all())
    real = tests.swapped < 0
    numbers = group_numbers(
        np.concatenate([examples.labels[trained], tests.labels[real]]),
        np.concatenate([examples.contexts[trained], tests.contexts[real]]),
    )
    usual, held = np.split(numbers, [trained.sum()])
    weights = np.bincount(usual, minlength=numbers.max() + 1)[held] / np.bincount(held)[held] + 1e-12
    return weights / weights.sum()


def _wanted(fitted: Sequence[_Group], held_out: Sequence[_Group]) -> list[Wanted]:
    """The counter-examples that would let a repair be fitted and shown."""
    return [
        Wanted(kind=one.name, have_to_fit=len(one.rows), have_held_out=len(other.rows), need=lacking)
        for one, other in zip(fitted, held_out, strict=True)
        if one.against and (lacking := sum(max(0, ENOUGH // 2 - len(each.rows)) for each in (one, other)))
    ]
