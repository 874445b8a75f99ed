"""What an audit did and did not look for, in words."""

from collections.abc import Sequence

from ..core.progress import some


def audit_scope(concepts: int, context: Sequence[str], unnamed: float, hidden: bool) -> list[str]:
    """Features are named after so many `concepts`, of which those in `context` could be a shortcut.

    `unnamed` is the share of the evidence from features with no name. `hidden` is true for a network.
    """
    own = "the model's classes and their ancestors"
    names = sorted(set(context))
    if names:
        looked = f"Looked for the concepts that features are named after ({len(names):,}): {some(names, 8)}."
        looked += f" Other names are {own}." if len(context) < concepts else ""
    elif concepts:
        looked = f"Looked for no background or other context: features are named only after {own}."
    else:
        looked = "Looked for nothing: no feature has a name."
    missed = "Not looked for: any background, object, colour or watermark that no feature is named after."
    if concepts and hidden:
        missed += " A feature that is named after a class may be firing for the class's background."
    if unnamed >= 0.005:
        missed += f" Features with no name give {unnamed:.0%} of the evidence."
    remedy = (
        "Label what you suspect as objects, and train the model again."
        if not hidden
        else "Ingest images with what you suspect labelled as objects, and run `synsight train align` again."
    )
    return [looked, missed, f"So this audit cannot rule out a shortcut. {remedy}"]
