"""One HTML file about a model, to send to a colleague: the explorer's views, frozen."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..core.files import whole
from ..core.progress import progress, warn
from ..errors import Cancelled, SynsightError
from ..extract.images import Unreadable
from ..graph.records.audits import audit_basis
from ..graph.records.models import load_model
from ..graph.workspace import Workspace
from ..report.page import Wanted, frozen
from ..report.pictures import data_uri
from ..results.evaluations import ReportWritten
from .audit import audit
from .destination import destination
from .slices import find_slices
from .survey import own_dataset, survey
from .views import view
from .views.pictures import find_images, picture
from .views.study import Study, make_study

PICTURE_BYTES = 11_000_000
MOST_POINTS = 1000  # on the map of images
_HEADLINE = ("on", "images", "accuracy", "interval", "baseline", "mean_average_precision")


def report(space: Workspace, model: str, out: str | Path, dataset: str | None = None) -> ReportWritten:
    """Findings, slices, accuracy, cards, features and maps, of a data set or of what the model has explained.

    It stores the findings and slices, and no prediction. A view that the images cannot fill says so.
    """
    out, loaded = destination(space, out, ".html", ".htm"), load_model(space, model)
    audited = space.store.columns("report/audited", model=loaded.key)["datasets"]
    dataset = dataset or own_dataset(space, loaded) or (audited[0] if len(audited) == 1 else None)
    basis = audit_basis(space, loaded, dataset) if dataset else ""
    study = make_study(space, loaded, survey(space, loaded, dataset), MOST_POINTS)
    if dataset:
        _audit(space, study, dataset, basis)
    views = [
        view(space, name, arguments | {"model": model}, study)
        for name, arguments in progress("Drawing views", list(_pages(study)))
    ]
    page = frozen(views, partial(_album, space)).encode(errors="replace")
    with whole(out) as draft:
        draft.write_bytes(page)
    content = {each.name: each.content for each in views}
    return ReportWritten(
        model=model,
        dataset=dataset,
        photographs=len(study.found.images),
        **{name: value for name, value in study.measured.figures.items() if name in _HEADLINE},
        cards=sum("card" in each.content for each in views),
        features=len(content["features"]["features"]),
        findings=len(stored["found"]) if (stored := content["audit"]["audit"]) else 0,
        file=str(out),
        bytes=len(page),
    )


def _audit(space: Workspace, study: Study, dataset: str, basis: str) -> None:
    """Look for shortcuts and slices, unless the graph has them. The report goes on without either."""
    model, stored = study.model, view(space, "model", {"model": study.model.name}, study).content
    for kind, job in (
        ("audit", lambda: audit(space, model.name, dataset)),
        ("slices", lambda: find_slices(space, model, study.found, study.measured.rows, basis)),
    ):
        try:
            if not stored[kind]:
                job()
        except Cancelled:
            raise
        except SynsightError as error:
            study.measured.notes.append(f"The report has no {kind}. {error}")
            warn(study.measured.notes[-1])


def _pages(study: Study) -> Iterator[tuple[str, dict[str, str]]]:
    """The views and their arguments. Pictures are given out in this order, until their budget is spent."""
    yield from ((name, {}) for name in ("model", "audit", "slices", "accuracy", "confusions", "examples"))
    yield from (("image", {"key": study.found.images[row].key}) for row in study.examples)
    yield from (("map", {}), ("map", {"of": "model"}), ("features", {}), ("terms", {}))


def _album(space: Workspace, wanted: Wanted) -> dict[str, str]:
    images, pictures, left = find_images(space, {key for key, _, _ in wanted.values()}), {}, PICTURE_BYTES
    for name, (key, mark, size) in progress("Making pictures", wanted.items()):
        if left > 0 and key in images:
            with suppress(Unreadable):
                pictures[name] = data_uri(picture(space, images[key], size, mark), 55)
                left -= len(pictures[name])
    return pictures
