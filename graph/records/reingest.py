"""What an ingest must respect in a data set that is already there: predictions, and users' properties."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from ...core.progress import some
from ...errors import SynsightError
from ...sources.records import Collection
from ..schema import PROPERTIES, dataset_key
from ..workspace import Workspace
from .datasets import dataset_root

T = TypeVar("T")
_LONGEST_NAME = 200  # characters of a heading that a property's name keeps


def ask_before_replacing(
    space: Workspace,
    name: str,
    collection: Collection,
    hashes: Sequence[str | None],
    confirm: Callable[[str], bool] | None,
) -> None:
    """Ask if predictions would go because most of the data set would. Call it before taking the lock.

    Within one folder, a file that only moved still counts as there: that is how a class folder is mended.
    """
    scope = f"{dataset_key(name)}image/"
    explained = space.store.columns("datasets/explained", scope=scope)
    if not explained["models"]:
        return
    new = {photo.path: sha256 for photo, sha256 in zip(collection.photos, hashes, strict=True)}
    pairs = zip(explained["paths"], explained["hashes"], explained["models"], strict=True)
    lost = Counter(model for path, sha256, model in pairs if new.get(path) != sha256)
    if not lost:
        return
    root, stored = dataset_root(space, name), space.store.columns("datasets/files", scope=scope)
    moved = set(hashes) if root == collection.root else set()
    files = list(zip(stored["paths"], stored["hashes"], strict=True))
    gone = sum(new.get(path) != sha256 and sha256 not in moved for path, sha256 in files)
    if gone <= len(files) / 2:
        return
    models = some(f"{count:,} of {model!r}" for model, count in lost.most_common())
    loss = (
        f"{collection.root} lacks {gone:,} of the {len(files):,} images that {name!r} has from {root}. "
        f"Replacing them deletes their predictions ({models})."
    )
    if not confirm:
        raise SynsightError(f"{loss} Choose another name, or pass --yes.")
    if not confirm(f"{loss} Replace them?"):
        raise SynsightError(f"{name!r} is unchanged. Choose another name, or pass --yes to replace it.")


def stored_columns(space: Workspace, scope: str) -> list[str]:
    """The properties of a data set's images that the last ingest took from a table."""
    return [
        name for name in space.store.columns("datasets/columns", key=scope)["names"] if not _is_ours(name)
    ]


def as_properties(
    space: Workspace, scope: str, columns: Mapping[str, T], owned: Sequence[str], notes: list[str]
) -> dict[str, T]:
    """The columns under the names of their properties. The caller holds the lock.

    A heading that Synsight uses, or that the user has set on an image, gets the prefix `table_`.
    """
    if not columns:
        return {}
    users = set(space.store.columns("datasets/property_names", scope=f"{scope}image/")["names"]) - set(owned)
    named: dict[str, T] = {}
    renamed = []
    for heading, values in columns.items():
        name = heading.replace("\0", " ")[:_LONGEST_NAME]
        while _is_ours(name) or name in users or name in named or (name != heading and name in columns):
            name = f"table_{name}"
        named[name] = values
        if name != heading:
            renamed.append(f"{heading} as {name}")
    if renamed:
        notes.append(f"Stored columns whose names are taken under other names: {some(renamed)}.")
    return named


def _is_ours(name: str) -> bool:
    return name in ("key", "name", *PROPERTIES["Image"]) or name.startswith("embedding_")
