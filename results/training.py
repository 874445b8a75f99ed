"""The results of training a concept bottleneck model, and of aligning a network."""

from ..core.record import Record, Result, optional


class BottleneckTrained(Result):
    model: str
    recipe: str
    backbone: str
    scenes: int
    concepts: int
    labelled_by_model: int  # of those concepts; people labelled the others
    weights: int  # that are not zero
    photographs: int
    annotated: int
    rests_on: dict[str, str]  # the strongest concepts of each of the commonest classes


class SceneTaught(Result):
    model: str
    scene: str
    concept: str | None
    photographs: int
    recognised: int  # of those images, as the new scene
    scenes: int
    rests_on: list[str]


class NameSummary(Record):
    """The names, or a baseline, over all features. No name counts as a correlation of 0 and an AUC of 0.5."""

    name: str
    named: int
    verified: int
    mixed: int | None = optional(default=None)  # absent, like the next, where an earlier release aligned
    correlation: float | None = optional(default=None)
    auc: float | None
    auc_of_verified: float | None


class Alignment(Result):
    """The hit rates are None where there are too few outputs to hold any out."""

    model: str
    recipe: str
    seed: int
    similarity: str | None = optional(default=None)  # of the space: cosine or euclidean
    knowledge: str | None = optional(default=None)  # the user's own query
    weights: dict[str, float] | None = optional(default=None)  # that the default learnt for its views
    # The settings of the paper's recipe.
    relation: str | None = optional(default=None)
    matching: str | None = optional(default=None)
    share: float | None = optional(default=None)
    wordnet: bool | None = optional(default=None)
    inherit: bool | None = optional(default=None)
    epochs: int | None = optional(default=None)
    hit1: float | None  # one to one, among the held-out outputs
    hit1_nearest: float | None  # by nearest neighbour, among those
    hit1_all: float | None  # by nearest neighbour, among all outputs
    hit1_deviation: float | None
    hit1_copied: float | None = optional(default=None)  # the paper's own measure
    folds: int
    held_out: int
    outputs: int
    outputs_without_concept: int
    features: int
    features_without_edge: int
    features_without_name: int
    concepts: int
    evidence: list[str] | None = optional(default=None)  # the data sets whose objects could name features
    words: bool | None = optional(default=None)  # whether the open vocabulary could
    names: list[NameSummary]
