"""One HTML file about a model, to send to a colleague."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ..core.files import whole
from ..core.progress import progress, warn
from ..extract.images import Unreadable
from ..graph.records.datasets import Image
from ..graph.records.models import Model, load_model
from ..graph.workspace import Workspace
from ..knowledge.matching import truths
from ..ml.confusion import confusion
from ..ml.overview import Overview
from ..ml.scoring import Scores, SingleLabel
from ..report.page import render
from ..report.pictures import Card
from ..report.words import brief
from ..results.evaluations import ReportWritten
from ..results.findings import Finding
from .accuracy import accuracy
from .audit import has_names, run_audit
from .card import make_card, region_card
from .destination import destination
from .explain import explanations_of
from .gallery import MOST_POINTS, Album, gallery, image_map, model_map
from .predictor import load_predictor
from .survey import Survey, survey

CARDS = 12
SUSPECTS = 15  # findings that are shown with their images
MOST_FINDINGS = 8000
MOST_CLASSES = 1000  # in the table
_WORTH_A_LOOK = 0.05  # the least suspicion of a finding that is shown with its images
_CARD_SIZES = (420, 160)
_CONFUSIONS, _EXAMPLES = 10, 3


def report(space: Workspace, model: str, out: str | Path, dataset: str | None = None) -> ReportWritten:
    """Metrics, explanations, the audit, features and maps, on the images that `audit` takes.

    What those cannot give is left out, with a sentence in its place. Stores nothing in the graph.
    """
    out, loaded = destination(space, out, ".html", ".htm"), load_model(space, model)
    found = survey(space, loaded, dataset)
    images = found.images
    overview = Overview(len(loaded.features), np.random.default_rng(0).permutation(len(images))[:MOST_POINTS])
    for verdicts in load_predictor(space, loaded).predict([image.source for image in images]):
        found.scores.add(verdicts.rows, verdicts.logits)
        overview.add(verdicts.rows, verdicts.activations, verdicts.contributions[:, 0])

    album = Album({label: loaded.outputs[at].name for label, at in truths(loaded, found.listed).items()})
    measured = accuracy(space, loaded, found)
    errors = _errors(loaded, found, measured.rows, album) if len(measured.rows) else None
    preferred = np.isin(np.arange(len(images)), measured.rows) if errors else ~measured.learnt
    cards = _cards(space, loaded, found, _examples(found.scores, preferred))
    audited = run_audit(space, loaded, found) if images and has_names(loaded) else None
    findings = audited.findings if audited else []
    by_path = {str(image.file): image for image in images}
    suspects = [
        _suspect(row, by_path, album) for row in findings[:SUSPECTS] if row.suspicion >= _WORTH_A_LOOK
    ]
    maps = image_map(loaded, overview, found, album) + model_map(space, loaded, overview)
    features = gallery(space, loaded, overview, images, album)

    page = render(
        model=loaded,
        dataset=found.dataset,
        images=len(images),
        multilabel=found.scores.task == "multilabel",
        metrics=measured.figures,
        notes=measured.notes,
        errors=errors,
        cards=cards,
        audit=audited,
        suspects=suspects,
        maps=maps,
        album_full=album.full,
        data=features
        | {"findings": list(map(_listed, findings[:MOST_FINDINGS])), "pictures": album.pictures},
    ).encode(errors="replace")
    with whole(out) as draft:
        draft.write_bytes(page)
    headline = ("on", "images", "accuracy", "interval", "baseline", "mean_average_precision")
    return ReportWritten(
        model=model,
        dataset=found.dataset,
        photographs=len(images),
        **{name: measured.figures[name] for name in headline if name in measured.figures},
        cards=len(cards),
        features=len(features["features"]),
        findings=len(findings),
        file=str(out),
        bytes=len(page),
    )


def _errors(model: Model, found: Survey, rows: np.ndarray, album: Album) -> dict[str, Any]:
    """The table of classes; and where outputs compete, the confusion matrix and the commonest confusions."""
    scores, names = found.scores, [output.name for output in model.outputs]
    classes = [row | {"class": names[row["class"]]} for row in scores.classes(rows)]
    table = {"classes": classes[:MOST_CLASSES], "count": len(classes)}
    if not isinstance(scores, SingleLabel):
        return table
    wrong = rows[scores.wrong[rows]]
    labels, answers, confusions = scores.truth[wrong], scores.winners[wrong], []
    pairs = Counter(sorted(zip(labels.tolist(), answers.tolist(), strict=True)))
    for (label, answer), count in pairs.most_common(_CONFUSIONS):
        examples = wrong[(labels == label) & (answers == answer)][:_EXAMPLES]
        pictures = album.places(found.images[row] for row in examples)
        confusions.append({"label": names[label], "answer": names[answer], "n": count, "pictures": pictures})
    matrix = confusion(scores.truth[rows], scores.winners[rows])
    return table | {"confusions": confusions, "matrix": matrix}


def _examples(scores: Scores, preferred: np.ndarray) -> list[int]:
    """A sample of the answers, then the most confident errors: of many classes, and `preferred` first."""
    order, wrong = np.random.default_rng(0).permutation(np.flatnonzero(scores.winners >= 0)), scores.wrong
    order = order[np.lexsort((np.where(wrong, -scores.confidences, 0)[order], ~preferred[order]))]

    def varied(rows: np.ndarray, count: int) -> list[int]:
        first = np.sort(np.unique(scores.winners[rows], return_index=True)[1])
        return list(islice(dict.fromkeys([*rows[first].tolist(), *rows[:count].tolist()]), count))

    errors = varied(order[wrong[order]], CARDS // 2)
    return varied(order[~wrong[order]], CARDS - len(errors)) + errors


def _cards(space: Workspace, model: Model, found: Survey, rows: list[int]) -> list[Card]:
    cards, predictor, scores = [], load_predictor(space, model), found.scores
    by_path = {str(found.images[row].file): row for row in rows}
    for each in progress("Drawing cards", explanations_of(space, model, [found.images[row] for row in rows])):
        image = found.images[row := by_path[each["path"]]]
        try:
            card = region_card(space, model, predictor, image, each, *_CARD_SIZES)
            card = card or make_card(model, predictor, image.source, each, *_CARD_SIZES)
        except Unreadable as error:
            warn(f"{error} It gets no card.")
            continue
        if scores.scored[row]:  # An explanation does not judge a multi-label answer, and the scores do.
            label = ", ".join(model.outputs[at].name for at in scores.true_outputs(row)) or "none"
            card = replace(card, explanation={**each, "label": label, "correct": not scores.wrong[row]})
        cards.append(card)
    return cards


def _suspect(row: Finding, by_path: Mapping[str, Image], album: Album) -> dict[str, Any]:
    return brief(row) | {
        name: album.places(by_path[path] for path in row[name][: _EXAMPLES + 1])
        for name in ("images", "error_images")
    }


def _listed(row: Finding) -> list[Any]:
    return [round(value, 3) if isinstance(value, float) else value for value in brief(row).values()]
