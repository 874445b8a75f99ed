"""Which columns of a labels table hold the classes, the objects and the splits."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ..core.progress import some
from ..errors import SynsightError
from .cells import (
    FLAGS,
    as_classes,
    as_list,
    as_objects,
    could_be_classes,
    is_flag,
    marked_headings,
    one_mark_a_row,
    whole,
)
from .label_tables import Table, find_heading
from .layout import SPLIT_NAMES
from .tables import plain_heading

CLASS_HEADINGS = (
    *("scene name", "class name", "label name", "category name"),  # beside these, `label` is a number
    *("scene", "class", "label", "category", "scene label", "target", "scenes", "labels"),
    *("class id", "label id", "category id", "class index", "class idx", "classname", "classid", "y"),
)
OBJECT_HEADINGS = ("objects", "concepts", "tags", "object", "object names", "attributes")
SPLIT_HEADINGS = ("split", "set", "subset", "partition")
SPLIT_NUMBERS = {"0": "train", "1": "val", "2": "test"}  # as in Waterbirds and CelebA
SPLIT_FLAGS = {  # the split where the column is false, and where it is true
    **dict.fromkeys(("is valid", "is val", "is validation"), ("train", "val")),
    **dict.fromkeys(("is train", "is training", "is training image", "is training img"), ("test", "train")),
    "is test": ("train", "test"),
}
_NOT_CLASSES = re.compile(
    r"text|caption|prompt|description|url|notes?|comments?|remarks?|width|height|fold|.*\bid"
)


@dataclass(frozen=True)
class Choices:
    """The columns that a user named. None leaves one to be found, and "" says that there is none."""

    image: str | None = None
    label: str | None = None
    objects: str | None = None
    split: str | None = None


@dataclass
class Roles:
    """The rows of all tables, one table after the other. A list is None where no column has that role."""

    labels: list[str] | None = None
    objects: list[tuple[str, ...]] | None = None
    splits: list[str | None] | None = None
    object_headings: list[str] = field(default_factory=list)
    others: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def assign_roles(tables: Sequence[Table], choices: Choices, guess: bool = True) -> Roles:
    """With `guess`, columns of unknown names give the labels if they can be read in only one way.

    If they can be read in several, the table is refused. Without `guess`, they are other columns.
    """
    roles, name = Roles(others=_joined(tables)), some(table.file.name for table in tables)
    listing = some(dict.fromkeys(heading for table in tables for heading in table.headings), 20)

    def take(wanted: str | None, known: Iterable[str], option: str) -> dict[str, list[str]]:
        if wanted is None:
            found = [heading for each in known if (heading := find_heading(each, roles.others))][:1]
        else:
            names = [wanted] if find_heading(wanted, roles.others) else filter(None, wanted.split(","))
            found = [find_heading(each.strip(), roles.others) or "" for each in names if each]
        if not all(found):
            raise SynsightError(f"{name} has no column {wanted!r} for {option}; its columns are {listing}.")
        return {heading: roles.others.pop(heading) for heading in dict.fromkeys(found)}

    splits = take(choices.split, (), "--split-column") if choices.split else {}
    objects = take(choices.objects, (), "--objects-column") if choices.objects else {}
    boxes = find_heading("x", roles.others)  # then `y` is a coordinate
    labels = take(choices.label, CLASS_HEADINGS[:-1] if boxes else CLASS_HEADINGS, "--class-column")
    if choices.objects is None:
        objects = take(None, OBJECT_HEADINGS, "")
    if choices.split is None:
        by_content = [heading for heading, cells in roles.others.items() if _names_splits(cells)]
        splits = take(None, (*SPLIT_HEADINGS, *SPLIT_FLAGS, *by_content), "")
    for heading, cells in splits.items():
        roles.splits = _splits(heading, cells, tables, roles.notes)

    unknown = {h: cells for h, cells in roles.others.items() if not _NOT_CLASSES.fullmatch(plain_heading(h))}
    if unknown and not labels and not objects and choices.label is None:
        (heading, cells), *more = unknown.items()
        if more and all(map(is_flag, unknown.values())) and (guess or one_mark_a_row(unknown)):
            labels = {heading: roles.others.pop(heading) for heading in unknown}
        elif guess and not more and could_be_classes(cells):
            labels = {heading: roles.others.pop(heading)}
            if heading != "column 2":
                roles.notes.append(f"Took the classes from the column {heading} of {name}.")
        elif guess:
            raise SynsightError(
                f"Cannot tell which column of {name} holds the labels. Its columns are {listing}; "
                "name one with --class-column or --objects-column, or pass --class-column '' for none."
            )
        else:
            roles.notes.append(
                f"Took the classes from the folders. To take them from {some(unknown)} in {name}, "
                "pass --class-column."
            )

    images = [image for table in tables for image in table.images]
    if (
        labels
        and not objects
        and not (choices.label and len(labels) == 1)
        and _several_an_image(labels, roles)
    ):
        labels, objects = {}, labels
    if len(labels) > 1:
        if not one_mark_a_row(labels):
            raise SynsightError(f"{name} marks several of {some(labels)} in a row; use --objects-column.")
        roles.labels = ["".join(marked) for marked in marked_headings(labels, name)]
    elif labels:
        roles.labels = as_classes(*labels.values())
    if objects:
        first, *more = objects.values()
        roles.objects = marked_headings(objects, name) if more else as_objects(first, images, roles.notes)
        roles.object_headings = [heading.casefold() for heading in objects]
    return roles


def _joined(tables: Sequence[Table]) -> dict[str, list[str]]:
    """Each column over the rows of all tables. It is empty in a table that lacks it."""
    spelt: dict[str, str] = {}
    joined: dict[str, list[str]] = {}
    rows = 0
    for table in tables:
        for heading, cells in table.columns.items():
            if not heading.startswith("Unnamed:"):  # the index that pandas writes
                column = joined.setdefault(spelt.setdefault(heading.casefold(), heading), [])
                column[rows:] = [""] * (rows - len(column)) + cells
        rows += len(table.lines)
    for column in joined.values():
        column += [""] * (rows - len(column))
    return joined


def _names_splits(cells: list[str]) -> bool:
    values = {cell.lower() for cell in set(cells)} - {""}
    return values <= SPLIT_NAMES.keys() and any(SPLIT_NAMES[value] in ("train", "test") for value in values)


def _splits(heading: str, cells: list[str], tables: Sequence[Table], notes: list[str]) -> list[str | None]:
    plain = {cell: whole(cell).lower() for cell in dict.fromkeys(cells) if cell}
    names = SPLIT_NAMES
    if pair := SPLIT_FLAGS.get(plain_heading(heading)):
        names = {flag: pair[value] for flag, value in FLAGS.items()}
    elif {"0", "2"} <= set(plain.values()) <= SPLIT_NUMBERS.keys():  # 0 and 1 alone may mean either way round
        names = SPLIT_NUMBERS
        notes.append(f"Read 0, 1 and 2 in the column {heading} as train, val and test.")
    if unknown := [cell for cell, value in plain.items() if value not in names]:
        file, line = [(table.file, line) for table in tables for line in table.lines][cells.index(unknown[0])]
        raise SynsightError(
            f"{file}, line {line}: the split is {unknown[0]!r}; use train, val, test or extra, "
            "or name another column with --split-column ('' for none)."
        )
    return [names[plain[cell]] if cell else None for cell in cells]


def _several_an_image(labels: Mapping[str, list[str]], roles: Roles) -> bool:
    """Whether would-be classes are objects: several marks a row, lists, or a row for each box."""
    first, *more = labels.values()
    if more:
        return not one_mark_a_row(labels)
    boxes = any(find_heading(corner, roles.others) for corner in ("xmin", "x min"))
    return boxes or (any(first) and all(as_list(cell) is not None for cell in set(first) if cell))
