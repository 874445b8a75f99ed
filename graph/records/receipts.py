"""Write what a source holds, and know next time, without reading it, that it has not changed.

The graph records a digest of what was written. The home records which files and options gave that digest.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import orjson

from ...core.progress import warn
from ...errors import SynsightError
from ...sources.folders import list_files
from .. import writer
from ..change import Nodes, Part
from ..store import Transaction
from ..workspace import Workspace

# New code in these folders may read the same files differently.
_READERS = [Path(__file__).parents[2] / name for name in ("sources", "knowledge", "graph")]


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
        code = stamp(str(file) for folder in _READERS for file in sorted(folder.rglob("*.py")))
        self._inputs = hashlib.sha256(repr((inputs, code)).encode()).hexdigest()
        self._file = space.home / "receipts" / hashlib.sha256(scope.encode()).hexdigest()[:32]
        self._saved: dict[str, Any] = {}
        self._labels: set[str] = set()
        self._changed = False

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
        return self._report()

    def write(
        self, transaction: Transaction, anchor: Nodes, parts: Iterable[Part], columns: Sequence[str] = ()
    ) -> writer.Pending:
        """`anchor` is the node that stands for the whole source. `columns` are those of `stage_parts`."""
        digest = hashlib.sha256()

        def signed() -> Iterator[Part]:
            for part in chain([anchor], parts):
                digest.update(orjson.dumps(part))
                yield part
            yield replace(anchor, properties={"digest": [digest.hexdigest()]})

        pending = writer.stage_parts(self._space.store, self._scope, self._sources, signed(), columns=columns)
        pending.switch(transaction)
        self._labels, self._changed = pending.labels, bool(pending.statements)
        count = {"nodes": pending.nodes, "edges": pending.edges}
        self._saved = {"inputs": self._inputs, "digest": digest.hexdigest(), "count": count}
        return pending

    def close(self, result: dict[str, Any], notes: Sequence[str] = ()) -> dict[str, Any]:
        """Call this once the transaction is committed."""
        writer.add_indexes(self._space.store, self._labels)
        self._saved |= {"result": result, "notes": list(notes)}
        self._file.parent.mkdir(exist_ok=True)
        self._file.write_bytes(orjson.dumps(self._saved))
        return self._report()

    def _count(self) -> dict[str, int]:
        return self._space.store.columns("writer/count", scope=self._scope, sources=self._sources)

    def _report(self) -> dict[str, Any]:
        for note in self._saved["notes"]:
            warn(note)
        return self._saved["result"] | {"changed": self._changed}
