"""The results of measuring a model."""

from typing import Any

from ..core.record import Record, Result, key, optional
from .training import Alignment


class SplitAccuracy(Record):
    split: str
    images: int
    accuracy: float
    interval: list[float]
    baseline: float
    mean_average_precision: float | None = optional(default=None)
    macro_f1: float | None = optional(default=None)


class LabelAccuracy(Record):
    """One output of a multi-label model."""

    class_: str = key("class")
    images: int
    missed: int
    false_positives: int
    average_precision: float
    prevalence: float
    f1: float


class GroupAccuracy(Record):
    """The images of one class that have one value in a column."""

    group: str
    class_: str = key("class")
    value: str | None = optional(default=None)
    images: int
    accuracy: float
    interval: list[float]


class FailingSlice(Record):
    """Images of one class on which a model does worse. The figures are of those that did not choose it."""

    slice: str  # its name, such as "waterbird, with forest"
    class_: str = key("class")
    words: list[str]
    shown: bool  # whether its images show one of the words, or none of them
    images: int
    accuracy: float
    interval: list[float]
    rest: float  # the accuracy on the rest of its class
    p: float
    examples: list[str]  # paths; errors first


class Evaluation(Result):
    """A model's accuracy. It is None where no image has a class that the model knows."""

    model: str
    dataset: str | None = optional(default=None)
    on: str | None = optional(default=None)  # which of its images, such as "test split"
    images: int = 0
    accuracy: float | None = None
    interval: list[float] | None = optional(default=None)  # Wilson's, at 95%
    baseline: float | None = optional(default=None)  # of always answering the commonest class
    balanced_accuracy: float | None = optional(default=None)
    top5: float | None = optional(default=None)
    calibration_error: float | None = optional(default=None)
    mean_average_precision: float | None = optional(default=None)
    chance_average_precision: float | None = optional(default=None)
    macro_f1: float | None = optional(default=None)
    worst_group: str | None = optional(default=None)
    worst_group_accuracy: float | None = optional(default=None)
    groups: list[GroupAccuracy] | None = optional(default=None)  # the worst first
    slices: list[FailingSlice] | None = optional(default=None)  # None where none was looked for
    splits: list[SplitAccuracy] | None = optional(default=None)
    classes: list[LabelAccuracy] | None = optional(default=None)
    copies: int = 0  # images left out as copies of others
    unmatched: dict[str, int] | None = optional(default=None)  # classes that match no output


class HitRates(Record):
    method: str
    hit1: float | None
    hit1_nearest: float | None
    hit1_all: float | None
    hit1_copied: float | None


class MethodAuc(Record):
    method: str
    auc: float
    deviation: float


class UnseenConcepts(Record):
    """How well the alignment finds objects that the network has no output for."""

    images: int
    methods: list[MethodAuc]
    hit_at_k: list[dict[str, Any]]  # a column for each k
    concepts: list[dict[str, Any]]  # a column for each method


class AlignedEvaluation(Alignment, Evaluation):
    first_fold: list[HitRates] | None = optional(default=None)  # only with `compare`
    unseen_auc: float | None = optional(default=None)
    unseen: UnseenConcepts | None = optional(default=None)


class InterventionAccuracy(Record):
    share: float  # of the concepts, set to their true values
    accuracy: float


class ClassAccuracy(Record):
    class_: str = key("class")
    n: int
    accuracy: float


class Confusion(Record):
    class_: str = key("class")
    prediction: str
    n: int


class BottleneckEvaluation(Result):
    """Accuracy, beside controls that test the explanations. A figure that the data cannot give is None."""

    model: str
    dataset: str
    on: str
    accuracy: float
    interval: list[float]
    baseline: float
    n: int
    balanced_accuracy: float
    calibration_error: float
    unfamiliar: float
    black_box_accuracy: float | None
    black_box_gap: float | None
    shuffled_accuracy: float | None
    binary_accuracy: float | None
    five_concepts_accuracy: float | None
    random_words_accuracy: float | None = optional(default=None)  # at five concepts a class
    true_concepts_accuracy: float | None
    reasons_annotated: float | None
    concepts_tested: int
    concept_map: float | None
    concept_f1: float | None
    concept_calibration_error: float | None
    violations: int
    violations_before_refinement: int
    hierarchy_pairs: int
    corrected: list[InterventionAccuracy]
    classes: list[ClassAccuracy]
    confusions: list[Confusion]
    copies: int
    unmatched: dict[str, int]


class ReportWritten(Result):
    model: str
    dataset: str | None
    photographs: int
    on: str | None = optional(default=None)
    images: int
    accuracy: float | None
    interval: list[float] | None = optional(default=None)
    baseline: float | None = optional(default=None)
    mean_average_precision: float | None = optional(default=None)
    cards: int
    features: int
    findings: int
    file: str
    bytes: int


class Reproduction(Result):
    hit1: float | None = optional(default=None)
    data: str  # a sentence on what it ran on
    unseen_scenes: str | None = optional(default=None)
    tables: dict[str, list[dict[str, Any]]]  # by title, with the paper's own columns
    figures: list[str]  # paths
