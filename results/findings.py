"""What an audit finds."""

from ..core.record import Record, key


class Finding(Record):
    """A concept that a class relies on."""

    class_: str = key("class")
    concept: str
    relation: str  # what the concept is to the class, such as part or context
    suspicion: float
    share: float  # of the evidence for the class
    separation: float
    predictions: int
    resting: int  # the predictions that would change without the concept
    errors: int  # among those
    fact: str  # from which the relation follows
    concept_id: str | None
    verified: bool
    images: list[str]  # paths
    error_images: list[str]
