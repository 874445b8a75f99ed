"""Find the Image nodes of images that a user names by path, and make those that are missing."""

from collections.abc import Sequence

from ...extract.images import ImageFile
from ..schema import AD_HOC, DOUBTFUL, dataset_key
from ..store import Transaction
from ..workspace import Workspace
from .datasets import Image
from .outdated import drop_outdated


def locate(
    space: Workspace, sources: Sequence[ImageFile], dataset: str | None, preferred: str | None
) -> tuple[list[Image], list[Image]]:
    """Each source as an image, of the data set that holds that very file if one does; and those to `add`.

    Of several data sets that hold a file, `preferred` comes first.
    """
    roots = {row["name"]: row["root"] for row in space.store.rows("datasets/all") if row["name"] != AD_HOC}
    roots = {dataset: roots[dataset]} if dataset and dataset in roots else roots
    roots = dict(sorted(roots.items(), key=lambda pair: pair[0] != preferred))
    candidates = [
        [
            *(
                f"{dataset_key(name)}image/{path.relative_to(root).as_posix()}"
                for name, root in roots.items()
                for path in dict.fromkeys((source.path, source.path.resolve()))
                if path.is_relative_to(root)
            ),
            f"{dataset_key(AD_HOC)}image/{_path(source)}",
        ]
        for source in sources
    ]
    rows = space.store.rows(
        "datasets/find_images", keys=[key for keys in candidates for key in keys], doubtful=DOUBTFUL
    )
    stored = {(row["key"], row["sha256"]): row for row in rows}
    images, new = [], []
    for source, keys in zip(sources, candidates, strict=True):
        if row := next(filter(None, (stored.get((key, source.sha256)) for key in keys)), None):
            images.append(Image(file=source.path, **row))
        else:
            images.append(Image(keys[-1], source.path, source.sha256))
            new.append(images[-1])
    return images, new


def add(space: Workspace, images: Sequence[Image]) -> None:
    """Put images into the ad hoc data set. The caller is `predicting`."""
    scope = dataset_key(AD_HOC)
    rows = [{"key": i.key, "name": i.file.name, "path": _path(i.source), "sha256": i.sha256} for i in images]
    with space.store.session(write=True) as session, session.begin_transaction() as own:
        transaction = Transaction(own)
        (added,) = transaction.run("datasets/add_ad_hoc", dataset=scope, name=AD_HOC, images=rows)
        if added["explained"]:  # another file had this path
            drop_outdated(transaction, f"{scope}image/")
    space.purge_predictions()


def _path(source: ImageFile) -> str:
    return source.path.as_posix().lstrip("/")
