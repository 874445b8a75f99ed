"""The figures of an evaluation, over all of its folds."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from scipy.special import softmax

from ..metrics import accuracy, average_precision, calibration_error, f1, per_class
from .evaluation import CORRECTED, FoldResult

_CONFUSIONS = 10


def summarise(results: Sequence[FoldResult], scenes: Sequence[str]) -> dict[str, Any]:
    """Plain values. A figure that the data cannot give is None."""
    labels, probabilities = _joined(results, "labels"), softmax(_joined(results, "logits"), axis=1)
    answers = probabilities.argmax(axis=1)
    right = answers == labels

    def control(name: str) -> float | None:
        hits = [result.hits[name] for result in results if name in result.hits]
        return float(np.concatenate(hits).mean()) if sum(map(len, hits)) else None

    black_box = control("black box")
    before, after, pairs = np.sum([result.violations for result in results], axis=0).tolist()
    classes = [
        {"class": scenes[row["class"]], "n": row["images"], "accuracy": row["recall"]}
        for row in per_class(labels, answers)
    ]
    confusions = Counter(sorted(zip(labels[~right].tolist(), answers[~right].tolist(), strict=True)))
    corrected = [{"share": share, "accuracy": control(f"corrected {share}")} for share in CORRECTED]
    return {
        **accuracy(right, labels),
        "n": len(labels),
        "balanced_accuracy": float(np.mean([row["accuracy"] for row in classes])),
        "calibration_error": calibration_error(probabilities.max(axis=1), right),
        "unfamiliar": float(_joined(results, "unfamiliar").mean()),
        "black_box_accuracy": black_box,
        "black_box_gap": None if black_box is None else black_box - float(right.mean()),
        "shuffled_accuracy": control("shuffled"),
        "binary_accuracy": control("binary"),
        "five_concepts_accuracy": control("five"),
        "random_words_accuracy": control("random"),
        "true_concepts_accuracy": control("true"),
        "reasons_annotated": control("reasons"),
        **_concept_figures(results),
        "violations": after,
        "violations_before_refinement": before,
        "hierarchy_pairs": pairs,
        "corrected": [row for row in corrected if row["accuracy"] is not None],
        "classes": classes,
        "confusions": [
            {"class": scenes[label], "prediction": scenes[answer], "n": count}
            for (label, answer), count in confusions.most_common(_CONFUSIONS)
        ],
    }


def _concept_figures(results: Sequence[FoldResult]) -> dict[str, Any]:
    """Over the concepts that every fold has, and that some tested image shows."""
    shared = reduce(np.intersect1d, [result.concepts for result in results])
    places = [np.intersect1d(result.concepts, shared, return_indices=True)[1] for result in results]
    scores = np.vstack([result.scores[:, own] for result, own in zip(results, places, strict=True)])
    truth = np.vstack([result.truth[:, own] for result, own in zip(results, places, strict=True)])
    shown = truth.any()
    return {
        "concepts_tested": int(truth.any(axis=0).sum()),
        "concept_map": float(average_precision(scores, truth).mean()) if shown else None,
        "concept_f1": float(f1(scores, truth).mean()) if shown else None,
        "concept_calibration_error": calibration_error(scores, truth) if shown else None,
    }


def _joined(results: Sequence[FoldResult], name: str) -> np.ndarray:
    return np.concatenate([getattr(result, name) for result in results])
