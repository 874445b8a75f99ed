"""Start, stop, inspect and copy the server."""

from pathlib import Path
from typing import Any

from ..errors import SynsightError
from ..graph.server.local import LocalServer
from .models import model_names
from .workspace import Workspace


def start(space: Workspace) -> dict[str, Any]:
    space.store  # noqa: B018, connecting starts the server
    return status(space)


def stop(space: Workspace) -> bool:
    """False if it was not running."""
    server = _managed(space, "stop")
    space.close()  # so that the next job starts the server again
    return server.stop()


def status(space: Workspace) -> dict[str, Any]:
    """Where the server is and what it holds. Starts nothing, and never gives the password."""
    server = LocalServer(space.home)
    if space.uri:
        where = {"uri": space.uri.rpartition("@")[2]}
    elif address := server.running():
        where = {"uri": address.uri, "browser": address.browser, "username": address.username}
        where["password_file"] = str(server.password_file)
    else:
        return {"running": False, "home": str(space.home)}
    datasets = [row["name"] for row in space.store.rows("datasets/all")]
    return {
        "running": True,
        "home": str(space.home),
        **where,
        "datasets": datasets,
        "models": model_names(space),
    }


def browser(space: Workspace) -> dict[str, Any]:
    """The status of the home's own server, which is started if need be."""
    _managed(space, "open Browser for")
    return start(space)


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
