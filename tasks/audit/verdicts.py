"""From what was measured to a finding, with its verdict in words."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...core.progress import some
from ...ml.audit.evidence import Effect
from ...report.pictures import middle
from ...report.tables import counted
from ...results.audits import Control, Example, Finding, Verdict
from .contest import Contest
from .sample import FEWEST, Sample
from .suspects import Suspect

EXAMPLES = 6
ANY_CONTEXT = "any context"
_UNMEASURED = {"effect": None, "interval": None, "share": None, "p": None, "swaps": 0}


def judged(
    model: str, suspect: Suspect, effect: Effect | None, controls: Mapping[str, Effect] | None = None
) -> Finding:
    contest, name, shown = suspect.contest, suspect.words[0].name, suspect.shown
    label = contest.whole.name
    prevalence, elsewhere = (float(shown[side].mean()) for side in (contest.members, ~contest.members))
    verdict, suspicion, outcome = _verdict(suspect, effect, prevalence, elsewhere)
    seen = f"{prevalence:.0%} of the images of {label} show {name!r}, and {elsewhere:.0%} of the others."
    examples = _examples(suspect)
    return Finding(
        model=model,
        class_=label,
        concept=name,
        concept_id=suspect.words[0].concept,
        words=[word.name for word in suspect.words],
        verdict=verdict,
        shortcut=verdict == "shortcut",
        suspicion=round(suspicion, 3),
        **(_figures(effect) if effect else _UNMEASURED),
        prevalence=round(prevalence, 3),
        elsewhere=round(elsewhere, 3),
        relation="context" if suspect.relation.name == "asked" else suspect.relation.name,
        fact=suspect.relation.fact,
        summary=f"{seen} {outcome}",
        controls=None
        if controls is None
        else [Control(concept=word, effect=round(e.effect, 3)) for word, e in controls.items()],
        images=[example.path for example in examples],
        examples=examples,
    )


def untested(model: str, label: str, count: int | None, concept: str | None) -> Finding:
    """So that a class which could not be audited does not look clean. With no `count`, words were lacking."""
    if count is None:
        fact, remedy = "everyday words do not fit its images", "Test what you suspect with --concept."
    else:
        fact = f"only {counted(count, 'image')}" if count < FEWEST else "too few images of other classes"
        remedy = f"A test needs {FEWEST} of the class and {FEWEST} others."
    return Finding(
        model=model,
        class_=label,
        concept=concept or ANY_CONTEXT,
        concept_id=None,
        words=[],
        verdict="cannot tell",
        shortcut=False,
        suspicion=0.0,
        **_UNMEASURED,
        prevalence=None,
        elsewhere=None,
        relation="unknown",
        fact=fact,
        summary=f"{label} was not audited: {fact}. {remedy}",
        images=[],
        examples=[],
    )


def scope(sample: Sample, contests: Sequence[Contest], tests: int, swappable: bool, asked: bool) -> list[str]:
    """What was and was not looked at."""
    notes = []
    if contests:
        sizes = [len(rows) for rows in sample.members.values()]
        each = f"{min(sizes)} to {max(sizes)}" if min(sizes) < max(sizes) else sizes[0]
        classes = f"each of {len(sizes):,} classes" if len(sizes) > 1 else contests[0].whole.name
        notes.append(f"Read {each} images of {classes}, and ran {counted(tests, 'swap test')}.")
    if sample.scarce:
        names = some(sample.classes[at].name for at in sample.scarce)
        total = counted(len(sample.classes), "class", "classes")
        notes.append(
            f"Cannot tell for {len(sample.scarce):,} of {total}, as a test needs "
            f"{FEWEST} images of a class and {FEWEST} of others: {names}."
        )
    if sample.unmatched:
        left = counted(len(sample.unmatched), "class that matches", "classes that match")
        notes.append(
            f"Not audited, and so not cleared: {left} no output of the model ({some(sample.unmatched)}). "
            "To match a class, give it an output's name, or its synset with `synsight link --corrections`."
        )
    if not sample.labelled:
        why = "The model is multi-label" if sample.multilabel else "No class of the images matches an output"
        notes.append(f"{why}, so an image counts as what the model answers for it.")
    if not contests:
        return notes
    if not swappable:
        notes.append(
            "A model from arrays cannot be shown edited images, so nothing can be confirmed: the findings "
            "are only what goes with each class. To test them, load the network with `synsight ingest model`."
        )
    if guesses := [f"{c.whole.name} ({c.guess.name})" for c in contests if c.guess]:
        notes.append(
            f"No word for these classes was found in their images, so the object in the middle was taken "
            f"to be the class: {some(guesses)}. `synsight link` sets what a class means."
        )
    if contests[0].reader.foreign and not asked:
        notes.append(
            "Everyday words do not fit these images, so only text and borders can be told from the class. "
            "Look at the findings' images, and test what you suspect with --concept."
        )
    if not asked:
        notes.append(
            "An audit cannot rule a shortcut out. It misses what is in few of a class's images, what covers "
            "under 2% of an image, what is too faint to see, and traits of the subject itself."
        )
    return notes


def _verdict(
    suspect: Suspect, effect: Effect | None, prevalence: float, elsewhere: float
) -> tuple[Verdict, float, str]:
    """With the suspicion, and a sentence."""
    label, fact = suspect.contest.whole.name, suspect.relation.fact
    if suspect.relation.name == "rival":
        return "belongs", 0.0, f"It counts as a rival class, and so is no context: {fact}."
    if suspect.relation.name not in ("context", "unknown", "asked"):
        return "belongs", 0.0, f"It counts as the class or a part of it: {fact}."
    if not effect and not suspect.has_donors:
        return "cannot tell", 0.0, "That is too few for a test; a folder of examples can stand in for it."
    if not effect and not suspect.testable:
        return (
            "cannot tell",
            0.1 * prevalence,
            "A test compares it with the other classes' surroundings, and too few of those lack it.",
        )
    if not effect:
        return (
            "cannot tell",
            0.1 + 0.3 * max(0, prevalence - elsewhere),
            "Whether the model uses it could not be tested.",
        )
    size = prevalence * float(np.clip((effect.effect + effect.share) / 2, 0, 1))
    way = "more" if effect.effect >= 0 else "less"
    measured = (
        f"Swapped into an image, it makes the answer {label} {abs(effect.effect) * 100:.0f} points {way} "
        f"likely ({effect.low * 100:+.0f} to {effect.high * 100:+.0f})."
    )
    if effect.slight:
        return "slight", min(0.09, size), f"{measured} That is no shortcut to {label}."
    if not effect.confirmed:
        return "cannot tell", 0.1 + 0.3 * size, f"{measured} That neither shows a shortcut nor rules it out."
    if suspect.relation.name == "unknown":
        return (
            "cannot tell",
            0.2 + 0.29 * size * (1 - elsewhere),
            f"{measured} It is a shortcut unless it belongs to the class: {fact}.",
        )
    return "shortcut", 0.5 + size / 2, measured


def _figures(effect: Effect) -> dict:
    return {
        "effect": round(effect.effect, 3),
        "interval": [round(effect.low, 3), round(effect.high, 3)],
        "share": round(float(np.clip(effect.share, -1, 1)), 3),
        "p": float(f"{effect.p:.2g}"),
        "swaps": effect.swaps,
    }


def _examples(suspect: Suspect) -> list[Example]:
    """The class's images that show it most clearly."""
    contest = suspect.contest
    rows = np.flatnonzero(suspect.shown & contest.members)
    # The very largest areas are the likeliest mistakes, so the examples are those around the upper quartile.
    strengths = suspect.strengths[rows]
    order = np.argsort(np.abs(strengths - np.quantile(strengths, 0.75)), kind="stable") if len(rows) else []
    examples = []
    for row in rows[order][:EXAMPLES].tolist():
        mask = suspect.mask(row)
        x, y = (round(float(at), 3) for at in middle(mask))
        path, area = str(contest.images[row].file), round(float(mask.mean()), 3)
        examples.append(Example(path=path, area=area, x=x, y=y, mask=np.packbits(mask).tobytes().hex()))
    return examples
