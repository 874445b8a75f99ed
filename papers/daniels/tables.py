"""The tables of Daniels et al.: as published, beside their recipe and our default on the data at hand."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...ml.metrics import wilson

Row = dict[str, Any]
Results = Mapping[str, Any]

_BLACK_BOX, _TRUE_OBJECTS = 0.817, 0.910
_CONCEPTS = {400: 175, 800: 99}  # section 6.5's predictions, over 859 test images
_TABLE_2 = {  # mAP, accuracy
    ("initial", 400): (0.599, 0.751),
    ("expanded", 400): (0.601, 0.788),
    ("initial", 800): (0.776, 0.752),
    ("expanded", 800): (0.777, 0.764),
}
_TABLE_3 = {  # macro F1, accuracy
    (400, "raw"): (0.557, 0.788),
    (400, "calibrated"): (0.587, 0.773),
    (800, "raw"): (0.723, 0.764),
    (800, "calibrated"): (0.741, 0.754),
}
_TABLE_4 = {
    (400, "calibrated"): 0.773,
    (400, "refined"): 0.774,
    (800, "calibrated"): 0.754,
    (800, "refined"): 0.758,
}
_COUNTS = ("predictions", "violations", "involved", "right_before", "right_after", "violations_after")
_SECTION_6_5 = {400: (150_325, 784, 1547, 730, 828, None), 800: (85_041, 441, 876, 418, 484, None)}
_TOPS = ("top1", "top3", "top5")
_FEW_SHOT_BLACK_BOX = (0.297, 0.550, 0.687)
_TABLE_5 = {
    ("initial", 400, "calibrated"): (0.202, 0.453, 0.612),
    ("expanded", 400, "calibrated"): (0.217, 0.467, 0.632),
    ("expanded", 400, "refined"): (0.217, 0.464, 0.625),
    ("initial", 800, "calibrated"): (0.196, 0.459, 0.622),
    ("expanded", 800, "calibrated"): (0.214, 0.458, 0.622),
    ("expanded", 800, "refined"): (0.209, 0.457, 0.619),
}


def tables(results: Results, tested: int) -> dict[str, list[Row]]:
    """`tested` is the number of test images."""
    truth, box, ours = results["annotations"], results["end to end"], results["default"]

    def paper(objects: str, threshold: int, stage: str) -> Row:
        return results[f"{objects} 400"][str(threshold)][stage]

    def rows(label: str, found: Row, **published: float | None) -> list[Row]:
        return [_row(label, name, value, found[name], ours[name]) for name, value in published.items()]

    return {
        "Summary: the whole pipeline on the same images": _summary(results, tested),
        "Table 1: baselines": [
            _row("black box", "accuracy", _BLACK_BOX, box["accuracy"], ours["black_box"]),
            *(
                _row(f"true objects, {objects}", "accuracy", _TRUE_OBJECTS, truth[objects]["0"]["accuracy"])
                for objects in ("initial", "expanded")
            ),
            *(
                _row(
                    f"expanded, {threshold}", "concepts", count, truth["expanded"][str(threshold)]["concepts"]
                )
                for threshold, count in _CONCEPTS.items()
            ),
        ],
        "Table 2: the initial and the expanded objects": [
            row
            for (objects, threshold), (precision, accuracy) in _TABLE_2.items()
            for row in rows(
                f"{objects}, {threshold}", paper(objects, threshold, "raw"), map=precision, accuracy=accuracy
            )
        ],
        "Table 3: calibration": [
            row
            for (threshold, stage), (f1, accuracy) in _TABLE_3.items()
            for row in rows(
                f"{threshold}, {stage}", paper("expanded", threshold, stage), f1=f1, accuracy=accuracy
            )
        ],
        "Table 4: refinement": [
            row
            for (threshold, stage), accuracy in _TABLE_4.items()
            for row in rows(f"{threshold}, {stage}", paper("expanded", threshold, stage), accuracy=accuracy)
        ],
        "Section 6.5: violations": [
            row
            for threshold, counts in _SECTION_6_5.items()
            for row in rows(
                str(threshold),
                paper("expanded", threshold, "refined"),
                **dict(zip(_COUNTS, counts, strict=True)),
            )
        ],
        "Table 5: five images of each unseen scene": [
            *_few_shot("black box", _FEW_SHOT_BLACK_BOX, box["few_shot"], {}),
            *(
                row
                for key, published in _TABLE_5.items()
                for row in _few_shot(
                    ", ".join(map(str, key)), published, paper(*key)["few_shot"], ours["few_shot_bayes"]
                )
            ),
        ],
    }


def _summary(results: Results, tested: int) -> list[Row]:
    network, ours = results["expanded 400"], results["default"]
    both = (network["400"]["refined"], ours)
    errors = [round((1 - each["accuracy"]) * tested) for each in both]
    intervals = ["{:.3f} to {:.3f}".format(*wilson(tested - count, tested)) for count in errors]
    tops = [each["few_shot"]["top1"] for each in both]
    speed = network["cost"]["cpu_seconds"] / ours["cost"]["cpu_seconds"]
    rows = [
        _row("", "accuracy", _TABLE_4[400, "refined"], *(each["accuracy"] for each in both)),
        _row("", "95% interval", None, *intervals),
        _row("", f"errors among {tested}", None, *errors),
        _row("", "share of the recipe's errors", None, 1.0, errors[1] / errors[0] if errors[0] else None),
        _row("", "concepts", _CONCEPTS[400], *(each["concepts"] for each in both)),
        _row("", "5-shot top-1", _TABLE_5["expanded", 400, "refined"][0], *map(_mean, tops)),
        _row("", "its deviation over draws", None, *(float(np.std(top)) if top else None for top in tops)),
        *(
            _row("", f"training {unit.replace('_', ' ')}", None, network["cost"][unit], ours["cost"][unit])
            for unit in ("seconds", "cpu_seconds")
        ),
        _row("", "precision", None, "float32", ours["precision"]),
        _row("", "times as fast, in cpu seconds", None, 1.0, speed),
    ]
    return [{name: value for name, value in row.items() if name != "setting"} for row in rows]


def _few_shot(label: str, published: tuple[float, ...], paper: Row, ours: Row) -> list[Row]:
    return [
        _row(label, top, value, _mean(paper[top]), _mean(ours.get(top, [])))
        for top, value in zip(_TOPS, published, strict=True)
    ]


def _mean(values: list[float]) -> float | None:
    return float(np.mean(values)) if values else None


def _row(setting: str, measure: str, published: Any, paper: Any, default: Any = None) -> Row:
    return {
        "setting": setting,
        "measure": measure.replace("_", " "),
        "published": published,
        "paper's recipe": paper,
        "default": default,
    }
