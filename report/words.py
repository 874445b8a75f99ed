"""An explanation in words: all of it for a terminal, and the sentences that a card shares."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .tables import as_table, printable

if TYPE_CHECKING:
    from ..results.findings import Finding

_FOR, _AGAINST, _ANCESTORS = 6, 3, 3
_DETAILS = ("separation", "concept_id", "verified", "images", "error_images")


def describe(explanation: Mapping[str, Any]) -> str:
    reasons = explanation["reasons"]
    positive = [reason for reason in reasons if reason["contribution"] > 0]
    negative = reasons[len(positive) :]
    shown = positive[:_FOR] + negative[-_AGAINST:]
    lines = [f"{explanation['image']}: {explanation['prediction']} ({explanation['confidence']:.2f})"]
    if explanation["unfamiliar"]:
        lines[0] = f"{explanation['image']}: like none of the scenes that {explanation['model']} knows"
        lines.append(f"  The nearest is {explanation['prediction']} ({explanation['confidence']:.2f}).")
    if explanation.get("positives") == []:
        lines[0] = f"{explanation['image']}: none of the labels of {explanation['model']}"
        lines.append(f"  The nearest is {explanation['prediction']} ({explanation['confidence']:.2f}).")
    if explanation["correct"] is False:
        lines.append(f"  Its label is {explanation['label']}.")
    if shown:
        lines += (f"  {line}" for line in as_table([_row(reason) for reason in shown]).splitlines())
    left_out = f"The stored reasons leave out {explanation['rest_share']:.0%}."
    lines += (
        f"  {line}" for line in [f"{arithmetic(explanation, shown)} {left_out}", *contrast(explanation)]
    )
    return "\n".join(map(printable, lines))


def arithmetic(explanation: Mapping[str, Any], shown: Sequence[Mapping[str, Any]]) -> str:
    """The logit as the sum of the reasons that are shown, the others and the bias."""
    these = sum(reason["contribution"] for reason in shown)
    others = explanation["rest"] + sum(r["contribution"] for r in explanation["reasons"] if r not in shown)
    return (
        f"Logit {explanation['logit']:.2f} = these {these:.2f} + all others {others:.2f}"
        f" + bias {explanation['bias']:.2f}."
    )


def contrast(explanation: Mapping[str, Any], chance_format: str = ".2f") -> list[str]:
    """A sentence on why not the runner-up, and one on what would change the answer, if anything would."""
    if not (second := explanation["runner_up"]):
        above = ", ".join(explanation["positives"])
        return [f"Above 0.5: {above}." if above else "No output is above 0.5."]
    leads = ", ".join(f"{reason['name']} (+{reason['lead']:.2f})" for reason in second["reasons"][:3])
    chance = format(second["confidence"], chance_format)
    sentences = [f"Not {second['name']} ({chance}), because of {leads or 'the bias'}."]
    if flip := explanation["flip"]:
        changes = " and ".join(f"{change['name']}={change['to']:.2g}" for change in flip["changes"])
        sentences.append(f"With {changes} it would be {flip['becomes']}.")
    return sentences


def _row(reason: Mapping[str, Any]) -> dict[str, Any]:
    row = {name: reason[name] for name in ("contribution", "name", "activation")}
    if reason["x"] is not None:
        row = {**row, "feature": reason["feature"], "fires at": f"{reason['x']:.2f}, {reason['y']:.2f}"}
    return row | {"a kind of": " < ".join(reason["hierarchy"][:_ANCESTORS])}


def tally(predictions: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """What explaining a whole data set came to. Training images count too, so this is no evaluation."""
    marks = [prediction["correct"] for prediction in predictions]
    counts = {
        "same as the label": marks.count(True),
        "not the label": marks.count(False),
        "unfamiliar": sum(bool(prediction["unfamiliar"]) for prediction in predictions),
    }
    return {"explained": len(predictions), **{name: count for name, count in counts.items() if count}}


def brief(finding: "Finding") -> dict[str, Any]:
    """The columns of an audit that fit a terminal."""
    shown = {name: value for name, value in finding.items() if name not in _DETAILS}
    return shown | {"concept": finding.concept + ("" if finding.verified else "?")}
