"""What an audit finds."""

from typing import Literal

from ..core.record import Record, key, optional

Verdict = Literal["shortcut", "cannot tell", "slight", "belongs"]


class Example(Record):
    """Where an image shows a finding's context."""

    path: str
    area: float  # its share of the image; 1 for a look of the whole image, such as a colour cast
    x: float  # a point inside it, from 0 to 1
    y: float
    mask: str  # a square grid over the whole upright image, row by row: its bits in hexadecimal


class Control(Record):
    """Another context in the same images, swapped in the same way."""

    concept: str
    effect: float


class Finding(Record):
    """Something that comes with a class, and what the model makes of it. What was not measured is None."""

    model: str
    class_: str = key("class")
    concept: str
    concept_id: str | None
    words: list[str]  # `concept`, then its near-synonyms in these images
    verdict: Verdict
    shortcut: bool  # whether that is the verdict
    suspicion: float  # from 0 to 1
    effect: float | None  # how much more often the model answers this class with the context than without
    interval: list[float] | None  # 95%, of `effect`
    share: float | None  # of the log odds that set the class apart from its rivals
    p: float | None  # that the context adds nothing to those, corrected for all the tests of the audit
    swaps: int  # pairs of edited images, with and without the context
    prevalence: float | None  # the share of the class's images that show it
    elsewhere: float | None  # the share of its rivals' images that do
    relation: str  # what the concept is to the class, such as part or context
    fact: str  # from which the relation follows
    summary: str  # all this in a sentence
    controls: list[Control] | None = optional()  # beside a concept that the user asked about
    images: list[str]  # the paths of `examples`
    examples: list[Example]
