"""How often a model is right, what it confuses, and how it compares with another."""

from collections import Counter
from typing import Any

import numpy as np

from ...errors import SynsightError
from ...graph.records.models import load_model
from ...ml.confusion import confusion
from ...ml.scoring import SingleLabel
from .audit import findings
from .reader import Reader
from .study import Study

MOST_CLASSES = 1000  # in the table
_CONFUSIONS, _EXAMPLES, _SHOWN = 12, 4, 60


def accuracy(reader: Reader) -> dict[str, Any]:
    if not (study := reader.study()):
        return {"study": None}
    reader.like("classes")
    rows = study.measured.rows
    classes = study.found.scores.classes(rows)[:MOST_CLASSES] if len(rows) else []
    kinds = reader.kinds(study.model.outputs[row["class"]].concept for row in classes)
    return {"study": study, "classes": classes, "kinds": kinds}


def confusions(reader: Reader) -> dict[str, Any]:
    """The matrix and the commonest confusions; or the images of one `label`, and perhaps of one `answer`."""
    content: dict[str, Any] = {"study": (study := reader.study()), "matrix": None, "cell": None}
    if not (study and isinstance(scores := study.found.scores, SingleLabel)):
        return content
    rows, truth, winners = study.measured.rows, scores.truth, scores.winners
    rows = rows[np.lexsort((-scores.confidences[rows], ~scores.wrong[rows]))]
    if (label := _output(reader, "label")) is not None:
        reader.like("class-errors", **{"class": study.model.output_keys[label]})
        answer = _output(reader, "answer")
        rows = rows[(truth[rows] == label) & (answer is None or winners[rows] == answer)]
        tiles = list(map(study.tile, rows[:_SHOWN]))
        return content | {"cell": {"label": label, "answer": answer, "images": len(rows), "tiles": tiles}}
    reader.like("confusions")
    wrong, pairs = rows[scores.wrong[rows]], []
    counts = Counter(sorted(zip(truth[wrong].tolist(), winners[wrong].tolist(), strict=True)))
    for (label, answer), count in counts.most_common(_CONFUSIONS):
        examples = wrong[(truth[wrong] == label) & (winners[wrong] == answer)][:_EXAMPLES]
        pairs.append(
            {"label": label, "answer": answer, "images": count, "tiles": [*map(study.tile, examples)]}
        )
    matrix = confusion(truth[rows], winners[rows]) if len(rows) else None
    return content | {"matrix": matrix, "pairs": pairs, "classes": len(set(truth[rows].tolist()))}


def _output(reader: Reader, argument: str) -> int | None:
    if (text := reader.arguments.get(argument)) is None:
        return None
    if not (text.isdecimal() and len(text) < 10 and int(text) < len(reader.model.outputs)):
        raise SynsightError(f"The model {reader.model_name!r} has no output {text!r}.")
    return int(text)


def examples(reader: Reader) -> dict[str, Any]:
    reader.like("errors")
    study = reader.study()
    return {"tiles": list(map(study.tile, study.examples)) if study else None}


def compare(reader: Reader) -> dict[str, Any]:
    """The model beside the `other`, on the images of one data set."""
    others = [name for name in reader.models if name != reader.model_name]
    if not (other := reader.arguments.get("other") or _likeliest(reader, others)):
        return {"other": None}
    reader.like("differ", other=other)
    models = [reader.model, load_model(reader.space, other)]
    studies = [reader.study(model) for model in models]
    sides = [
        {"name": model.name, "study": study, **findings(reader, model.name)}
        for model, study in zip(models, studies, strict=True)
    ]
    ours, theirs = studies
    return {
        "other": other,
        "others": others,
        "sides": sides,
        **(_differences(ours, theirs) if ours and theirs else {}),
    }


def _likeliest(reader: Reader, others: list[str]) -> str | None:
    """The model's parent or a repair of it; else another that has been run on this data set; else any."""
    if repairs := reader.space.store.rows("views/repairs", model=reader.model_name):
        return repairs[0]["model"]
    return min(others, key=lambda name: reader.dataset not in reader.used(name), default=None)


def _differences(ours: Study, theirs: Study) -> dict[str, Any]:
    """The images that only one of the two has right; or without labels, all on which they differ."""
    pairs = np.array([(row, theirs.rows[key]) for key, row in ours.rows.items() if key in theirs.rows], int)
    a, b = pairs.reshape(-1, 2).T
    scored = np.isin(a, ours.measured.rows) & np.isin(b, theirs.measured.rows)
    first, second = ours.found.scores, theirs.found.scores
    if scored.any():
        wrong_a, wrong_b = first.wrong[a], second.wrong[b]
        groups = {"first": scored & ~wrong_a & wrong_b, "second": scored & wrong_a & ~wrong_b}
        counts = {"both": (scored & ~wrong_a & ~wrong_b).sum(), "neither": (scored & wrong_a & wrong_b).sum()}
    else:
        names = [np.array([each.name.casefold() for each in study.model.outputs]) for study in (ours, theirs)]
        groups, counts = {"differ": names[0][first.winners[a]] != names[1][second.winners[b]]}, {}
    surest = np.argsort(-first.confidences[a] - second.confidences[b], kind="stable")
    return {
        "common": len(a),
        "counts": {
            name: int(count) for name, count in (counts | {k: v.sum() for k, v in groups.items()}).items()
        },
        "groups": {
            name: [
                (ours.tile(int(a[at])), theirs.tile(int(b[at])))
                for at in surest[members[surest]][: _SHOWN // 5]
            ]
            for name, members in groups.items()
        },
    }
