"""The findings as one picture: a row of images for each, with the context marked."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...core.files import whole
from ...core.progress import warn
from ...extract.images import upright
from ...ml.regions.segments import GRID
from ...report.pictures import lit
from ...results.audits import Finding
from .verdicts import EXAMPLES

_ROWS, _SIDE = 8, 256  # findings, and the pixels along an image's longer side


def draw_sheet(findings: Sequence[Finding], out: Path) -> None:
    from matplotlib.figure import Figure

    from ...report.fonts import fonts_for, shortened

    if not (rows := [each for each in findings if each.examples and each.verdict != "belongs"][:_ROWS]):
        warn(f"No finding has images, so {out} was not written.")
        return
    titles = list(map(_title, rows))
    fonts = fonts_for("".join(titles))
    figure = Figure(figsize=(2.2 * EXAMPLES, 2.5 * len(rows)), layout="constrained")
    for finding, title, panel in zip(
        rows, titles, figure.subfigures(len(rows), squeeze=False)[:, 0], strict=True
    ):
        text = fonts.legible(shortened(title, 130))
        panel.suptitle(text, x=0.005, ha="left", fontfamily=fonts.families, parse_math=False)
        for at, axes in enumerate(panel.subplots(1, EXAMPLES)):
            axes.set_axis_off()
            for example in finding.examples[at : at + 1]:
                image = upright(Path(example.path), _SIDE)
                image.thumbnail((_SIDE, _SIDE))
                mask = np.unpackbits(np.frombuffer(bytes.fromhex(example.mask), np.uint8))
                axes.imshow(image if example.area == 1 else lit(image, mask.reshape(GRID, GRID) > 0))
    with whole(out) as draft:
        figure.savefig(draft, format="png")


def _title(finding: Finding) -> str:
    effect = "" if finding.effect is None else f", {finding.effect * 100:+.0f} points"
    return f"{finding.class_}: {', '.join(finding.words)} ({finding.verdict}{effect}, {finding.model})"
