"""Jars from a Maven repository, each checked against a committed SHA-256 sum."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ..core.files import file_digest
from ..core.locks import exclusive, scratch
from ..core.paths import shared_cache
from ..core.progress import progress, say
from ..errors import SynsightError

MIRROR = "SYNSIGHT_MAVEN_MIRROR"
THREADS = 16
ATTEMPTS = 3


@dataclass(frozen=True)
class Artifact:
    coordinates: str  # group:artifact:version, or group:artifact:version:classifier
    sha256: str


def fetch(artifacts: Sequence[Artifact]) -> list[Path]:
    """The artifacts' files in the shared cache, in order. Missing and damaged ones are downloaded."""
    folder = shared_cache() / "maven"
    files = {artifact: folder / f"{artifact.coordinates.replace(':', '_')}.jar" for artifact in artifacts}
    if missing := [artifact for artifact, file in files.items() if not _matches(file, artifact)]:
        with exclusive(folder, "downloading"), scratch(folder) as partial:
            # The command that we waited for may have fetched them.
            _download_all({each: files[each] for each in missing if not _matches(files[each], each)}, partial)
    return [files[artifact] for artifact in artifacts]


def _matches(file: Path, artifact: Artifact) -> bool:
    try:
        return file_digest(file) == artifact.sha256
    except OSError:
        return False


def _download_all(files: dict[Artifact, Path], partial: Path) -> None:
    if not files:
        return
    say(f"Downloading {len(files)} {'jar' if len(files) == 1 else 'jars'} to {partial.parent}")
    with ThreadPoolExecutor(THREADS) as pool:
        try:
            downloads = pool.map(lambda each: _download(each, partial).replace(files[each]), files)
            list(progress("Downloading", downloads, len(files), unit="jar"))
        finally:
            pool.shutdown(cancel_futures=True)


def _download(artifact: Artifact, partial: Path) -> Path:
    """jgo only warns about a wrong checksum and trusts any file it finds, so it gets its own folder."""
    from jgo.maven import MavenContext
    from requests import RequestException

    mirror = os.environ.get(MIRROR)
    repositories = {"mirror": mirror.rstrip("/")} if mirror else None
    context = MavenContext(repo_cache=partial, remote_repos=repositories, timeout=30)
    group, name, version, *classifier = artifact.coordinates.split(":")
    remote = context.project(group, name).at_version(version).artifact(*classifier)
    cause = ""
    for _ in range(ATTEMPTS):
        try:
            if _matches(file := remote.resolve(), artifact):
                return file
            cause = "its SHA-256 sum is not the expected one"
        except RequestException as error:
            # The error's text holds the address, and a mirror's address may hold a password.
            cause = f"the connection failed ({type(error).__name__})"
        except RuntimeError:
            cause = "the repository does not serve it"
        if remote.cached_path:
            remote.cached_path.unlink(missing_ok=True)
    raise SynsightError(
        f"Cannot download {artifact.coordinates}: {cause}. "
        f"Check the network and try again, or set {MIRROR} to a Maven repository that you can reach."
    )
