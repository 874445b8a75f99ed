"""An explanation, in words for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from .tables import as_table, printable

_FOR, _AGAINST, _ANCESTORS = 6, 3, 3


def describe(explanation: Mapping[str, Any]) -> str:
    reasons, second = explanation["reasons"], explanation["runner_up"]
    positive = [reason for reason in reasons if reason["contribution"] > 0]
    negative = reasons[len(positive) :]
    shown = positive[:_FOR] + negative[-_AGAINST:]
    others = explanation["rest"] + sum(r["contribution"] for r in reasons if r not in shown)
    lines = [f"{explanation['image']}: {explanation['prediction']} ({explanation['confidence']:.2f})"]
    if explanation["unfamiliar"]:
        lines[0] = f"{explanation['image']}: like none of the scenes that {explanation['model']} knows"
        lines.append(f"  The nearest is {explanation['prediction']} ({explanation['confidence']:.2f}).")
    if explanation["correct"] is False:
        lines.append(f"  Its label is {explanation['label']}.")
    if shown:
        lines += (f"  {line}" for line in as_table([_row(reason) for reason in shown]).splitlines())
    lines.append(
        f"  Logit {explanation['logit']:.2f} = these {sum(r['contribution'] for r in shown):.2f}"
        f" + all others {others:.2f} + bias {explanation['bias']:.2f}."
        f" The stored reasons leave out {explanation['rest_share']:.0%}."
    )
    contrasts = ", ".join(f"{reason['name']} (+{reason['lead']:.2f})" for reason in second["reasons"][:3])
    lines.append(
        f"  Not {second['name']} ({second['confidence']:.2f}), because of {contrasts or 'the bias'}."
    )
    if flip := explanation["flip"]:
        changes = " and ".join(f"{change['name']}={change['to']:.2g}" for change in flip["changes"])
        lines.append(f"  With {changes} it would be {flip['becomes']}.")
    return "\n".join(map(printable, lines))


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
