"""One HTML file about a model, to send to a colleague."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ..console import progress, say
from ..extract.disk import whole
from ..extract.photos import Unreadable
from ..ml.overview import Overview
from ..report.page import render
from ..report.pictures import Card
from .audit import Finding, brief, findings
from .card import make_card
from .datasets import Image
from .destination import destination
from .explain import explanations_of
from .gallery import MOST_POINTS, Album, gallery, model_map, photograph_map
from .matching import truths
from .models import Model, load_model
from .predictor import load_predictor
from .survey import subjects, survey
from .workspace import Workspace

CARDS = 12
SUSPECTS = 15  # findings that are shown with their photographs
MOST_FINDINGS = 8000
MOST_CLASSES = 1000  # in the table
_WORTH_A_LOOK = 0.05
_MATRIX, _CONFUSIONS, _EXAMPLES = 16, 10, 3


def report(space: Workspace, model: str, out: str | Path, dataset: str | None = None) -> dict[str, Any]:
    """Metrics, explanations, the audit, features and maps, on the photographs that `audit` takes.

    What those cannot give is left out, with a sentence in its place. Stores nothing in the graph.
    """
    out, loaded = destination(space, out, ".html", ".htm"), load_model(space, model)
    dataset, photos = subjects(space, loaded, dataset)
    sample = np.random.default_rng(0).permutation(len(photos))[:MOST_POINTS]
    overview = Overview(len(photos), len(loaded.features), sample)
    for verdicts, truth in survey(space, loaded, photos):
        overview.add(
            verdicts.rows, truth, verdicts.logits, verdicts.activations, verdicts.contributions[:, 0]
        )

    classes = {label: loaded.outputs[at].name for label, at in truths(loaded, photos).items()}
    album, unseen = Album(classes), _unseen(loaded, photos)
    tested = np.flatnonzero(unseen & (overview.truth >= 0))
    metrics = _metrics(loaded, overview, tested, photos, album) if len(tested) else None
    cards = _cards(space, loaded, [photos[row] for row in _examples(overview, unseen)])
    named = loaded.kind == "scenes" or bool(loaded.alignment)
    found = findings(space, loaded, photos) if named else []
    suspects = [_suspect(row, album) for row in found[:SUSPECTS] if row["suspicion"] >= _WORTH_A_LOOK]
    maps = photograph_map(loaded, overview, photos, album) + model_map(loaded, overview)
    features = gallery(space, loaded, overview, photos, album)

    page = render(
        model=loaded,
        dataset=dataset,
        photographs=len(photos),
        seen=int((~unseen).sum()),
        named=named,
        metrics=metrics,
        cards=cards,
        classes=classes,
        suspects=suspects,
        maps=maps,
        album_full=album.full,
        data=features
        | {"leanings": [_leaning(row) for row in found[:MOST_FINDINGS]], "pictures": album.pictures},
    ).encode(errors="replace")
    with whole(out) as draft:
        draft.write_bytes(page)
    return {
        "model": model,
        "dataset": dataset,
        "photographs": len(photos),
        "accuracy": metrics and metrics["accuracy"],
        "cards": len(cards),
        "features": len(features["features"]),
        "findings": len(found),
        "file": str(out),
        "bytes": len(page),
    }


def _unseen(model: Model, photos: Sequence[Image]) -> np.ndarray:
    """Which photographs the model did not learn from, as far as is known."""
    if model.kind != "scenes":
        return np.ones(len(photos), bool)
    from .scenes.reading import digests
    from .scenes.storage import scene_model

    return ~np.isin(digests([image.source for image in photos]), scene_model(model).seen)


def _metrics(
    model: Model, overview: Overview, rows: np.ndarray, photos: Sequence[Image], album: Album
) -> dict[str, Any]:
    metrics, names = overview.metrics(rows), [output.name for output in model.outputs]
    cells, sizes = metrics.pop("cells"), {row["class"]: row["photographs"] for row in metrics["classes"]}
    pairs = [pair for pair, _ in cells.most_common() if pair[0] != pair[1]]
    confusions = []
    for label, answer in pairs[:_CONFUSIONS]:
        own = rows[(overview.truth[rows] == label) & (overview.winners[rows] == answer)]
        pictures = album.places(photos[row] for row in own[:_EXAMPLES])
        confusions.append(
            {"label": names[label], "answer": names[answer], "n": len(own), "pictures": pictures}
        )
    shown = list(dict.fromkeys([*(each for pair in pairs for each in pair), *sizes]))[:_MATRIX]
    shown = sorted(shown) if len(sizes) <= _MATRIX else shown
    matrix = [
        (
            names[label],
            [(cells[label, answer], cells[label, answer] / sizes.get(label, 1)) for answer in shown],
        )
        for label in shown
    ]
    classes = [row | {"class": names[row["class"]]} for row in metrics["classes"][:MOST_CLASSES]]
    return metrics | {"classes": classes, "confusions": confusions, "matrix": matrix}


def _examples(overview: Overview, unseen: np.ndarray) -> list[int]:
    """A sample of the answers, then the surest errors: of many classes, and unseen where they can be."""
    order = np.random.default_rng(0).permutation(np.flatnonzero(overview.winners >= 0))
    wrong = (overview.truth >= 0) & (overview.truth != overview.winners)
    order = order[np.lexsort((np.where(wrong, -overview.confidences, 0)[order], ~unseen[order]))]

    def varied(rows: np.ndarray, count: int) -> list[int]:
        first = np.sort(np.unique(overview.winners[rows], return_index=True)[1])
        return list(islice(dict.fromkeys([*rows[first].tolist(), *rows[:count].tolist()]), count))

    errors = varied(order[wrong[order]], CARDS // 2)
    return varied(order[~wrong[order]], CARDS - len(errors)) + errors


def _cards(space: Workspace, model: Model, photos: Sequence[Image]) -> list[Card]:
    cards, predictor, by_path = [], load_predictor(space, model), {str(each.file): each for each in photos}
    for found in progress("Drawing cards", explanations_of(space, model, photos)):
        try:
            cards.append(make_card(model, predictor, by_path[found["path"]].source, found, 420, 160))
        except Unreadable as error:
            say(f"{error} It gets no card.")
    return cards


def _suspect(row: Finding, album: Album) -> Finding:
    return brief(row) | {
        name: album.places(row[name][: _EXAMPLES + 1]) for name in ("images", "error_images")
    }


def _leaning(row: Finding) -> list[Any]:
    return [round(value, 3) if isinstance(value, float) else value for value in brief(row).values()]
