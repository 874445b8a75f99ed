"""A graph and the home that holds its files. Every job takes one."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self

from ..core.locks import holding
from ..core.paths import default_home
from ..core.progress import check_cancelled
from ..errors import SynsightError
from .basis import drop_outdated_audits
from .schema import AD_HOC, dataset_key
from .server.local import LocalServer
from .store import Store, Transaction
from .switch import switching

_BOLT_ADDRESS = re.compile(r"(?i)(bolt|neo4j)(\+s|\+ssc)?://(.*@)?(\[.+\]|[^:/]*)(:\d{1,5})?([/?].*)?")


class Workspace:
    """Connects on first use: to `uri`, else to NEO4J_URI, else to the home's own server, which it starts."""

    def __init__(
        self,
        home: str | Path | None = None,
        *,
        uri: str | None = None,
        username: str | None = None,
        password: str | None = None,
    ) -> None:
        self.home = Path(home).expanduser().resolve() if home else default_home()
        self.uri = uri or os.environ.get("NEO4J_URI") or None
        self._username = username or os.environ.get("NEO4J_USERNAME") or "neo4j"
        self._password = password or os.environ.get("NEO4J_PASSWORD")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection. The server keeps running."""
        if store := self.__dict__.pop("store", None):
            store.close()

    @cached_property
    def store(self) -> Store:
        if not self.uri:
            address = LocalServer(self.home).start()
            return Store(address.uri, address.username, address.password, "neo4j")
        if not _BOLT_ADDRESS.fullmatch(self.uri):
            raise SynsightError(
                "NEO4J_URI is no Bolt address (Browser's http:// is another port); "
                "write it as bolt://HOST:7687 or neo4j+s://HOST."
            )
        if self._password is None:
            raise SynsightError("NEO4J_URI is set, and NEO4J_PASSWORD is not. Set both, or neither.")
        return Store(self.uri, self._username, self._password, os.environ.get("NEO4J_DATABASE") or None)

    @property
    def models(self) -> Path:
        """The folder of this graph's model files. Graphs on other servers have one each."""
        if self.uri:
            return self.home / "remote" / hashlib.sha256(self.uri.encode()).hexdigest()[:8]
        return self.home / "models"

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """Be the only job that stages changes. Use the transaction last: predictions wait from then on."""
        with holding(self.home / "write.lock", "writing to the graph"), self.store.exclusive():
            self._sweep()
            with switching(self.store) as transaction:
                yield transaction
                if transaction.locked:  # Otherwise nothing has changed.
                    drop_outdated_audits(transaction)
                check_cancelled()
            self._sweep()

    @contextmanager
    def predicting(self) -> Iterator[None]:
        """Keep models and data sets as they are while predictions are stored. Others may go on staging."""
        with holding(self.home / "explain.lock", "storing predictions"), switching(self.store) as switch:
            switch.lock()
            self.purge_predictions()
            yield

    def purge_predictions(self) -> None:
        self.store.write_in_batches("predictions/purge", ad_hoc=dataset_key(AD_HOC))

    def _sweep(self) -> None:
        """Delete what an interrupted job left, or a finished one replaced."""
        left = self.store.columns("writer/leftovers")
        if not left["count"]:
            return
        from . import embeddings

        with switching(self.store) as switch:
            switch.lock()
            for run in left["runs"]:
                if run["embedding"]:
                    embeddings.erase(self.store, run["embedding"])
                # Users can edit this property, so only a path of our own shape is deleted.
                if re.fullmatch(r"(models|remote/\w+)/\w+", run["folder"] or ""):
                    shutil.rmtree(self.home / run["folder"], ignore_errors=True)
            # Nodes with few edges go first, with their edges. Those of a hub would not fit one transaction.
            self.store.write_in_batches("writer/sweep_nodes", hubs=False)
            self.store.write_in_batches("writer/sweep_edges")
            self.store.write_in_batches("writer/sweep_nodes", hubs=True)
