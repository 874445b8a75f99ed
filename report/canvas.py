"""A picture with text, bars and other pictures on it. Positions are in inches from the top left.

Pillow draws it, at a tenth of the cost of a matplotlib figure. matplotlib only sets each line of text, as
it can take each character from another font.
"""

import textwrap
from dataclasses import dataclass
from functools import lru_cache

from matplotlib import font_manager
from matplotlib.ft2font import LoadFlags
from PIL import Image, ImageDraw

from .fonts import Fonts, font_file, shortened

DPI = 120
_BAR = 0.26  # a bar's thickness
# In font sizes: from one line to the next, from a line's middle to its baseline, and around a badge's text.
_LEADING, _BASELINE, _PADDING = 1.2, 0.28, 0.2


@dataclass(frozen=True)
class _Text:
    x: float
    y: float
    text: str
    width: int
    lines: int
    size: float
    weight: str
    color: str
    badge: str | None


class Canvas:
    """Text is drawn last, once it is known which fonts it needs."""

    def __init__(self, width: float, height: float, ink: str) -> None:
        self._image = Image.new("RGB", _pixels(width, height), "white")
        self._pen, self._ink = ImageDraw.Draw(self._image), ink
        self._texts: list[_Text] = []

    @property
    def characters(self) -> str:
        return "".join(each.text for each in self._texts)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        width: int,
        lines: int = 1,
        *,
        size: float,
        weight: str = "normal",
        color: str | None = None,
        badge: str | None = None,
    ) -> None:
        """Up to `width` characters a line, of `size` points, with y in their middle.

        With `badge`, the text is on a ground of that colour, and x is in its middle too.
        """
        self._texts.append(_Text(x, y, text, width, lines, size, weight, color or self._ink, badge))

    def picture(self, picture: Image.Image, left: float, top: float, width: float, height: float) -> None:
        """Draw a picture as large as fits in a box."""
        scale = min(width / picture.width, height / picture.height)
        wide, high = _pixels(picture.width * scale, picture.height * scale)
        self._image.paste(picture.resize((max(1, wide), max(1, high))), _pixels(left, top))

    def bar(self, x: float, y: float, length: float, color: str) -> None:
        left, right = sorted((x, x + length))
        self._pen.rectangle([_pixels(left, y - _BAR / 2), _pixels(right, y + _BAR / 2)], color)

    def axis(self, x: float, top: float, bottom: float, color: str) -> None:
        self._pen.line([_pixels(x, top), _pixels(x, bottom)], color)

    def finished(self, fonts: Fonts) -> Image.Image:
        for each in self._texts:
            text = fonts.legible(each.text)
            rows = textwrap.wrap(text, each.width) if each.lines > 1 else [text]
            rows[each.lines - 1 :] = [shortened(" ".join(rows[each.lines - 1 :]), each.width)]
            rows, em = [row for row in rows if row.strip()], each.size * DPI / 72
            for at, row in enumerate(rows):
                ink, ascent = _line(row, tuple(fonts.families), each.size, each.weight)
                x, y = each.x * DPI, each.y * DPI + (at - (len(rows) - 1) / 2) * _LEADING * em
                if each.badge:
                    x, pad = x - ink.width / 2, _PADDING * em
                    corners = x - pad, y - em / 2 - pad, x + ink.width + pad, y + em / 2 + pad
                    self._pen.rounded_rectangle(corners, pad, each.badge)
                self._image.paste(each.color, (round(x), round(y + _BASELINE * em) - ascent), ink)
        return self._image


@lru_cache(maxsize=1024)
def _line(text: str, families: tuple[str, ...], size: float, weight: str) -> tuple[Image.Image, int]:
    """A line's ink, and how many of its rows lie above the baseline."""
    font = font_manager.get_font([font_file(family, weight) for family in families])
    font.clear()
    font.set_size(size, DPI)
    # The left-to-right mark keeps a line in order when it starts with an Arabic or Hebrew name.
    font.set_text(f"\u200e{text}", flags=LoadFlags.TARGET_LIGHT)
    font.draw_glyphs_to_bitmap()
    ink = Image.fromarray(font.get_image().copy())
    return ink, ink.height - 1 - round(font.get_descent() / 64)


def _pixels(x: float, y: float) -> tuple[int, int]:
    return round(x * DPI), round(y * DPI)
