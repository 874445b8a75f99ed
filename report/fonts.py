"""Fonts that between them have the characters of a card."""

import logging
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from .tables import printable

_DEFAULT = "DejaVu Sans"  # It ships with matplotlib, so a card in a European script looks alike everywhere.
_JOINERS = "\u200c\u200d"  # They are invisible, and control how Persian and Indic letters join.


@dataclass(frozen=True)
class Fonts:
    families: list[str]  # matplotlib draws each character in the first that has it
    missing: frozenset[str]  # the characters that no installed font has

    def legible(self, text: str) -> str:
        """Text with control characters, and those that no font has, written as escapes such as \\u732b."""
        return "".join(
            each if each in _JOINERS else ascii(each)[1:-1] if each in self.missing else printable(each)
            for each in text
        )


def fonts_for(text: str) -> Fonts:
    families, missing = [], {each for each in text if each.isprintable()}
    for family in _families():
        if found := _drawn(family, missing):
            families.append(family)
            missing -= found
        if not missing:
            break
    return Fonts(list(dict.fromkeys([_DEFAULT, *families])), frozenset(missing))


def font_file(family: str, weight: str) -> font_manager.FontPath:
    """The family's nearest face. matplotlib would log a warning for each family that has no bold one."""
    logger = logging.getLogger("matplotlib.font_manager")
    logger.addFilter(mute := logging.Filter("nothing"))
    try:
        return font_manager.findfont(font_manager.FontProperties(family=[family], weight=weight))
    finally:
        logger.removeFilter(mute)


def shortened(text: str, width: int) -> str:
    """Text cut to `width` columns. A CJK character takes two, and a combining mark none."""
    used = 0
    for at, each in enumerate(text):
        used += 0 if unicodedata.category(each) == "Mn" else 1 + (unicodedata.east_asian_width(each) in "WF")
        if used > width:
            return text[:at] + "…"
    return text


def _families() -> Iterator[str]:
    """The default, then every installed family, with sans-serif ones first."""
    yield _DEFAULT
    manager = font_manager.fontManager
    # matplotlib caches its list of fonts for good, so the list lacks any that were installed later.
    for path in sorted({*font_manager.findSystemFonts()} - {font.fname for font in manager.ttflist}):
        with suppress(OSError, RuntimeError):  # The font is damaged, or has only bitmaps.
            manager.addfont(path)
    # A "last resort" font has every character, and draws each as a box.
    names = {name for name in manager.get_font_names() if "lastresort" not in name.lower().replace(" ", "")}
    yield from sorted(names, key=lambda name: ("Sans" not in name, len(name), name))


def _drawn(family: str, characters: set[str]) -> set[str]:
    """The characters that both the regular and the bold face of a family have."""
    for weight in ("normal", "bold"):
        if characters:
            path = font_file(family, weight)
            font = FT2Font(path, face_index=path.face_index)
            characters = {each for each in characters if font.get_char_index(ord(each))}
    return characters
