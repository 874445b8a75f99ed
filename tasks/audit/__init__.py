"""Find spurious correlations: context that a model takes for a class. docs/audit.md has the method."""

from pathlib import Path

from ...core.progress import say, some, warn
from ...errors import SynsightError
from ...graph.records.audits import Entry, audit_basis, store_audit
from ...graph.records.datasets import Image, images_on_disk
from ...graph.records.models import Model, load_model
from ...graph.schema import AD_HOC, PROPERTIES, dataset_key
from ...graph.workspace import Workspace
from ...knowledge.matching import match_classes, stored_classes
from ...results.audits import Finding
from ..destination import destination
from ..survey import own_dataset, survey
from .investigation import Investigation, investigate
from .sample import FEWEST, MOST_IMAGES
from .sheet import draw_sheet


def audit(
    space: Workspace,
    model: str,
    dataset: str | None = None,
    *,
    concept: str | Path | None = None,
    against: str | None = None,
    images: int | None = None,
    out: str | Path | None = None,
) -> list[Finding]:
    """The findings, the worst first. Those of a whole data set are stored, unless `concept` narrows them.

    With `against`, that model is audited on the same images, and its findings stand beside their likes.
    `out` is a PNG file for the findings' images.
    """
    if images is not None and not FEWEST <= images <= MOST_IMAGES:
        raise SynsightError(f"--images is from {FEWEST} to {MOST_IMAGES:,} of each class, not {images}.")
    sheet = None if out is None else destination(space, out, ".png")
    models = [load_model(space, name) for name in dict.fromkeys(filter(None, (model, against)))]
    dataset = dataset or own_dataset(space, models[0])
    chosen = [] if dataset else survey(space, models[0], None).images
    dataset = dataset or (None if chosen else _only_match(space, models[0]))
    findings = []
    for each in models:
        basis = audit_basis(space, each, dataset) if dataset else ""
        chosen = images_on_disk(space, dataset) if dataset else chosen
        found = investigate(space, each, chosen, dataset, concept, size=images)
        for note in found.notes:
            warn(note)
        if len(models) > 1 and not found.findings:
            warn(f"{each.name} has no rows: nothing in these images was suspect, so no shortcut was found.")
        if dataset and dataset != AD_HOC and concept is None:
            entries = [_entry(found, finding) for finding in found.findings]
            settings = {"images": len(found.sample)}
            store_audit(
                space, each, dataset, "Finding", entries, basis=basis, notes=found.notes, settings=settings
            )
        findings += found.findings
    if against:
        worst: dict[tuple[str, str], int] = {}
        for finding in sorted(findings, key=lambda finding: -finding.suspicion):
            worst.setdefault((finding.class_, finding.concept), len(worst))
        findings.sort(key=lambda finding: worst[finding.class_, finding.concept])
    if sheet:
        draw_sheet(findings, sheet)
    return findings


def _only_match(space: Workspace, model: Model) -> str:
    """The data set whose classes are the model's, if there is just one."""
    matching = []
    for name in (row["name"] for row in space.store.rows("datasets/all")):
        classes = stored_classes(space.store.rows("datasets/labels", scope=dataset_key(name)))
        if 2 * len(match_classes(model.bottleneck, model.outputs, classes)) > max(
            len(classes), len(model.outputs)
        ):
            matching.append(name)
    if len(matching) != 1:
        fitting = f" These have its classes: {some(matching)}." if matching else ""
        raise SynsightError(
            f"{model.name!r} has no data set in this graph, and has explained nothing; "
            f"name one with --dataset.{fitting}"
        )
    say(f"Auditing on {matching[0]!r}, which has the model's classes.")
    return matching[0]


def _entry(found: Investigation, finding: Finding) -> Entry:
    suspect = found.suspect(finding)
    images: dict[str, Image] = {str(image.file): image for image in suspect.contest.images} if suspect else {}
    return Entry(
        f"{finding.class_}: {finding.concept}",
        found.output(finding),
        {name: finding[name] for name in PROPERTIES["Finding"] if name in finding},
        [(word.concept, word.name) for word in suspect.words if word.concept] if suspect else [],
        [
            (images[each.path].key, {k: v for k, v in each.items() if k != "path"})
            for each in finding.examples
        ],
    )
