"""Accuracy by class and by a column of the data set, such as the place or the camera."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.progress import some, warn
from ..errors import SynsightError
from ..graph.records.datasets import Image
from ..graph.records.models import Model
from ..graph.schema import PROPERTIES, dataset_key, plain_name
from ..graph.workspace import Workspace
from ..ml.groups import measured, partition
from ..ml.scoring import Scores, SingleLabel
from ..results.evaluations import GroupAccuracy

CLASS = "class"  # `--by class` needs no column
MISSING = "(none)"
FEW = 10  # A group of fewer images has an accuracy that says little.
_MOST_NUMBERS = 20  # A column with more different numbers is cut at its quartiles.
_MOST_VALUES = 1000


@dataclass(frozen=True)
class Column:
    name: str
    values: list[str]
    of_image: np.ndarray  # [images], an index into `values`

    def group_name(self, output: str, value: int) -> str:
        return output if self.name == CLASS else f"{output}, {self.name}={self.values[value]}"


def read_column(space: Workspace, dataset: str, images: Sequence[Image], name: str) -> Column:
    """A column of the labels table, or any property that the user has set on the images."""
    if plain_name(name) == CLASS:
        return Column(CLASS, [MISSING], np.zeros(len(images), np.int64))
    stored = space.store.columns("datasets/property_names", scope=f"{dataset_key(dataset)}image/")["names"]
    ours = {"key", "name", *PROPERTIES["Image"]} - {"split"}
    columns = sorted(own for own in stored if own not in ours and not own.startswith("embedding_"))
    # Ingest puts `table_` before a heading that is taken.
    spelt = (plain_name(name), plain_name(f"table_{name}"))
    found = name if name in columns else next((own for own in columns if plain_name(own) in spelt), None)
    if found is None:
        raise SynsightError(
            f"{dataset!r} has no column {name!r}; give --by one of {some([CLASS, *columns], 20)}."
        )
    rows = space.store.rows("datasets/column", keys=[image.key for image in images], name=found)
    cells = {row["key"]: row["value"] for row in rows}
    values, of_image = np.unique(_as_text([cells.get(image.key) for image in images]), return_inverse=True)
    if len(values) > _MOST_VALUES:
        raise SynsightError(
            f"The column {found!r} has {len(values):,} different values, and the limit is {_MOST_VALUES:,}; "
            "give --by a column whose values many images share."
        )
    return Column(found, values.tolist(), of_image)


def accuracy_by(model: Model, scores: Scores, rows: np.ndarray, column: Column) -> dict[str, Any]:
    """The accuracy of each class with each value, the worst first. Multi-label groups are by value alone."""
    single = isinstance(scores, SingleLabel)
    labels = scores.truth if single else np.zeros(len(scores.known), np.int64)
    groups = []
    for group in partition(rows, labels, column.of_image):
        output, value = (
            model.outputs[labels[group[0]]].name if single else "any class",
            int(column.of_image[group[0]]),
        )
        own = {"group": column.group_name(output, value), "class": output}
        own |= {"value": None if column.name == CLASS else column.values[value]}
        groups.append(GroupAccuracy.of(own | measured(~scores.wrong[group])))
    groups.sort(key=lambda group: (group.accuracy, -group.images))
    if not groups:
        return {}
    if (worst := groups[0]).images < FEW:
        warn(f"The worst group has only {worst.images} image{'s' * (worst.images > 1)}; see its interval.")
    return {"worst_group": worst.group, "worst_group_accuracy": worst.accuracy, "groups": groups}


def _as_text(cells: Sequence[Any]) -> list[str]:
    import pandas as pd

    given = pd.Series(cells, dtype=object).replace("", None).dropna().astype(str)
    numbers = pd.Series(pd.to_numeric(given, errors="coerce"))
    if np.isfinite(numbers).all() and numbers.nunique() > _MOST_NUMBERS:
        quarters = numbers.groupby(pd.qcut(numbers, 4, labels=False, duplicates="drop"), dropna=False)
        given = quarters.transform(lambda own: f"{own.min():g} to {own.max():g}")
    return given.reindex(range(len(cells)), fill_value=MISSING).tolist()
