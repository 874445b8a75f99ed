"""The results of putting knowledge, data and models into the graph."""

from typing import Any

from ..core.record import Record, Result, optional


class WordNetLoaded(Result):
    synsets: int
    is_a: int
    has_part: int
    changed: bool  # false if the graph held all this already


class ConceptNetLoaded(Result):
    terms: int
    edges: int
    linked: int  # terms that got a synset
    changed: bool


class DatasetLoaded(Result):
    images: int
    photographs: int  # the images that have a file
    classes: int
    objects: int
    splits: dict[str, int]
    changed: bool


class ModelLoaded(Result):
    model: str
    task: str  # multiclass, binary or multilabel
    features: int
    outputs: int
    edges: int
    images: int  # on which the edges were measured
    outputs_without_concept: list[str]
    constant_features: list[str]
    preprocessing: dict[str, Any] | None = optional(default=None)  # None for a model from arrays
    preprocessing_guessed: list[str] | None = optional(default=None)


class NameLink(Record):
    """A name, and the synset that it is linked to."""

    object: str
    synset: str | None
    kind: str  # object, class or output
    images: int | None
    method: str | None
    confidence: float | None
    gloss: str | None
    alternatives: str
    doubt: str | None


class Status(Result):
    running: bool
    home: str
    uri: str | None = optional(default=None)
    browser: str | None = optional(default=None)
    username: str | None = optional(default=None)
    password_file: str | None = optional(default=None)
    datasets: list[str] | None = optional(default=None)
    models: list[str] | None = optional(default=None)
