import hashlib
import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import timm.data
from PIL import Image, ImageOps

from synsight.errors import SynsightError
from synsight.extract import images
from synsight.extract.images import ImageFile, inspect, upright
from synsight.extract.network import Preprocessing
from synsight.extract.pixels import pixels


def distance(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other, float)).mean()


def source(path):
    return ImageFile(path, hashlib.sha256(path.read_bytes()).hexdigest())


@pytest.mark.parametrize(
    ("mode", "kind", "name"),
    [
        ("CMYK", "JPEG", "a.jpg"),
        ("CMYK", "TIFF", "a.tif"),
        ("RGBA", "PNG", "a.png"),
        ("RGB", "PNG", "a.JPEG"),
        ("RGB", "JPEG", "a.JPG"),
        ("RGB", "WEBP", "a.webp"),
        ("RGB", "AVIF", "a.avif"),
        ("RGB", "BMP", "a.bmp"),
    ],
)
def test_every_format_gives_the_rgb_picture(tmp_path, picture, mode, kind, name):
    picture().convert(mode).save(tmp_path / name, kind, **({} if kind == "TIFF" else {"quality": 98}))
    found = upright(tmp_path / name)
    assert found.mode == "RGB"
    assert distance(found, picture()) < 4


@pytest.mark.parametrize(
    ("scale", "dtype", "name"),
    [(1, "u1", "a.png"), (257, "u2", "a.png"), (257, "i4", "a.tif"), (1 / 255, "f4", "a.tif")],
)
def test_grey_of_any_depth_is_scaled_not_clipped(tmp_path, picture, scale, dtype, name):
    grey = picture().convert("L")
    Image.fromarray((np.asarray(grey, float) * scale).astype(dtype)).save(tmp_path / name)
    assert distance(upright(tmp_path / name), grey.convert("RGB")) == 0


def test_a_phones_heic_is_upright(picture):
    """The file holds `picture()`, stored on its side."""
    assert distance(upright(Path(__file__).with_name("turned.heic")), picture()) < 4


def test_what_is_transparent_is_white(tmp_path):
    Image.new("RGBA", (4, 4), (9, 200, 9, 0)).save(tmp_path / "a.png")
    assert upright(tmp_path / "a.png").getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_undone_once(tmp_path, picture, suffix, orientation):
    stored, path = picture(), tmp_path / f"a.{suffix}"
    stored.getexif()[0x0112] = orientation
    stored.save(path, exif=stored.getexif())
    expected = ImageOps.exif_transpose(stored)
    found, size = images.decode(source(path), at_least=500)
    assert found.size == size == expected.size
    assert distance(found, expected) < 8


def test_a_large_rotated_jpeg_is_decoded_reduced_to_nearly_the_same_pixels(tmp_path, picture):
    large, exif = picture(size=(1603, 1201)), Image.Exif()
    exif[0x0112] = 6
    large.save(tmp_path / "a.png")
    large.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "a.jpg", exif=exif, quality=95)
    assert upright(tmp_path / "a.jpg", at_least=200).size == (401, 301)
    (one, box), (other, same_box) = (
        pixels(source(tmp_path / name), Preprocessing(96, 110)) for name in ("a.png", "a.jpg")
    )
    assert box == same_box
    assert distance(one, other) < 1


@pytest.mark.parametrize("fit", ["center", "squash", "border"])
@pytest.mark.parametrize("size", [(333, 250), (131, 400), (40, 40)])
@pytest.mark.parametrize(("crop", "resize"), [(0.95, 235), (1.15, 194)])
def test_pixels_are_timms(tmp_path, picture, fit, size, crop, resize):
    picture(size=size).save(tmp_path / "a.png")
    steps = timm.data.create_transform(
        224, crop_pct=crop, crop_mode=fit, interpolation="bicubic", normalize=False
    )
    expected = np.asarray(steps(picture(size=size))).transpose(1, 2, 0)
    found, _ = pixels(source(tmp_path / "a.png"), Preprocessing(224, resize, fit, "bicubic"))
    assert np.abs(found.astype(int) - expected).max() <= 2


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_each_bad_file_is_named_with_its_fault_and_the_rest_is_kept(tmp_path, picture):
    for name in ("good.jpg", "good.png"):
        picture().save(tmp_path / name)
    jpeg, png = ((tmp_path / name).read_bytes() for name in ("good.jpg", "good.png"))
    header = b"IHDR" + struct.pack(">II", 12000, 12000) + png[24:29]
    files = {
        "motion.jpg": (jpeg + b"a phone's video", None),
        "cut.jpg": (jpeg[: len(jpeg) * 3 // 4], "cut off"),
        "cut.png": (png[: len(png) // 2], "cut off"),
        "empty.jpg": (b"", "empty"),
        "page.jpg": (b"<html>404</html>", "not a JPEG"),
        "script.jpg": (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a JPEG"),
        "huge.png": (
            png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:],
            "128 million pixels",
        ),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    os.mkfifo(tmp_path / "pipe.jpg")
    expected = {name: fault for name, (_, fault) in files.items() if fault} | {
        "gone.jpg": "missing",
        "pipe.jpg": "not a file",
    }

    names = ("good.jpg", "good.png", "motion.jpg", *expected)
    found = list(inspect((tmp_path / name for name in names), tmp_path))

    assert tuple(each.path.name for each in found) == names
    assert [isinstance(each, images.ImageFile) for each in found] == [name not in expected for name in names]
    assert found[0].sha256 == hashlib.sha256(jpeg).hexdigest()
    assert all(expected[fault.path.name] in fault.reason for fault in found[3:]), found
    with pytest.raises(SynsightError, match=r"cut\.jpg: it is cut off"):
        upright(tmp_path / "cut.jpg")


def test_an_unchanged_file_is_not_read_again_and_a_changed_one_is(tmp_path, picture, monkeypatch):
    paths = [tmp_path / "a.bmp", tmp_path / "b.bmp"]
    for path in paths:
        picture().save(path)
    before = list(inspect(paths, tmp_path))
    status = paths[1].stat()
    picture(1).save(paths[1])
    os.utime(paths[1], ns=(status.st_atime_ns, status.st_mtime_ns + 1))
    read = []
    monkeypatch.setattr(images, "_read", lambda path: read.append(path) or path.read_bytes())

    after = list(inspect(paths, tmp_path))

    assert read == paths[1:]
    assert [old == new for old, new in zip(before, after, strict=True)] == [True, False]
