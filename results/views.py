"""What the explorer and the report show."""

from typing import Any

from ..core.record import Record, Result


class Source(Record):
    """A query behind a view."""

    cypher: str
    parameters: dict[str, Any]
    browser: str | None  # an address that opens it in Neo4j Browser


class Tile(Record):
    """An image, as a picture that leads to its card."""

    key: str
    name: str
    model: str | None = None
    answer: str | None = None
    confidence: float | None = None
    label: str | None = None
    wrong: bool = False
    mark: str = ""  # what to point out in it: see `Synsight.picture`


class View(Result):
    """One page, before it becomes HTML."""

    name: str
    arguments: dict[str, str]
    content: dict[str, Any]  # what the template of this name shows
    sources: list[Source]
    partial: bool  # whether slow parts were left out, which the argument `whole` waits for
    models: list[str]  # all that the graph has
    model: str | None
    datasets: list[str]  # those that the model has been run on
    dataset: str | None
