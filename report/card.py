"""One explanation as a picture."""

from typing import IO

from PIL import ImageColor

from .canvas import Canvas
from .fonts import fonts_for
from .pictures import COLOURS, Card
from .png import as_png

_INK, _MUTED, _LINE, _FOR, _AGAINST = "#1c2430", "#66707f", "#d5d9e0", "#17806d", "#c8452f"
_WIDTH, _MARGIN = 12.0, 0.35  # Sizes are in inches, and positions count from the top left.
_ROW, _PANEL, _GAP = 0.56, 1.75, 0.16
_TOP, _PICTURES, _BARS = (
    1.15,
    7.3,
    7.95,
)  # A card of regions has two pictures side by side, and then its bars.
_REGION_ROW = 0.46
_STEPS = (0, 0.22, -0.22, 0.44, -0.44)  # by which a label may move down


def draw(card: Card, file: IO[bytes]) -> list[str]:
    """Write a PNG file. Returns the characters that no installed font has, which are drawn as escapes."""
    height = _region_height(card) if card.decision else 6.15 + _panel_height(card)
    page = Canvas(_WIDTH, height, _INK)
    _heading(page, card)
    (_regions if card.decision else _features)(page, card)
    page.text(_MARGIN, height - 0.45, card.contrast, 145, lines=2, size=10)
    if (fonts := fonts_for(page.characters)).missing:
        note = "No installed font has some characters, so they are shown as Unicode escapes."
        page.text(_MARGIN, height - 0.13, note, 145, size=9, color=_AGAINST)
    file.write(as_png(page.finished(fonts)))
    return sorted(fonts.missing)


def _heading(page: Canvas, card: Card) -> None:
    found = card.explanation
    notes = [found["image"], f"model {found['model']}"]
    if card.caveat:
        notes.append(card.caveat)
    if found["correct"] is False:
        notes.append(f"wrong: the label is {found['label']}")
    page.text(_MARGIN, 0.45, f"{found['prediction']}  {found['confidence']:.0%}", 60, size=21, weight="bold")
    page.text(_MARGIN, 0.86, "  ·  ".join(notes), 135, size=10.5, color=_MUTED)


def _panel_height(card: Card) -> float:
    return _PANEL * min(1, card.image.height / card.image.width) if card.heat_maps else 0


def _features(page: Canvas, card: Card) -> None:
    page.picture(card.image, _MARGIN, _TOP, 4.9, 3.7)
    _bars(page, card, 5.55, _TOP)
    panel = _panel_height(card)
    for at, (reason, heat) in enumerate(zip(card.reasons, card.heat_maps, strict=False)):
        left = _MARGIN + at * (_PANEL + _GAP)
        page.picture(heat, left, 5.1, _PANEL, panel)
        colour = _FOR if reason["contribution"] > 0 else _AGAINST
        page.text(left, 5.25 + panel, reason["name"], 22, size=9.5, color=colour)


def _picture_size(card: Card) -> tuple[float, float]:
    scale = min((_PICTURES - _GAP) / 2 / card.image.width, 3.8 / card.image.height)
    return card.image.width * scale, card.image.height * scale


def _region_height(card: Card) -> float:
    return _TOP + max(_picture_size(card)[1] + 0.3, (len(card.reasons) + 1) * _REGION_ROW) + 1.05


def _regions(page: Canvas, card: Card) -> None:
    assert card.outlined and card.decision
    width, height = _picture_size(card)
    for left, picture, caption in (
        (_MARGIN, card.outlined, "Regions"),
        (_MARGIN + max(width, 1.5) + _GAP, card.decision, "Evidence, in the part that the model sees"),
    ):
        page.picture(picture, left, _TOP, width, height)
        page.text(left, _TOP + height + 0.16, caption, 45, size=9, color=_MUTED)
    _labels(page, card, width, height)
    unnamed = {"name": "unnamed", "contribution": card.explanation["unnamed"], "hierarchy": []}
    rows = [*card.reasons, unnamed] if abs(unnamed["contribution"]) >= 0.005 else card.reasons
    low, high = (pick([0, *(row["contribution"] for row in rows)]) for pick in (min, max))
    scale = 1.3 / (high - low or 1)
    zero = _WIDTH - _MARGIN - 0.6 - high * scale
    for at, row in enumerate(rows):
        y, value, named = _TOP + (at + 0.5) * _REGION_ROW, row["contribution"], row is not unnamed
        ink, above = _INK if named else _MUTED, row["hierarchy"][:2]
        path = " < ".join(above if sum(map(len, above)) <= 22 else above[:1])
        page.text(_BARS, y - 0.08 * bool(path), row["name"], 17, size=11.5, weight="bold", color=ink)
        page.text(_BARS, y + 0.11, path and f"< {path}", 29, size=8, color=_MUTED)
        page.bar(zero, y, value * scale, COLOURS[at] if named else _LINE)
        ink = ink if round(value, 2) >= 0 else _AGAINST
        page.text(zero + max(value, 0) * scale + 0.07, y, f"{value:+z.2f}", 12, size=10, color=ink)
    page.axis(zero, _TOP, _TOP + len(rows) * _REGION_ROW, _MUTED)
    page.text(_MARGIN, _region_height(card) - 0.8, card.arithmetic, 145, size=10)


def _labels(page: Canvas, card: Card, width: float, height: float) -> None:
    """Each region's name in its middle, moved so as to stay in the picture and clear of the others."""
    taken: list[tuple[float, float, float]] = []  # the middle and half the width of each
    for region, (across, down), colour in zip(card.reasons, card.middles, COLOURS, strict=False):
        half = 0.042 * min(len(region["name"]), 20) + 0.06
        x = max(half, min(across * width, width - half))
        heights = [max(0.12, min(down * height + step, height - 0.12)) for step in _STEPS]
        clear = (y for y in heights if all(abs(x - a) > half + w or abs(y - b) > 0.2 for a, b, w in taken))
        taken.append((x, y := next(clear, heights[0]), half))
        ink = "white" if sum(ImageColor.getrgb(colour)) < 320 else _INK
        page.text(_MARGIN + x, _TOP + y, region["name"], 20, size=9, color=ink, badge=colour)


def _bars(page: Canvas, card: Card, left: float, top: float) -> None:
    values = [reason["contribution"] for reason in card.reasons]
    low, high = min([0, *values]), max([0, *values])
    scale = 2.2 / (high - low or 1)
    zero = _WIDTH - _MARGIN - 0.6 - high * scale
    for at, (reason, value) in enumerate(zip(card.reasons, values, strict=True)):
        y, colour = top + (at + 0.5) * _ROW, _FOR if value > 0 else _AGAINST
        path = " < ".join(reason["hierarchy"][:3])
        page.text(left, y - 0.1 * bool(path), reason["name"], 31, size=11.5, weight="bold")
        page.text(left, y + 0.12, path and f"< {path}", 52, size=8.5, color=_MUTED)
        page.bar(zero, y, value * scale, colour)
        page.text(zero + max(value, 0) * scale + 0.07, y, f"{value:+.2f}", 12, size=10, color=colour)
    page.axis(zero, top, top + len(values) * _ROW, _LINE)
    page.text(left, top + len(values) * _ROW + 0.22, card.arithmetic, 90, size=9.5, color=_MUTED)
