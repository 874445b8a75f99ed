"""Maps of a model's images, and of its features and classes."""

import threading
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from ...graph.records.arrays import load_arrays
from ...graph.records.namings import namings
from ...graph.workspace import Workspace
from ...report.chart import FEWEST, Chart, Point, layout
from ..predictor import load_predictor
from .reader import Reader
from .study import Study

_COLOURS = 10
_BROADEST = 0.14  # the largest share of the images that a kind may have, to be one colour
_MOST = 500  # features, and as many classes
_laying_out = threading.Lock()


def maps(reader: Reader) -> dict[str, Any]:
    """The map `of` images, or of the model. Each is laid out once for a study."""
    of = "model" if reader.arguments.get("of") == "model" else "images"
    if not (study := reader.study()) or not (of in study.charts or reader.waits()):
        return {"of": of, "chart": None}
    if of not in study.charts:
        with _laying_out:
            if of not in study.charts:
                study.charts[of] = (
                    _of_model(reader.space, study) if of == "model" else _of_images(reader, study)
                )
    if of == "model":
        reader.like("features")
    elif study.examples:
        reader.like("similar", image=study.found.images[study.examples[0]].key)
    chart = study.charts[of]
    concepts = (each for point in chart.points for each in point.concepts) if chart else ()
    return {"of": of, "chart": chart, "kinds": reader.kinds(concepts)}


def _of_images(reader: Reader, study: Study) -> Chart | None:
    rows, scores, outputs = list(study.overview.vectors), study.found.scores, study.model.outputs
    if len(rows) < FEWEST:
        return None
    tiles = list(map(study.tile, rows))
    groups = _groups(reader, study, Counter(tile.answer or "" for tile in tiles))
    legend = list(dict.fromkeys(groups.values()))
    points = []
    for row, tile in zip(rows, tiles, strict=True):
        answer = tile.answer or ""
        note = f"Answer: {answer}." + (f" Label: {tile.label}." if tile.wrong else "")
        concepts = dict.fromkeys(
            outputs[at].concept for at in (scores.winners[row], *scores.true_outputs(row))
        )
        group = legend.index(groups[answer]) if answer in groups else -1
        points.append(Point(answer, tile.name, note, group, [*filter(None, concepts)], tile.wrong))
    everything = len(study.found.images)
    about = f"{len(rows):,}" + (f" of {everything:,}" if len(rows) < everything else "")
    about += (
        " images, placed by their activations and named by the model's answer. Close up, errors have rings."
    )
    places = layout(np.stack(list(study.overview.vectors.values())))
    return Chart("Images", about, legend, points, [tile.key for tile in tiles], places)


def _groups(reader: Reader, study: Study, answers: Counter[str]) -> dict[str, str]:
    """What each answer is coloured as: itself, or among many classes a general kind such as dog."""
    commonest = answers.most_common(_COLOURS)
    groups = {name: name for name, _ in commonest}
    if sum(count for _, count in commonest) >= answers.total() / 2:
        return groups
    kinds, members = reader.kinds(output.concept for output in study.model.outputs), defaultdict(set)
    for output in study.model.outputs:
        for kind in kinds[output.concept][1] if output.concept in kinds else ():
            members[kind].add(output.name)
    sizes = {kind: sum(map(answers.__getitem__, own)) for kind, own in members.items()}
    general: dict[str, str] = {}
    # The largest kinds that are not too broad and hardly overlap. Of equals, the plainest word is taken.
    for kind in sorted(sizes, key=lambda kind: (-sizes[kind], len(kind), kind)):
        new = members[kind] - general.keys()
        if 0 < sizes[kind] <= _BROADEST * answers.total() and len(new) > 0.8 * len(members[kind]):
            general |= dict.fromkeys(new, kind)
            if len(set(general.values())) == _COLOURS:
                break
    return general or groups


def _of_model(space: Workspace, study: Study) -> Chart | None:
    """Outputs and features by their alignment; or, with none, the outputs by their weights."""
    model, features = study.model, []
    if model.aligned_folder:
        title, legend = "Features and classes", ["classes", "features"]
        about = "The most used features and a sample of the classes, placed by the alignment."
        columns, ours, theirs = load_arrays(model.aligned_folder, ("features", "feature_vectors", "outputs"))
        used = np.argsort(-study.overview.use[columns], kind="stable")[:_MOST]
        linked = [at for at, output in enumerate(model.outputs) if output.concept]
        drawn = np.random.default_rng(0).permutation(min(len(linked), len(theirs)))[:_MOST]
        features, classes = columns[used].tolist(), [linked[at] for at in drawn]
        vectors = np.vstack([ours[used], theirs[drawn]])
    elif linear := load_predictor(space, model).head.linear:
        title, about, legend = "Classes", "The classes, placed by the weights that they give to features.", []
        classes, vectors = range(len(model.outputs))[: 2 * _MOST], linear.weight[: 2 * _MOST]
    else:
        return None
    concepts: dict[int, list[str]] = {}
    for each in namings(space, model):
        concepts.setdefault(each.column, []).extend(filter(None, [each.concept]))
    points = [
        Point("", model.features[at].name, f"Feature {model.features[at].id}.", 1, concepts.get(at, []))
        for at in features
    ]
    for output in (model.outputs[at] for at in classes):
        points.append(Point(output.name, output.name, "A class.", 0, [*filter(None, [output.concept])]))
    feature_keys, output_keys = model.feature_keys, model.output_keys
    targets = [feature_keys[at] for at in features] + [output_keys[at] for at in classes]
    return Chart(title, about, legend, points, targets, layout(vectors)) if len(points) >= FEWEST else None
