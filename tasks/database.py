"""Start, stop, inspect and copy the server."""

from dataclasses import replace
from pathlib import Path

from ..errors import SynsightError
from ..graph.records.models import model_names
from ..graph.server.local import LocalServer
from ..graph.workspace import Workspace
from ..results.loading import Status


def start(space: Workspace) -> Status:
    space.store  # noqa: B018, connecting starts the server
    return status(space)


def stop(space: Workspace) -> bool:
    """False if it was not running."""
    server = _managed(space, "stop")
    space.close()  # so that the next job starts the server again
    return server.stop()


def status(space: Workspace) -> Status:
    """Where the server is and what it holds. Starts nothing, and never gives the password."""
    server, home = LocalServer(space.home), str(space.home)
    if space.uri:
        found = Status(running=True, home=home, uri=space.uri.rpartition("@")[2])
    elif own := server.running():
        found = Status(running=True, home=home, uri=own.uri, browser=own.browser, username=own.username)
        found = replace(found, password_file=str(server.password_file))
    else:
        return Status(running=False, home=home)
    datasets = [row["name"] for row in space.store.rows("datasets/all")]
    return replace(found, datasets=datasets, models=model_names(space))


def backup(space: Workspace, file: str | Path) -> None:
    """Write the graph and the model files to one file."""
    from ..graph.server import backup as archive

    _managed(space, "back up")
    space.close()
    archive.backup(space.home, Path(file))


def restore(space: Workspace, file: str | Path, *, overwrite: bool = False) -> None:
    from ..graph.server import backup as archive

    _managed(space, "restore")
    space.close()
    archive.restore(space.home, Path(file), overwrite=overwrite)


def _managed(space: Workspace, verb: str) -> LocalServer:
    if space.uri:
        raise SynsightError(
            f"Synsight can {verb} only its own server. Unset NEO4J_URI, or use that server's tools."
        )
    return LocalServer(space.home)
