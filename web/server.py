"""Run the explorer on this machine's loopback address."""

import logging
import os
import secrets
import socket
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from waitress.server import create_server

from ..errors import SynsightError
from ..report import page
from .app import MOST_BYTES, create_app
from .guard import HOST, guard

if TYPE_CHECKING:
    from ..tasks.api import Synsight

USUAL_PORT = 7476
_WARMED = ("model", "features", "accuracy", "confusions", "map")


class Explorer:
    """A server that listens from the start, and answers from `run` until Ctrl-C or `close`."""

    def __init__(self, graph: "Synsight[Any]", port: int | None = None) -> None:
        """Without `port` it takes the usual one, or any free one if that is taken."""
        self._graph, browser, token = graph, graph.start().browser, secrets.token_urlsafe(24)
        listener = _listen(port)
        port = int(listener.getsockname()[1])
        self.address = f"http://{HOST}:{port}/?token={token}"
        guard(app := create_app(graph), token, port, browser)
        logging.getLogger("waitress.queue").setLevel(
            logging.ERROR
        )  # A page of pictures always makes a queue.
        self._server = create_server(
            app, sockets=[listener], threads=12, max_request_body_size=2 * MOST_BYTES
        )

    def warm_up(self, seconds: float) -> None:
        """Work out each model's slow views in a thread, and wait up to `seconds` for the first's."""
        ready = threading.Event()
        threading.Thread(target=self._visit_views, args=[ready], daemon=True).start()
        ready.wait(seconds)

    def _visit_views(self, ready: threading.Event) -> None:
        """Neo4j plans each query, and Jinja compiles each template, when it is first used."""

        def visit(name: str, **arguments: str) -> dict[str, Any]:
            with suppress(SynsightError):  # The page will say so.
                page.live(view := self._graph.view(name, arguments))
                return view.content
            return {}

        visit("home")
        for model in ("", *(self._graph.status().models or ())):  # The one that opens by default comes first.
            for tile in (visit("examples", model=model, whole="1").get("tiles") or [])[:1]:
                visit("image", model=model, key=tile.key)
            for name in _WARMED:
                visit(name, model=model, whole="1")
            visit("concept", model=model, word="dog")
            visit("query", model=model, q="features")
            ready.set()

    def run(self) -> None:
        self._server.run()

    def close(self) -> None:
        self._server.close()


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise SynsightError(
            f"Cannot listen on port {port} ({os.strerror(error.errno or 0)}); give another --port."
        ) from error
