"""Fetching public data sets from their makers."""

import hashlib
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from ..core.locks import exclusive, scratch
from ..core.paths import shared_cache
from ..core.progress import say
from ..errors import SynsightError
from ..sources.archives import unpack
from ..sources.download import Remote, ask_size, download


@dataclass(frozen=True)
class Source:
    about: str
    licence: str
    remotes: tuple[Remote, ...]
    ingest: str  # the arguments of `synsight ingest`; {} is the fetched folder
    expected: str  # a pattern that the fetched folder matches
    saved_as: str = ""  # for a file that is read as it comes; anything else is an archive
    leave_out: tuple[str, ...] = ()
    arrange: Callable[[Path], None] | None = None


def _name_folders_by_wnid(folder: Path) -> None:
    """ImageNetV2 names its folders by class index, and Synsight never matches classes by position."""
    from timm.data.imagenet_info import ImageNetInfo

    for index, wnid in enumerate(ImageNetInfo().label_names()):
        for numbered in folder.glob(f"imagenetv2-*/{index}"):
            numbered.rename(folder / wnid)
    for emptied in folder.glob("imagenetv2-*/"):
        shutil.rmtree(emptied)


SOURCES = {
    "ade20k": Source(
        "ADE20K's scene parsing release (Zhou et al.): 22,210 images, scenes, 150 kinds of object",
        "photographs for non-commercial research and education only; annotations BSD-3-Clause",
        (
            Remote(
                "https://data.csail.mit.edu/places/ADEchallenge/ADEChallengeData2016.zip",
                967_382_037,
                "7ff1be44964418441f542a7cc1e1a650e7dc0fc275f5d23252bc9bbdbc977b29",
            ),
        ),
        ingest="ade20k {} --name ade20k",
        expected="*/images",
    ),
    "conceptnet": Source(
        "ConceptNet 5.7 (Speer et al.): 34 million assertions",
        "CC BY-SA 4.0",
        (
            Remote(
                "https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz",
                497_963_447,
                "accd65fe94038584295574ddc26e1500c1919c8c4532bf771811cafd0948af7e",
            ),
        ),
        ingest="conceptnet {}/assertions.csv.gz",
        expected="assertions.csv.gz",
        saved_as="assertions.csv.gz",
    ),
    "coco": Source(
        "COCO's 2017 validation set (Lin et al.): 5,000 images with 80 kinds of object",
        "annotations CC BY 4.0; each image under its own Flickr licence",
        (
            Remote(
                "http://images.cocodataset.org/zips/val2017.zip",
                815_585_330,
                "4f7e2ccb2866ec5041993c9cf2a952bbed69647b115d0f74da7ce8f4bef82f05",
            ),
            Remote(
                "http://images.cocodataset.org/annotations/annotations_trainval2017.zip",
                252_907_541,
                "113a836d90195ee1f884e704da6304dfaaecff1f023f49b6ca93c4aaae470268",
            ),
        ),
        ingest="coco {}/annotations/instances_val2017.json --images {}/val2017 --name coco",
        expected="annotations/instances_val2017.json",
        leave_out=("annotations/captions_", "annotations/person_keypoints_", "annotations/instances_train"),
    ),
    "imagenet": Source(
        "ImageNetV2 (Recht et al.): 10 images of each of ImageNet's 1,000 classes, as a probe set",
        "MIT; each image under its own Flickr licence",
        (
            Remote(
                "https://huggingface.co/datasets/vaishaal/ImageNetV2/resolve/"
                "d626240be2538720e83103a0e1178d24aca8b12c/imagenetv2-matched-frequency.tar.gz",
                1_264_079_360,
                "f0c37fdf925916b19ea1323cd9a2208cdb6959ba2c32eef2a7fc393835c9ca7c",
            ),
        ),
        ingest="images {} --name imagenet",
        expected="n0*",
        arrange=_name_folders_by_wnid,
    ),
}


def fetch(
    name: str, *, confirm: Callable[[str], bool], folder: Path | None = None, url: str | None = None
) -> Path:
    """Download a source into a new folder under `folder`, and return it. It appears whole or not at all.

    `confirm` is asked once the size and licence have been shown. A `url` that ends in a slash is a mirror of
    the makers' files; any other is another release, such as the link that ADE20K sends on registration.
    """
    if name not in SOURCES:
        raise SynsightError(f"There is no source {name!r}; choose from {', '.join(SOURCES)}.")
    source = _relocate(name, url) if url else SOURCES[name]
    other = f"-{hashlib.sha256(url.encode()).hexdigest()[:8]}" if url and not url.endswith("/") else ""
    target = (folder or shared_cache() / "data").expanduser().resolve() / f"{name}{other}"

    if not _is_fetched(source, target):
        source = replace(
            source, remotes=tuple(replace(r, size=r.size or ask_size(r.url)) for r in source.remotes)
        )
        say(_describe(source, target))
        if not confirm("Download it?"):
            raise SynsightError("Nothing was downloaded, as the licence was not accepted.")
        _install(source, target)
    say(f"Fetched to {target}. Now run:")
    say(f"  synsight ingest {shlex.join(word.format(target) for word in source.ingest.split())}")
    return target


def _relocate(name: str, url: str) -> Source:
    source = SOURCES[name]
    try:
        address = urlsplit(url)
    except ValueError as error:
        raise SynsightError(f"--url is not an address ({error}); check it.") from error
    if address.scheme not in ("http", "https") or not address.hostname:
        raise SynsightError("--url must start with https:// or http://; a file on disk needs no fetching.")
    if url.endswith("/"):
        return replace(source, remotes=tuple(replace(r, url=url + r.name) for r in source.remotes))
    if len(source.remotes) > 1 or Remote(url).name in ("", ".", ".."):
        names = " and ".join(remote.name for remote in source.remotes)
        raise SynsightError(f"For {name}, give --url a folder that holds {names}, with a slash at the end.")
    return replace(
        source, about=f"{Remote(url).name}, as {name} (no SHA-256 sum is known)", remotes=(Remote(url),)
    )


def _is_fetched(source: Source, target: Path) -> bool:
    if target.exists() and not any(target.glob(source.expected)):
        raise SynsightError(f"{target} exists and holds something else; move it, or choose another folder.")
    return target.exists()


def _describe(source: Source, target: Path) -> str:
    size = sum(remote.size for remote in source.remotes)
    return "\n".join(
        [
            source.about,
            f"  Size:    {f'{size / 1e6:,.0f} MB' if size else 'not stated by the server'}",
            f"  Licence: {source.licence}",
            f"  From:    {source.remotes[0].host}",
            f"  To:      {target}",
        ]
    )


def _install(source: Source, target: Path) -> None:
    work = target.parent / ".downloads" / target.name
    with exclusive(work, f"fetching {target.name}"):
        if _is_fetched(source, target):  # by the command that we waited for
            return
        downloads = work / "files"
        downloads.mkdir(exist_ok=True)
        _check_room(source, downloads)
        for remote in source.remotes:
            download(remote, downloads / remote.name)
        with scratch(work) as private:
            staged = private / target.name
            staged.mkdir()
            try:
                _stage(source, downloads, staged)
            except SynsightError:
                shutil.rmtree(downloads)  # a bad archive would fail in the same way next time
                raise
            staged.rename(target)
        shutil.rmtree(downloads)


def _check_room(source: Source, downloads: Path) -> None:
    """Images do not compress, so an archive needs about its own size again."""
    needed = sum(remote.size for remote in source.remotes) * (1 if source.saved_as else 2)
    needed -= sum(file.stat().st_size for file in downloads.iterdir())
    if needed > (free := shutil.disk_usage(downloads).free):
        raise SynsightError(
            f"This needs {needed / 1e6:,.0f} MB, and {downloads.parents[2]} has {free / 1e6:,.0f} MB free; "
            "make room or choose another folder."
        )


def _stage(source: Source, downloads: Path, staged: Path) -> None:
    for remote in source.remotes:
        if source.saved_as:
            (downloads / remote.name).rename(staged / source.saved_as)
        else:
            unpack(downloads / remote.name, staged, source.leave_out)
    if source.arrange:
        source.arrange(staged)
    if not any(staged.glob(source.expected)):
        raise SynsightError(f"The download has no {source.expected}, so it is other data; check its address.")
