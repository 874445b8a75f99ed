"""A model's answers for images, with their reasons."""

import numpy as np

from ..core.record import Record, Result, optional


class Answer(Record):
    """A model's answer for one image."""

    image: str  # the file's name
    path: str
    model: str
    prediction: str
    confidence: float
    label: str | None
    correct: bool | None  # None where no output stands for the image's class, and for a multi-label model
    unfamiliar: bool | None  # out of the distribution that a concept bottleneck model was trained on
    positives: list[str] | None = optional(default=None)  # a multi-label model's outputs above 0.5


class FeatureValue(Record):
    name: str
    feature: str  # such as `pooled/217`
    activation: float


class Reason(FeatureValue):
    contribution: float  # to the logit of the answer
    x: float | None  # where the feature fires most, from 0 to 1
    y: float | None
    concept: str | None
    verified: bool | None
    hierarchy: list[str]  # the concept's ancestors, nearest first


class Lead(FeatureValue):
    lead: float  # what the feature adds to the answer, less what it adds to the runner-up


class RunnerUp(Record):
    name: str
    confidence: float
    margin: float  # between the two logits
    reasons: list[Lead]


class Intervention(FeatureValue):
    to: float


class Counterfactual(Record):
    """The fewest interventions that change the answer."""

    becomes: str
    changes: list[Intervention]


class Region(Record):
    """A named part of the image."""

    name: str
    concept: str
    contribution: float  # to the logit of the answer
    lead: float | None  # the contribution, less that to the rival's logit
    area: float  # its share of the image
    x: float  # a point in it, from 0 to 1
    y: float
    hierarchy: list[str]  # the concept's ancestors, nearest first


class Rival(Record):
    """What the regions weigh the answer against: the true label of a wrong answer, or else the runner-up."""

    name: str
    confidence: float
    margin: float  # between the two logits


class Explanation(Answer):
    """logit = bias + rest + the reasons' contributions = bias + unnamed + the regions' contributions"""

    logit: float
    bias: float
    rest: float
    rest_share: float
    reasons: list[Reason]  # the largest contribution first
    runner_up: RunnerUp | None  # None for a multi-label model, whose outputs do not compete
    flip: Counterfactual | None
    # The rest is None where there are no regions: for a bottleneck model, a model from arrays, and a what-if.
    regions: list[Region] | None = None  # the largest contribution first; empty where no word fits
    unnamed: float | None = None
    estimated: bool | None = None  # true where only masking splits the logit, as it is no sum over places
    rival: Rival | None = None


class Score(Record):
    """How strongly an image shows a concept. Scores rank images; they are not probabilities."""

    image: str  # its path
    score: float
    because: str  # the features nearest to the concept that fire


class Activations(Result):
    paths: list[str]
    features: list[str]  # their ids, such as `pooled/217`
    outputs: list[str]
    activations: np.ndarray  # [paths, features]
    logits: np.ndarray  # [paths, outputs]
