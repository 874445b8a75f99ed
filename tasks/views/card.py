"""One image's card, and what the model would answer if the image or its features were otherwise."""

import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ...core.progress import warn
from ...errors import SynsightError
from ...extract.images import ImageFile, as_files
from ...graph.records import datasets
from ...graph.records.models import Model
from ...graph.schema import AD_HOC, dataset_key
from ...knowledge.matching import dataset_truths
from ...ml.heads import Verdicts, probabilities
from ...report import words
from ...report.pictures import chief_reasons, greyed
from ...results.views import Tile
from ..card import make_card, region_card
from ..explain import explanations_of
from ..predictor import Predictor, load_predictor
from ..regions import annotations
from .pictures import LARGEST, find_image, picture
from .reader import Reader

_SIZES = (560, 160)
_OUTCOME = (320, 320)  # the picture beside the answer to a what-if
_SIMILAR, _LEADS, _ANSWERS = 8, 5, 3
_running = threading.Lock()  # A network runs for one page at a time.


def card(reader: Reader) -> dict[str, Any]:
    """What the graph holds comes at once. The pictures of the reasons need the network, and follow."""
    image = _image(reader)
    (facts,) = reader.rows("views/image", image=image.key)
    content = {"image": facts, "found": None, "regions": [], "features": [], "similar": []}
    if not reader.models:
        return content
    explainers = [each["model"] for each in facts["answers"]]
    reader.prefer(model=next(iter(explainers), None))
    if (model := reader.model_name) in explainers:
        about = {"model": model, "image": image.key}
        content |= _stored(reader.rows("views/reasons", **about)[0]) | {"similar": _similar(reader, about)}
    if reader.waits():
        try:
            with _running:
                content |= _computed(reader, image)
        except SynsightError as error:
            warn(str(error))
    return content | {"bottleneck": reader.model.bottleneck}


def _image(reader: Reader) -> datasets.Image:
    """By its `key`, or by the `file` that it was explained under."""
    if file := reader.arguments.get("file"):
        reader.prefer(key=f"{dataset_key(AD_HOC)}image/{Path(file).as_posix().lstrip('/')}")
    return find_image(reader.space, reader.arguments.get("key", ""))


def _similar(reader: Reader, about: Mapping[str, str]) -> list[Tile]:
    """There are none while the model's index is being built, or if its layer is too wide for one."""
    if not reader.space.store.rows("views/index", name=f"{reader.model.embedding}_Image"):
        return []
    rows = reader.rows("library/similar", **about, limit=_SIMILAR)
    tiles = [
        Tile(
            key=f"{dataset_key(row['dataset'])}image/{row['image']}",
            name=Path(row["image"]).name,
            answer=row["prediction"],
        )
        for row in rows
    ]
    return [tile for tile in tiles if reader.may_show(tile.key)]


def _stored(found: dict[str, Any]) -> dict[str, Any]:
    regions = words.chief_regions(found) if found["unnamed"] is not None else []
    return {"found": found, "regions": regions, "features": chief_reasons(found["reasons"])}


def _computed(reader: Reader, image: datasets.Image) -> dict[str, Any]:
    space, model = reader.space, reader.model
    predictor = load_predictor(space, model)
    if not (explained := explanations_of(space, model, [image])):
        raise SynsightError(f"Cannot read {image.file.name}; it has gone or changed since it was ingested.")
    by_region = region_card(space, model, predictor, image, explained[0], *_SIZES)
    by_feature = make_card(model, predictor, image.source, explained[0], *_SIZES)
    found = dict(explained[0]) | _against_label(reader, predictor, image, explained[0])
    chief = replace(by_region or by_feature, explanation=found)
    content = {"found": found | {"caveat": chief.caveat}, "card": chief, "regions": []}
    for name, each in (("regions", by_region), ("features", by_feature)):
        if each:
            pictures = each.heat_maps or [None] * len(each.reasons)
            content[name] = [
                {**reason, "picture": own} for reason, own in zip(each.reasons, pictures, strict=True)
            ]
    return content | {"arithmetic": words.arithmetic(found, by_feature.reasons)}


def _against_label(
    reader: Reader, predictor: Predictor, image: datasets.Image, found: Mapping[str, Any]
) -> dict[str, Any]:
    """A wrong answer is weighed against the true label, where an explanation has the runner-up."""
    model = reader.model
    if found.get("positives") is not None:  # Only a study judges a multi-label answer.
        study = reader.study()
        row = study.rows.get(image.key) if study else None
        if study and row is not None and study.found.scores.scored[row]:
            return {"label": study.tile(row).label, "correct": not study.tile(row).wrong}
        return {}
    if found["correct"] is not False:
        return {}
    truth = dataset_truths(reader.space, model, [image])[image.label or ""]
    verdicts, leads = _verdicts(predictor, image.source, {}), []
    answer, logits = verdicts.classes[0, 0], verdicts.logits[0]
    if linear := predictor.head.linear:
        lead = verdicts.activations[0] * (linear.weight[answer] - linear.weight[truth])
        ahead = np.argsort(-lead, kind="stable")[:_LEADS]
        leads = [{"name": model.features[at].name, "lead": float(lead[at])} for at in ahead if lead[at] > 0]
    elif truth == verdicts.classes[0, 1]:
        leads = found["runner_up"]["reasons"]
    rival = {"name": found["label"], "margin": float(logits[answer] - logits[truth]), "reasons": leads}
    return {"runner_up": rival | {"confidence": float(probabilities(logits, model.network.task)[truth])}}


def what_if(reader: Reader) -> dict[str, Any]:
    """`hide.CONCEPT` paints a region grey. `set.FEATURE`, or `name` and `value`, set a feature."""
    image, model, arguments = _image(reader), reader.model, reader.arguments
    hidden = [name[5:] for name in arguments if name.startswith("hide.")]
    values = {name[4:]: text for name, text in arguments.items() if name.startswith("set.")}
    values |= {arguments["name"]: arguments.get("value", "0")} if "name" in arguments else {}
    try:
        interventions = {name: float(text) for name, text in values.items()}
    except ValueError:
        raise SynsightError("A feature is set to a number, such as 0 or 1.") from None
    predictor = load_predictor(reader.space, model)
    with _running:
        shown = _without(reader, model, image, hidden) if hidden and predictor.splits else None
        with as_files([shown] if shown else []) as changed:
            source = changed[0] if changed else image.source
            before, after = (
                probabilities(_verdicts(predictor, *each).logits[0], model.network.task)
                for each in ((image.source, {}), (source, interventions))
            )
    if shown:
        shown.thumbnail(_OUTCOME)
    ranked = dict.fromkeys([*np.argsort(-after)[:_ANSWERS].tolist(), int(before.argmax())])
    return {
        "key": image.key,
        "picture": shown,
        "changes": before.argmax() != after.argmax(),
        "answers": [
            {"name": model.outputs[at].name, "before": before[at], "after": after[at]} for at in ranked
        ],
    }


def _without(reader: Reader, model: Model, image: datasets.Image, concepts: list[str]) -> Image.Image:
    (found,) = annotations(reader.space, model, [image])
    numbers = [at for at, each in enumerate(found.regions) if each.concept in concepts] if found else []
    if not (found and numbers):
        raise SynsightError(f"The image has no region of {' or '.join(concepts)}.")
    return greyed(picture(reader.space, image, LARGEST), np.isin(found.grid, numbers))


def _verdicts(predictor: Predictor, source: ImageFile, interventions: Mapping[str, float]) -> Verdicts:
    for verdicts in list(predictor.predict([source], interventions)):
        if len(verdicts.rows):
            return verdicts
    raise SynsightError(f"Cannot read {source.path.name}; it has gone or changed since it was ingested.")
