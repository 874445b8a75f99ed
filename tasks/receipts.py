"""Write what a source holds, and know next time, without reading it, that it has not changed.

The graph records a digest of what was written. The home records which files and options gave that digest.
"""

import hashlib
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson

from ..console import say
from ..errors import SynsightError
from ..graph import writer
from ..graph.change import Change, Nodes
from ..graph.sources.folders import list_files
from ..graph.store import Transaction
from .workspace import Workspace

_READERS = Path(__file__).parents[1] / "graph"  # new code may read the same files differently


def stamp(files: Iterable[str]) -> str:
    """A hash of the files' names, sizes and times."""
    digest = hashlib.sha256()
    for file in files:
        with suppress(OSError, ValueError):
            status = os.stat(file)  # noqa: PTH116, as a Path for each of a million files costs seconds
            digest.update(os.fsencode(f"{file} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"))
    return digest.hexdigest()


def file_stamps(path: Path) -> str:
    """The stamp of a file, or of every file under a folder."""
    if not path.exists():
        raise SynsightError(f"{path} does not exist; check the path.")
    path = path.resolve()
    return stamp((f"{path}/{file}" for file in list_files(path)) if path.is_dir() else [str(path)])


class Receipt:
    def __init__(self, space: Workspace, scope: str, sources: tuple[str, ...], *inputs: Any) -> None:
        self._space, self._scope, self._sources = space, scope, list(sources)
        self._inputs = hashlib.sha256(
            repr((inputs, stamp(map(str, sorted(_READERS.rglob("*.py")))))).encode()
        ).hexdigest()
        self._file = space.home / "receipts" / hashlib.sha256(scope.encode()).hexdigest()[:32]
        self._saved: dict[str, Any] = {}
        self._change: Change | None = None

    def unchanged(self) -> dict[str, Any] | None:
        """The earlier result, if the same input gave what the graph holds, with nothing added or deleted."""
        try:
            saved = orjson.loads(self._file.read_bytes())
        except (OSError, ValueError):
            return None
        if saved["inputs"] != self._inputs:
            return None
        stored = self._space.store.rows("knowledge/source", key=self._scope)
        if not stored or stored[0]["digest"] != saved["digest"] or self._count() != saved["count"]:
            return None
        if self._space.store.columns("writer/leftovers")["count"]:
            return None
        self._saved = saved
        return self._report(changed=False)

    def write(
        self,
        transaction: Transaction,
        change: Change,
        anchor: Nodes,
        result: dict[str, Any],
        notes: Sequence[str] = (),
    ) -> None:
        """`anchor` is the node that stands for the whole source."""
        digest = replace(change, nodes=[anchor, *change.nodes]).digest()
        anchor = replace(anchor, properties={**anchor.properties, "digest": [digest]})
        self._change = replace(change, nodes=[anchor, *change.nodes])
        pending = writer.stage(self._space.store, self._change)
        pending.switch(transaction)
        self._saved = {"inputs": self._inputs, "digest": digest, "result": result, "notes": list(notes)}
        count = {"nodes": sum(len(nodes.keys) for nodes in self._change.nodes), "edges": pending.edges}
        self._saved |= {"changed": bool(pending.statements), "count": count}

    def close(self) -> dict[str, Any]:
        """Call this once the transaction is committed."""
        assert self._change
        writer.add_indexes(self._space.store, self._change)
        self._file.parent.mkdir(exist_ok=True)
        self._file.write_bytes(orjson.dumps(self._saved))
        return self._report(self._saved["changed"])

    def _count(self) -> dict[str, int]:
        return self._space.store.columns("writer/count", scope=self._scope, sources=self._sources)

    def _report(self, changed: bool) -> dict[str, Any]:
        for note in self._saved["notes"]:
            say(note)
        return self._saved["result"] | {"changed": changed}
