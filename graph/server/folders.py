"""The files of one home's server, and the changes to them that must survive a kill.

Callers hold the server's lock.
"""

import os
import shutil
from pathlib import Path

from ...core.files import replacing
from ...errors import SynsightError
from .census import DATABASE

UNFINISHED = "synsight-unfinished"  # a file that marks a database until its first start has completed
STORE = Path("data", "databases", DATABASE)
TRANSACTIONS = Path("data", "transactions", DATABASE)
MODELS = Path("models")


def password_file(root: Path) -> Path:
    return root / "password"


def password(root: Path) -> str:
    file = password_file(root)
    try:
        return file.read_text(encoding="utf-8", errors="replace").strip()
    except FileNotFoundError:
        advice = "Run `synsight db stop`: the next start makes a new password."
        raise SynsightError(f"{file} is missing. {advice}") from None


def has_graph(root: Path) -> bool:
    return (root / STORE).exists() and not (root / STORE / UNFINISHED).exists()


def prepare(root: Path) -> None:
    """Make what a start needs, and discard databases that a killed first start left half made."""
    import secrets

    from . import java

    for folder in ("conf", "logs", "import", "plugins"):
        (root / folder).mkdir(exist_ok=True)
    accounts = root / "data" / "dbms"
    if not password_file(root).exists():
        # Neo4j takes a first password only when it creates `system`, which holds accounts and no graph.
        _discard(root, "system")
        shutil.rmtree(accounts, ignore_errors=True)
        with replacing(password_file(root)) as stream:
            stream.write(secrets.token_hex(16).encode())
    if not (accounts / "auth.ini").exists():
        java.admin(root, "set its password", "dbms", "set-initial-password", "--", password(root))
    for name in ("system", DATABASE):
        store = root / "data" / "databases" / name
        if (store / UNFINISHED).exists():
            _discard(root, name)
        if not store.exists():
            store.mkdir(parents=True)
            (store / UNFINISHED).touch()


def mark_finished(root: Path) -> None:
    for mark in root.glob(f"data/databases/*/{UNFINISHED}"):
        mark.unlink()


def _discard(root: Path, database: str) -> None:
    for kind in ("transactions", "databases"):
        shutil.rmtree(root / "data" / kind / database, ignore_errors=True)


def replace_with(root: Path, staged: Path) -> None:
    """Replace the stopped server's graph and the home's model files with those in `staged`: all or none."""
    places = [root.parent, root / "data", root.parent / MODELS]
    if any(place.exists() and place.stat().st_dev != staged.stat().st_dev for place in places):
        raise SynsightError(f"{root.parent} spans several disks. Restore into a SYNSIGHT_HOME on one disk.")
    for file in filter(Path.is_file, staged.rglob("*")):
        with file.open("rb+") as stream:
            os.fsync(stream)
    staged.rename(root / "incoming")  # After this, the next command completes a swap that is killed.
    finish_replacing(root)


def finish_replacing(root: Path) -> None:
    incoming = root / "incoming"
    if not incoming.exists():
        return
    for parent, part in ((root, STORE), (root, TRANSACTIONS), (root.parent, MODELS)):
        source, target = incoming / part, parent / part
        if source.exists():
            if target.exists():
                target.rename(source.with_suffix(".old"))
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
    shutil.rmtree(incoming)
