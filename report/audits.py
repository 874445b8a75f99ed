"""An audit's findings for a terminal."""

from collections.abc import Sequence
from typing import Any

from ..core.progress import some
from ..results.audits import Finding
from .tables import as_table, printable

_SENTENCES = 3  # findings that are also told in words
_LEGEND = (
    "effect: the rise, in percentage points, in how often the model answers the class once the context is\n"
    "swapped in. share: of the log odds that set the class apart. in class, elsewhere: images that show it."
)


def describe_findings(findings: Sequence[Finding], limit: int, models: Sequence[str | None] = ()) -> str:
    """A table of what was tested, the worst findings in words, and the outcome.

    `models` are those that were audited. Each gets an outcome, whether or not it has a finding.
    """
    names = dict.fromkeys([*filter(None, models), *(each.model for each in findings)])
    audited = [each for each in findings if each.prevalence is not None]
    suspects = [each for each in audited if each.verdict != "belongs"]
    several = len(names) > 1
    parts = [as_table([_row(each, several) for each in suspects[:limit]])] if suspects else []
    if len(suspects) > limit:
        parts[0] += f"\n({limit:,} of {len(suspects):,} rows)"
    if any(each.effect is not None for each in suspects):
        parts[0] += f"\n{_LEGEND}"
    told = [each for each in audited if each.shortcut or each.controls is not None]
    told = told or [each for each in suspects if each.verdict == "cannot tell" and each.prevalence]
    told += [each for each in suspects if is_everywhere(each) and each not in told]
    if suspects and not any(each.prevalence or each.elsewhere or each.swaps for each in suspects):
        parts = [
            printable(f"No image that was read shows {suspects[0].concept!r}, so it could not be tested.")
        ]
    parts += [_told(each, several) for each in told[: min(limit, _SENTENCES)]]
    if own := dict.fromkeys(each.concept for each in audited if each.verdict == "belongs"):
        parts.append(printable(f"Taken for the classes or their parts, and so not tested: {some(own, 8)}."))
    for model in names or [""]:
        outcome = _outcome([each for each in findings if each.model == model])
        parts.append(printable(f"{model}: {outcome}" if several else outcome))
    return "\n\n".join(parts)


def is_everywhere(finding: Finding) -> bool:
    """Whether it went untested though most other images show it, which its row alone does not explain."""
    return not finding.swaps and (finding.elsewhere or 0) > 0.5


def _row(finding: Finding, several: bool) -> dict[str, Any]:
    return ({"model": finding.model} if several else {}) | {
        "class": finding.class_,
        "context": ", ".join(finding.words[:3]),
        "verdict": finding.verdict,
        "effect": _points(finding.effect),
        "interval": " to ".join(map(_points, finding.interval or ())),
        "share": _percent(finding.share),
        "in class": _percent(finding.prevalence),
        "elsewhere": _percent(finding.elsewhere),
    }


def _told(finding: Finding, several: bool) -> str:
    lines = [f"{finding.model}: {finding.summary}" if several else finding.summary]
    if finding.controls:
        controls = ", ".join(f"{each.concept} {_points(each.effect)}" for each in finding.controls)
        lines.append(f"  Controls, swapped in the same way: {controls}.")
    return "\n".join(map(printable, lines + [f"  {path}" for path in finding.images[:1]]))


def _outcome(findings: Sequence[Finding]) -> str:
    if shortcuts := [f"{each.concept} for {each.class_}" for each in findings if each.shortcut]:
        return f"Shortcuts ({len(shortcuts):,}): {some(shortcuts)}. `synsight repair` refits the head."
    if doubtful := sorted({each.class_ for each in findings if each.verdict == "cannot tell"}):
        return f"No shortcut was confirmed. Cannot tell for: {some(doubtful)}."
    return "No shortcut was found."


def _points(share: float | None) -> str:
    return "" if share is None else f"{round(share * 100):+d}".replace("+0", "0")


def _percent(share: float | None) -> str:
    return "" if share is None else f"{round(share * 100)}%"
