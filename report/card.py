"""One explanation as a picture."""

import textwrap
import warnings
from typing import IO, Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from .pictures import Card
from .tables import printable

_INK, _MUTED, _LINE, _FOR, _AGAINST = "#1c2430", "#66707f", "#d5d9e0", "#17806d", "#c8452f"
_WIDTH, _MARGIN = 12.0, 0.35  # inches; all places below count from the top left
_ROW, _PANEL, _GAP = 0.56, 1.75, 0.16


def draw(card: Card, file: IO[bytes]) -> None:
    panel = _PANEL * min(1, card.photo.height / card.photo.width)
    height = 6.15 + panel
    figure = Figure((_WIDTH, height), facecolor="white")
    page = figure.add_axes((0, 0, 1, 1), xlim=(0, _WIDTH), ylim=(height, 0))
    page.set_axis_off()
    _heading(page, card)
    _picture(page, card.photo, _MARGIN, 1.15, 4.9, 3.7)
    _bars(page, card, 5.55, 1.15)
    for at, (reason, heat) in enumerate(zip(card.reasons, card.heat_maps, strict=True)):
        left = _MARGIN + at * (_PANEL + _GAP)
        _picture(page, heat, left, 5.1, _PANEL, panel)
        colour = _FOR if reason["contribution"] > 0 else _AGAINST
        _text(page, left, 5.25 + panel, reason["name"], 24, size=9.5, color=colour)
    _text(page, _MARGIN, height - 0.4, card.contrast, 145, lines=2, size=10)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(file, format="png", dpi=120)


def _heading(page: Axes, card: Card) -> None:
    found = card.explanation
    title = f"{found['prediction']}  {found['confidence']:.0%}"
    notes = [found["image"], f"model {found['model']}"]
    if found["unfamiliar"]:
        notes.append("like none of the scenes that it knows; this is the nearest")
    if found["correct"] is False:
        notes.append(f"wrong: the label is {found['label']}")
    _text(page, _MARGIN, 0.45, title, 60, size=21, weight="bold")
    _text(page, _MARGIN, 0.86, "  ·  ".join(notes), 135, size=10.5, color=_MUTED)


def _bars(page: Axes, card: Card, left: float, top: float) -> None:
    values = [reason["contribution"] for reason in card.reasons]
    low, high = min([0, *values]), max([0, *values])
    scale = 2.2 / (high - low or 1)
    zero = _WIDTH - _MARGIN - 0.6 - high * scale
    for at, (reason, value) in enumerate(zip(card.reasons, values, strict=True)):
        y, colour = top + (at + 0.5) * _ROW, _FOR if value > 0 else _AGAINST
        path = " < ".join(reason["hierarchy"][:3])
        _text(page, left, y - 0.1 * bool(path), reason["name"], 32, size=11.5, weight="bold")
        _text(page, left, y + 0.12, path and f"< {path}", 52, size=8.5, color=_MUTED)
        page.barh(y, value * scale, 0.26, left=zero, color=colour)
        _text(page, zero + max(value, 0) * scale + 0.07, y, f"{value:+.2f}", 12, size=10, color=colour)
    page.plot([zero, zero], [top, top + len(values) * _ROW], color=_LINE, linewidth=1)
    _text(page, left, top + len(values) * _ROW + 0.22, card.arithmetic, 90, size=9.5, color=_MUTED)


def _picture(page: Axes, picture: Image.Image, left: float, top: float, width: float, height: float) -> None:
    """As large as fits."""
    scale = min(width / picture.width, height / picture.height)
    bottom = top + picture.height * scale
    page.imshow(picture, extent=(left, left + picture.width * scale, bottom, top), aspect="auto")


def _text(page: Axes, x: float, y: float, text: str, most: int, lines: int = 1, **style: Any) -> None:
    shown = textwrap.fill(printable(text), most, max_lines=lines, placeholder="…")
    page.text(x, y, shown, va="center", parse_math=False, **{"color": _INK, **style})
