"""An explanation in words: all of it for a terminal, and the sentences that a card shares."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import Any

from .tables import as_table, printable

_FOR, _AGAINST, _ANCESTORS = 6, 3, 3
_SLIGHT = 0.02  # A region is not shown below this share of all the evidence.
_VAGUE = {"entity", "physical entity", "abstraction", "thing", "object", "whole", "matter", "causal agent"}


def describe(explanation: Mapping[str, Any], features: bool = False) -> str:
    """The answer and its regions. Its features follow on request, or where it has no regions."""
    lines = _heading(explanation)
    if by_region := explanation.get("regions") is not None:
        lines += _indented(_by_region(explanation))
    if by_region and features:
        lines += ["", "  By feature:"]
    if features or not by_region:
        lines += _indented(_by_feature(explanation))
    return "\n".join(map(printable, lines))


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _heading(explanation: Mapping[str, Any]) -> list[str]:
    lines = [f"{explanation['image']}: {explanation['prediction']} ({explanation['confidence']:.2f})"]
    if explanation["unfamiliar"]:
        lines[0] = f"{explanation['image']}: like none of the scenes that {explanation['model']} knows"
        lines.append(f"  The nearest is {explanation['prediction']} ({explanation['confidence']:.2f}).")
    if explanation.get("positives") == []:
        lines[0] = f"{explanation['image']}: none of the labels of {explanation['model']}"
        lines.append(f"  The nearest is {explanation['prediction']} ({explanation['confidence']:.2f}).")
    if explanation["correct"] is False:
        lines.append(f"  Its label is {explanation['label']}.")
    return lines


def _by_feature(explanation: Mapping[str, Any]) -> list[str]:
    reasons = explanation["reasons"]
    positive = [reason for reason in reasons if reason["contribution"] > 0]
    shown = positive[:_FOR] + reasons[len(positive) :][-_AGAINST:]
    table = as_table([_row(reason) for reason in shown]).splitlines() if shown else []
    left_out = f"The stored reasons leave out {explanation['rest_share']:.0%}."
    return [*table, f"{arithmetic(explanation, shown)} {left_out}", *contrast(explanation)]


def _by_region(explanation: Mapping[str, Any]) -> list[str]:
    rows = [
        {
            "contribution": region["contribution"],
            "region": region["name"],
            "area": f"{region['area']:.0%}",
            "at": f"{region['x']:.2f}, {region['y']:.2f}",
            "a kind of": " < ".join(region["hierarchy"][:_ANCESTORS]),
        }
        for region in chief_regions(explanation)
    ]
    table = as_table(rows).splitlines() if rows else []
    return [*table, region_arithmetic(explanation), region_contrast(explanation)]


def chief_regions(explanation: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """The regions that matter to the logit or to the margin over the rival, without vague ancestors."""
    regions = explanation["regions"]
    least = _SLIGHT * (sum(abs(each["contribution"]) for each in regions) + abs(explanation["unnamed"]))
    return [
        {**each, "hierarchy": list(takewhile(lambda name: name not in _VAGUE, each["hierarchy"]))}
        for each in regions
        if max(abs(each["contribution"]), abs(each["lead"] or 0)) > least
    ]


def region_arithmetic(explanation: Mapping[str, Any]) -> str:
    """The logit as the sum of the regions that are shown, the slight ones, the unnamed and the bias."""
    shown = chief_regions(explanation)
    slight = [each for each in explanation["regions"] if each["concept"] not in {r["concept"] for r in shown}]
    terms = [
        f"{name} {_rounded(sum(each['contribution'] for each in regions))}"
        for name, regions in (("these", shown), ("slight regions", slight))
        if regions
    ]
    terms += [f"{name} {_rounded(explanation[name])}" for name in ("unnamed", "bias")]
    text = f"Logit {explanation['logit']:.2f} = {' + '.join(terms)}."
    if not explanation["regions"]:
        return f"{text} No region has a name; `synsight annotate DATASET --words FILE` adds your own words."
    return f"{text} The split is an estimate, from masking each region." if explanation["estimated"] else text


def region_contrast(explanation: Mapping[str, Any], confidence_format: str = ".2f") -> str:
    """Which regions put the answer ahead of its rival, and which speak for the rival."""
    if not (rival := explanation["rival"]):
        return " ".join(contrast(explanation, confidence_format))
    opening = f"Not {rival['name']} ({rival['confidence']:{confidence_format}})"
    if not explanation["regions"]:
        return f"{opening}, by {rival['margin']:.2f}."
    leads = [(each["lead"], each["name"]) for each in chief_regions(explanation)]
    unnamed = rival["margin"] - sum(each["lead"] for each in explanation["regions"])
    leads = sorted([*leads, (unnamed, "unnamed parts")], reverse=True)
    least = max(0.005, 2 * _SLIGHT * sum(abs(lead) for lead, _ in leads))
    ahead = ", ".join(f"{name} ({lead:+.2f})" for lead, name in leads[:3] if lead > least)
    behind = ", ".join(f"{name} ({lead:+.2f})" for lead, name in leads[:-3:-1] if lead < -least)
    opening += f", because of {ahead}" if ahead else f", by {rival['margin']:.2f}"
    return f"{opening}, and despite {behind}." if behind else f"{opening}."


def _rounded(value: float) -> str:
    return f"{value:z.2f}"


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
    cause = f"because of {leads}" if leads else f"by {second['margin']:.2f}"
    sentences = [f"Not {second['name']} ({chance}), {cause}."]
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
