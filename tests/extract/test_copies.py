"""Re-saved and resized copies are one image, and different images that look alike are not."""

from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw, ImageFont

from synsight.extract.images import fingerprints, inspect
from synsight.graph.records import datasets
from synsight.graph.records.copies import distinct, identities
from synsight.graph.workspace import Workspace
from synsight.ml.copies import FINGERPRINT, are_copies, copy_groups


def landscape(seed):
    """Smooth colours at two scales, with fine grain."""
    random = np.random.default_rng(seed)
    layers = [
        Image.fromarray(random.integers(0, 256, (side, side, 3), np.uint8)).resize((403, 301))
        for side in (5, 24, 200)
    ]
    return Image.blend(Image.blend(layers[0], layers[1], 0.4), layers[2], 0.1)


def saved(folder, pictures, suffix):
    paths = [folder / f"{number}.{suffix}" for number in range(len(pictures))]
    for picture, path in zip(pictures, paths, strict=True):
        picture.save(path)
    return paths


def groups_of(paths, home):
    return copy_groups(fingerprints(list(inspect(paths, home)), home)).tolist()


@pytest.mark.parametrize(
    ("suffix", "quality", "size"),
    [
        ("jpg", 30, (403, 301)),
        ("jpg", 74, (403, 301)),
        ("webp", 30, (403, 301)),
        ("png", None, (403, 301)),
        ("jpg", 50, (86, 64)),
        ("png", None, (224, 224)),
        ("jpg", 90, (1209, 903)),
    ],
)
def test_a_copy_joins_its_original_and_no_other(tmp_path, suffix, quality, size):
    originals = saved(tmp_path, [landscape(seed) for seed in range(6)], "jpg")
    copies = [path.with_name(f"copy{path.stem}.{suffix}") for path in originals]
    for original, copy in zip(originals, copies, strict=True):
        Image.open(original).resize(size).save(copy, quality=quality)
    assert groups_of(originals + copies, tmp_path) == [*range(6)] * 2


def test_a_copy_that_exif_turns_upright_is_found(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    landscape(0).transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.jpg", exif=exif)
    assert groups_of([*saved(tmp_path, [landscape(0)], "jpg"), tmp_path / "turned.jpg"], tmp_path) == [0, 0]


def sea(seed):
    noise = np.random.default_rng(seed).normal(0, 1, (64, 64, 1)) + np.linspace(0, 3, 64)[:, None]
    return Image.fromarray((noise + np.array([40, 60, 90])).astype(np.uint8))


def bird(seed):
    picture, x = landscape(0), 20 + 30 * seed
    ImageDraw.Draw(picture).ellipse((x, 100, x + 30, 125), fill="brown")
    return picture


def letter(seed):
    """One letterhead and layout, with other words."""
    page, random = Image.new("RGB", (620, 877), "white"), np.random.default_rng(seed)
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(14)
    draw.rectangle((40, 40, 580, 110), fill="navy")
    for line in range(8):
        words = "".join(random.choice(list("etaoinshrdlu  "), 70))
        draw.text((40, 160 + 22 * line), words, fill="black", font=font)
    return page


def swatch(seed):
    return Image.new("RGB", (32, 32), (200, 30, 30 + 2 * seed))


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp"])
@pytest.mark.parametrize("draw", [sea, bird, letter, swatch])
def test_different_images_that_look_alike_stay_apart(tmp_path, draw, suffix):
    assert groups_of(saved(tmp_path, [draw(seed) for seed in range(10)], suffix), tmp_path) == [*range(10)]


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_drawings_of_one_layout_stay_apart(rooms, tmp_path, suffix):
    drawings = [Image.open(path) for path in sorted(rooms.rglob("*.png"))]
    assert groups_of(saved(tmp_path, drawings, suffix), tmp_path) == [*range(90)]


def test_hashing_finds_the_copies_among_many_images_of_one_layout():
    random = np.random.default_rng(0)
    originals = np.zeros(3000, FINGERPRINT)
    originals["luma"] = random.integers(20, 200, (16, 16)) + random.integers(0, 30, (3000, 16, 16))
    originals["size"], originals["step"] = 256, 8
    copies = originals[:500].copy()
    copies["step"] = 16
    copies["luma"] = copies["luma"] + random.normal(0, 0.6, (500, 16, 16)).round()
    assert are_copies(originals[:500], copies).all()
    assert copy_groups(np.concatenate([originals, copies])).tolist() == [*range(3000), *range(500)]


def test_a_file_that_is_gone_or_changed_is_its_own_image(tmp_path):
    paths = [tmp_path / f"{quality}.jpg" for quality in (60, 70, 80, 90)]
    for path in paths:
        landscape(0).save(path, quality=int(path.stem))
    sources = list(inspect(paths, tmp_path))
    paths[0].unlink()
    landscape(0).save(paths[1], quality=95)
    digests = [source.sha256 for source in sources]
    expected = [*digests[:2], min(digests[2:]), min(digests[2:])]
    assert identities(Workspace(tmp_path), sources) == expected
    paths[2].unlink()
    assert identities(Workspace(tmp_path), sources) == expected, "its fingerprint was cached"
    assert identities(Workspace(tmp_path), []) == []


def test_the_copy_in_the_training_split_stands_for_its_group(tmp_path):
    files = {"test/a.png": 0, "test/b.png": 1, "train/a.jpg": 0, "val/a.webp": 0}
    for name, seed in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        landscape(seed).save(tmp_path / name)
    images = [
        datasets.Image(name, source.path, source.sha256, str(Path(name).parent))
        for name, source in zip(files, inspect([tmp_path / name for name in files], tmp_path), strict=True)
    ]
    assert [image.key for image in distinct(Workspace(tmp_path), images)] == ["test/b.png", "train/a.jpg"]
