"""Neo4j's files in the shared cache. They are under the GPL, so they are downloaded and never shipped."""

import hashlib
import shutil
import zipfile
from pathlib import Path

from ... import cypher
from ...core.locks import exclusive, scratch
from ...core.paths import shared_cache
from ...sources.maven import Artifact, fetch

BROWSER = "org.neo4j.client:neo4j-browser:"
# Added to Browser's page. The style is in the page itself, as the script needs it before Browser starts.
_HEAD = """<link rel="stylesheet" href="synsight.css">
<script type="text/plain" id="synsight-style">{}</script>
<script src="synsight.js"></script>"""


def artifacts() -> list[Artifact]:
    lines = Path(__file__).with_name("jars.txt").read_text(encoding="utf-8").splitlines()
    return [Artifact(*line.split()) for line in lines]


def class_path() -> list[Path]:
    """The server's jars, then the folder that Browser is served from."""
    wanted = artifacts()
    jars = dict(zip(wanted, fetch(wanted), strict=True))
    browser = next(artifact for artifact in wanted if artifact.coordinates.startswith(BROWSER))
    site = _site(jars.pop(browser))
    return [*jars.values(), site]


def _site(browser: Path) -> Path:
    """Browser with our style, guide and script among its own files, as it loads none from another origin."""
    folder = cypher.FOLDER / "browser"
    ours, head = (
        sorted(folder.iterdir()),
        _HEAD.format((folder / "synsight.grass").read_text(encoding="utf-8")),
    )
    digest = hashlib.sha256((browser.name + head).encode() + b"".join(file.read_bytes() for file in ours))
    site = shared_cache() / "browser" / digest.hexdigest()[:16]
    if site.exists():
        return site
    with exclusive(site.parent, "unpacking Neo4j Browser"), scratch(site.parent) as partial:
        if not site.exists():
            with zipfile.ZipFile(browser) as jar:
                jar.extractall(partial / "site")
            for file in ours:
                shutil.copyfile(file, partial / "site" / "browser" / file.name)
            page = partial / "site" / "browser" / "index.html"
            page.write_bytes(page.read_bytes().replace(b"</head>", f"{head}</head>".encode()))
            (partial / "site").rename(site)
    return site
