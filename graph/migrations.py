"""Bring a graph of an older format up to today's, in one transaction.

The steps to format N are the queries in cypher/migrations/N, in the order of their names.
"""

from typing import TYPE_CHECKING

from .. import cypher
from ..core.progress import say, warn
from .schema import FORMAT

if TYPE_CHECKING:
    from .store import Transaction

# The labels and the edge sources that each format starts to use. Whatever has one already is a user's.
NEW_LABELS = {2: (), 3: ("Audit", "Finding", "Slice")}
NEW_SOURCES = {2: ("annotate",), 3: ("audit",)}
# The properties that each format starts to use, by the label or edge type that has them. Any value found
# under such a name is a user's, and is moved aside before the format's steps run.
NEW_ON_NODES = {
    2: {
        "Dataset": ("columns", "drawn", "words", "foreign"),
        "Image": ("shows_digest",),
        "Object": ("seen",),
        "Class": ("seen",),
        "Feature": ("id",),
        "Prediction": ("positives", "unnamed", "estimated", "rival", "annotation"),
    },
    3: {"Feature": ("labelled_by",)},
}
NEW_ON_EDGES = {
    2: {"DETECTS": ("rank", "status"), "FIRES_ON": ("sha256",)},
    3: {
        "DETECTS": ("weight", "correlation", "holds", "share"),
        "FIRES_ON": ("meaning",),
        "SUPPORTS": ("cost",),
    },
}


def migrate(transaction: "Transaction") -> None:
    """The transaction holds the write lock, so a second client finds the work done."""
    (found,) = transaction.run("store/format")
    for version in range(found["format"] + 1, FORMAT + 1):
        say(f"Upgrading the graph to format {version}.")
        set_aside(transaction, version)
        for step in sorted((cypher.FOLDER / "migrations" / str(version)).glob("*.cypher")):
            transaction.run(f"migrations/{version}/{step.stem}")
        transaction.run("store/set_format", format=version)


def set_aside(transaction: "Transaction", version: int) -> None:
    """Give the prefix user_ to whatever a user has called by a name that this format takes."""

    def move(query: str, what: str, name: str, **parts: str) -> None:
        (moved,) = transaction.run(f"migrations/set_aside_{query}", parts, name=name)
        if moved["count"]:
            warn(f"Synsight now uses {what}{name}. Your {moved['count']:,} uses of it are {what}user_{name}.")

    for label in NEW_LABELS[version]:
        move("label", "the label ", label, owner=label, renamed=f"user_{label}")
    for source in NEW_SOURCES[version]:
        move("source", "the edge source ", source)
    for query, new in (("nodes", NEW_ON_NODES[version]), ("edges", NEW_ON_EDGES[version])):
        for owner, names in new.items():
            for name in names:
                move(query, f"{owner}.", name, owner=owner)
