"""What `annotate` returns."""

from ..core.record import Record, Result


class ConceptSeen(Record):
    name: str
    concept: str
    images: int  # that show it
    area: float  # its mean share of those images


class Annotation(Result):
    dataset: str
    images: int  # that have been annotated
    read: int  # of those, the ones that the cache lacked
    foreign: int  # those that everyday words do not fit
    named: float  # the mean share of an image that has a name
    words: list[str]  # the data set's own phrases
    concepts: list[ConceptSeen]  # the commonest first
