"""Carrying the managed server's graph and the model files to another home, in one file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from neo4j.exceptions import DriverError, Neo4jError

from ...core.locks import holding, scratch, writing_in
from ...errors import SynsightError
from . import archive, folders, java
from .census import DATABASE, Census, census
from .folders import MODELS
from .local import LocalServer


def backup(home: Path, file: Path) -> None:
    """Write `file`, which may replace an earlier backup but nothing else. The server pauses for the dump."""
    server = LocalServer(home)
    _check_target(home.resolve(), file)
    with _alone(server, create=False), scratch(server.root) as work:
        found = _census(server)
        with server.paused():
            java.admin(server.root, "dump the graph", "database", "dump", DATABASE, f"--to-path={work}")
        with writing_in(file.parent):
            file.parent.mkdir(parents=True, exist_ok=True)
            archive.pack(file, work / archive.DUMP, home / MODELS, found.format)


def restore(home: Path, file: Path, *, overwrite: bool = False) -> None:
    """Replace the home's graph and model files with a backup's. They are untouched until all is loaded."""
    archive.check(file)
    server = LocalServer(home)
    with _alone(server, create=True), scratch(server.root) as work:
        if not overwrite and _occupied(server):
            advice = "Add --overwrite to replace them, or restore into another SYNSIGHT_HOME."
            raise SynsightError(f"{home} already holds a graph or models. {advice}")
        archive.unpack(file, work)
        staged = work / "staged"
        (staged / folders.STORE.parent).mkdir(parents=True)
        java.admin(staged, f"load the graph in {file}", "database", "load", DATABASE, f"--from-path={work}")
        (staged / folders.TRANSACTIONS).mkdir(parents=True, exist_ok=True)
        (work / MODELS).rename(staged / MODELS)
        with server.paused():
            folders.replace_with(server.root, staged)


def _check_target(home: Path, file: Path) -> None:
    if any(file.resolve().is_relative_to(home / part) for part in ("neo4j", MODELS)):
        raise SynsightError(f"{file} is among the files that a restore replaces. Choose another folder.")
    with writing_in(file.parent):
        if file.exists() and not (file.is_file() and (archive.is_backup(file) or not file.stat().st_size)):
            raise SynsightError(f"{file} exists and is not a Synsight backup. Choose another name.")


@contextmanager
def _alone(server: LocalServer, *, create: bool) -> Iterator[None]:
    """No other command writes, starts or stops meanwhile, so the graph and the model files agree."""
    home = server.root.parent
    if create or server.root.exists():
        with (
            holding(home / "write.lock", "writing to the graph"),
            holding(home / "explain.lock", "storing predictions"),
            server.locked(),
        ):
            if create or folders.has_graph(server.root):
                yield
                return
    raise SynsightError(f"There is no graph in {home}. Check SYNSIGHT_HOME.")


def _occupied(server: LocalServer) -> bool:
    if any(path.is_file() for path in (server.root.parent / MODELS).rglob("*")):
        return True
    return folders.has_graph(server.root) and _census(server).occupied


def _census(server: LocalServer) -> Census:
    """Start the server to look at its graph. That also recovers it after a kill, which a dump needs."""
    was_up = server.running()
    try:
        return census(server.start())
    except (DriverError, Neo4jError) as error:
        raise SynsightError("Neo4j does not answer. Run `synsight db stop` and try again.") from error
    finally:
        if not was_up:
            server.stop()
