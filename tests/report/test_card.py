import io

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from PIL import Image

from synsight.errors import SynsightError
from synsight.report.card import draw
from synsight.report.fonts import shortened
from synsight.report.pictures import Card
from synsight.tasks.card import draw_card
from synsight.tasks.explain import explain
from synsight.tasks.ingest import ingest_images
from synsight.tasks.report import report

RARE = "\U00030d3f\U00030d40"  # Chinese characters that hardly any font has


def drawn(label):
    """The characters that a card lacks, and the darkness of its title."""
    found = {"prediction": label, "confidence": 1, "image": "a.png", "model": "m", "unfamiliar": None}
    found |= {"correct": None, "runner_up": None, "positives": ["a"], "reasons": [], "flip": None}
    file = io.BytesIO()
    missing = draw(Card(found | {"rest": 0, "logit": 0, "bias": 0}, Image.new("RGB", (9, 9)), [], []), file)
    return missing, np.asarray(Image.open(file).convert("L"))[:85] < 128


@pytest.fixture
def square_font(tmp_path, monkeypatch):
    """A font that was installed after matplotlib listed the fonts. It draws RARE[0] as a full square."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    for corner in ((0, 800), (800, 800), (800, 0)):
        pen.lineTo(corner)
    pen.closePath()
    font = FontBuilder(1000)
    font.setupGlyphOrder([".notdef", "square"])
    font.setupCharacterMap({ord(RARE[0]): "square"})
    font.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "square": pen.glyph()})
    font.setupHorizontalMetrics({".notdef": (1000, 0), "square": (1000, 0)})
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Square", "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(path := str(tmp_path / "square.ttf"))
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [path])
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])


@pytest.mark.filterwarnings("error")  # matplotlib warns of each box that it draws
def test_a_character_is_drawn_in_any_font_that_has_it_or_else_as_an_escape(square_font):
    missing, title = drawn(RARE[0])
    assert missing == []
    assert np.lib.stride_tricks.sliding_window_view(title[:, :100], (24, 24)).all(axis=(2, 3)).any()
    missing, title = drawn(RARE[1])
    assert missing == [RARE[1]] and (title == drawn(r"\U00030d40")[1]).all()
    assert drawn("قطة кошка γάτα")[0] == []


def test_a_long_label_with_no_spaces_keeps_its_start():
    assert shortened("猫" * 9, 6) == "猫猫猫…"
    assert shortened("แมวน้ำ", 5) == "แมวน้ำ"


def test_no_image_of_a_data_set_is_overwritten(space, paint, scene_model, tmp_path, capsys):
    first, second, changed = (paint(tmp_path / "set" / "cat" / f"{at}.png", at) for at in range(3))
    (tmp_path / "set/cat/link.png").symlink_to(outside := paint(tmp_path / "outside.png", 0))
    ingest_images(space, tmp_path / "set", "card-set", overwrite=True)
    paint(changed, 1)
    found = explain(space, [first], scene_model)[0]
    for image in (second, outside, changed, tmp_path / "set/cat/../cat/2.png"):
        before = image.read_bytes()
        with pytest.raises(SynsightError, match="image of the data set 'card-set'"):
            draw_card(space, found, image)
        assert image.read_bytes() == before
    (tmp_path / "page.html").symlink_to(second)
    with pytest.raises(SynsightError, match="card-set"):
        report(space, scene_model, tmp_path / "page.html")

    for out, warned in (("card.png", False), ("card.png", False), ("set/cat/card.png", True)):
        capsys.readouterr()
        draw_card(space, found, tmp_path / out)
        assert ("data set 'card-set', where the next ingest" in capsys.readouterr().err) == warned
