"""Check the file that `--out` names, before anything is written to it."""

from pathlib import Path

from ..core.files import file_digest
from ..core.progress import warn
from ..errors import SynsightError
from ..graph.schema import AD_HOC
from ..graph.workspace import Workspace


def destination(space: Workspace, out: str | Path, *suffixes: str) -> Path:
    """Refuse a slip that would overwrite another kind of file, or an image of any data set."""
    out = Path(out).expanduser()
    if out.is_dir() or out.suffix.lower() not in suffixes:
        raise SynsightError(f"Cannot write {out}; give --out the name of a file that ends in {suffixes[0]}.")
    # The content finds an image behind a link, and the path one that has changed or gone since its ingest.
    sha256, real = file_digest(out) if out.is_file() else None, out.resolve()
    for row in space.store.rows("report/images_like", sha256=sha256, names=[out.name, real.name]):
        if row["same"] or Path(row["root"], row["path"]).resolve() == real:
            what = "that was explained" if row["dataset"] == AD_HOC else f"of the data set {row['dataset']!r}"
            raise SynsightError(f"{out} is an image {what}; give --out another name.")
    return out


def warn_if_among_images(space: Workspace, card: Path) -> None:
    places = (card.absolute(), card.resolve())
    for row in space.store.rows("datasets/all"):
        roots = (Path(row["root"]), Path(row["root"]).resolve())
        if row["name"] != AD_HOC and any(map(Path.is_relative_to, places, roots)):
            warn(
                f"{card} is in the folder of the data set {row['name']!r}, where the next ingest can take it "
                "for an image; move it before then."
            )
