"""Downloading one large file, carrying on from where an earlier attempt stopped."""

import posixpath
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import requests
import urllib3

from ..core.files import file_digest
from ..core.progress import progress
from ..errors import SynsightError
from .archives import MAX_BYTES

ATTEMPTS = 3
TIMEOUT = 30  # seconds of silence
CHUNK = 1 << 16
AS_STORED = {"Accept-Encoding": "identity"}  # byte ranges count the stored bytes


@dataclass(frozen=True)
class Remote:
    url: str
    size: int = 0  # 0 where it is not known
    sha256: str = ""

    @property
    def name(self) -> str:
        return posixpath.basename(urlsplit(self.url).path)

    @property
    def host(self) -> str:
        """What messages show of the address, as the rest may hold a password or a personal token."""
        return urlsplit(self.url).hostname or ""


def ask_size(url: str) -> int:
    """The size that the server states, or 0."""
    try:
        response = requests.head(url, headers=AS_STORED, timeout=TIMEOUT, allow_redirects=True)
    except requests.RequestException:
        return 0  # the download will say what is wrong
    return _length(response) if response.ok else 0


def download(remote: Remote, file: Path) -> None:
    """`file` appears only when whole and checked. Until then the bytes collect in a `.part` file."""
    if file.exists():
        return
    part = file.with_name(f"{file.name}.part")
    for attempt in range(1, ATTEMPTS + 1):
        try:
            _carry_on(remote, part)
            break
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            if attempt == ATTEMPTS:
                raise SynsightError(
                    f"The download of {file.name} from {remote.host} failed ({type(error).__name__}). "
                    "Check the network and run the command again; it carries on where it stopped."
                ) from error
    if remote.sha256 and file_digest(part) != remote.sha256:
        part.unlink()
        raise SynsightError(
            f"{file.name} from {remote.host} had the wrong SHA-256 sum and was deleted; try again."
        )
    part.replace(file)


def _carry_on(remote: Remote, part: Path) -> None:
    # Old bytes are kept only where a sum, or the server's name for this version, shows that they still fit.
    version_file = part.with_suffix(".version")
    version = version_file.read_text() if version_file.exists() else ""
    have = part.stat().st_size if part.exists() and (version or remote.sha256) else 0
    resume = {"Range": f"bytes={have}-"} | ({"If-Range": version} if version else {}) if have else {}

    with requests.get(remote.url, headers=AS_STORED | resume, stream=True, timeout=TIMEOUT) as response:
        status, served = response.status_code, response.headers.get("Content-Range", "")
        if have and status == 416 and served == f"bytes */{have}":
            return
        if have and (status == 416 or (status == 206 and not served.startswith(f"bytes {have}-"))):
            part.unlink()
            return _carry_on(remote, part)
        if status >= 500:
            response.raise_for_status()
        if status not in (200, 206):
            raise SynsightError(
                f"{remote.host} answers {status} for {remote.name}; give another address with --url."
            )
        have = have if status == 206 else 0
        size = have + _length(response)
        with (
            part.open("ab" if have else "wb") as stream,
            progress(remote.name, total=size or None, initial=have, unit="B", unit_scale=True) as bar,
        ):
            if not have:
                version_file.write_text(
                    response.headers.get("ETag") or response.headers.get("Last-Modified", "")
                )
            for chunk in response.raw.stream(CHUNK, decode_content=False):
                if max(size, stream.tell()) > MAX_BYTES:
                    part.unlink()
                    raise SynsightError(
                        f"{remote.name} is over the limit of {MAX_BYTES >> 30} GB; check --url."
                    )
                bar.update(stream.write(chunk))


def _length(response: requests.Response) -> int:
    length = response.headers.get("Content-Length", "")
    return int(length) if length.isdecimal() else 0
