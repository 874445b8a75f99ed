"""Seeded images that no data set here has: marks on a picture, and surfaces as in steel inspection."""

from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy.ndimage import gaussian_filter

MARKS = ("text", "watermark", "border", "blur", "ruler")
SIDE = 224
_FONTS = ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSerif-Italic", "DejaVuSansMono", "STIXGeneralBol", "cmss10")
_TEXTS = ("SAMPLE", "www.example.org", "(c) 2019 J. Doe", "stock photo", "12/08/2011 14:32", "Fig. 3", "A7")
_COLOURS = ("white", "white", "black", "black", "yellow", "red", "lime", "blue", "orange", "grey", "magenta")


def marked(image: Image.Image, mark: str, random: np.random.Generator) -> tuple[Image.Image, np.ndarray]:
    """The image with a mark on it, and the mark's mask [SIDE, SIDE]."""
    image = image.convert("RGB").resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    mask, colour = Image.new("1", image.size), str(random.choice(_COLOURS))
    draw, cover = ImageDraw.Draw(image, "RGBA"), ImageDraw.Draw(mask)
    x, y = random.integers(2, (100, 200)).tolist()
    if mark in ("text", "watermark"):
        text, faint = str(random.choice(_TEXTS)), mark == "watermark"
        file = Path(matplotlib.get_data_path(), "fonts/ttf", f"{random.choice(_FONTS)}.ttf")
        font = ImageFont.truetype(file, int(random.integers(18, 40) if faint else random.integers(11, 30)))
        ink = (255, 255, 255, int(random.integers(80, 160))) if faint else colour
        for top in range(y % 80, SIDE, int(random.integers(50, 220))) if faint else [y]:
            draw.text((x / 2, top), text, ink, font)
            cover.rectangle(draw.textbbox((x / 2, top), text, font), 1)
    elif mark == "border":
        wide, high = random.integers(6, 36) * random.choice([(1, 1), (1, 1), (1, 0), (0, 1)])
        inside = (int(wide), int(high), SIDE - int(wide), SIDE - int(high))
        picture, image = image.crop(inside), Image.new("RGB", image.size, colour)
        image.paste(picture, inside)
        mask = Image.new("1", image.size, 1)
        mask.paste(0, inside)
    elif mark == "ruler":
        draw.rectangle((x, y, x + 160, y + 28), str(random.choice(["white", "khaki", "lightgrey"])))
        cover.rectangle((x, y, x + 160, y + 28), 1)
        for tick in range(40):
            draw.line((x + 4 * tick, y, x + 4 * tick, y + (6 if tick % 5 else 12)), "black")
            draw.text((x + 4 * tick, y + 14), "" if tick % 5 else str(tick // 5), "black")
    else:
        image, mask = (
            image.filter(ImageFilter.GaussianBlur(random.uniform(3, 8))),
            Image.new("1", image.size, 1),
        )
    return image, np.asarray(mask)


def surface(random: np.random.Generator) -> Image.Image:
    """Grey grain under uneven light, with a few scratches, pits or patches."""

    def noise(*sigma: float) -> np.ndarray:
        values = gaussian_filter(random.normal(size=(SIDE, SIDE)), sigma)
        return values / values.std()

    grain = noise(*random.choice([0.6, 1, 2, 12], 2)) * random.uniform(3, 14)
    grey = random.uniform(70, 190) + grain + noise(40, 40) * 12 + noise(0, 0) * 3
    defect = random.integers(4)
    if defect == 0:
        grey -= 60 * gaussian_filter((noise(12, 7) > 1.1).astype(float), 2)
    elif defect == 1:
        grey -= 50 * (noise(1.2, 1.2) > 2.2)
    image = Image.fromarray(grey.clip(0, 255).astype(np.uint8))
    for _ in range(random.integers(1, 4) if defect == 2 else 0):
        ends = random.integers(0, SIDE, 4).tolist()
        ImageDraw.Draw(image).line(ends, int(random.choice([40, 235])), int(random.integers(1, 5)))
    return image.filter(ImageFilter.GaussianBlur(0.6)).convert("RGB")


def written(images: list[Image.Image], folder: Path) -> list[Path]:
    folder.mkdir()
    for number, image in enumerate(images):
        image.save(folder / f"{number}.png")
    return [folder / f"{number}.png" for number in range(len(images))]
