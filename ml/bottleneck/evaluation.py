"""Score a model on held-out images, beside controls that test whether its explanations are faithful."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler

from .layer import Examples, fit_layer, thin
from .model import PEOPLE, SceneModel
from .pipeline import Encoding, Fit, fit, penalties
from .recipes import Recipe
from .table import ImageTable

CORRECTED = (0.0, 0.25, 0.5, 0.75, 1.0)  # the shares of concepts that an intervention sets to the truth
_REASONS = 3  # how many of a prediction's strongest reasons are checked against the annotation
_DRAWS = 8  # random draws of the concepts to intervene on
BLACK_BOX_PENALTIES = (0.003, 0.03, 0.3)  # times the number of features


@dataclass(frozen=True)
class FoldResult:
    """A model's outputs on one set of held-out images."""

    labels: np.ndarray  # [images]
    logits: np.ndarray  # [images, scenes]
    unfamiliar: np.ndarray  # [images]
    concepts: np.ndarray  # [concepts] of text
    scores: np.ndarray  # [annotated images, concepts]
    truth: np.ndarray  # [annotated images, concepts]
    violations: tuple[int, int, int]  # before refinement, after it, and the child-parent pairs looked at
    hits: dict[str, np.ndarray] = field(default_factory=dict)  # for each control, which answers were right


def score_model(model: SceneModel, features: np.ndarray, test: ImageTable, seed: int) -> FoldResult:
    """The measures that need no training. The labels of `test` are places in the model's scenes."""
    heads, features = model.heads, features[test.photos]
    probabilities = heads.probabilities(features)
    scores = heads.refine(probabilities)
    places = test.taxonomy.places(heads.concepts.tolist())
    # Where people labelled some concepts, their lists say too little of the others to judge those.
    annotated = heads.labelled_by == PEOPLE
    known = (places >= 0) & (annotated | ~annotated.any())
    truth = np.zeros(scores.shape, dtype=bool)
    truth[:, known] = test.truth(places[known]).toarray()

    def hits(scores: np.ndarray) -> np.ndarray:
        return model.logits(scores).argmax(axis=1) == test.labels

    found = {"binary": hits((scores > 0.5).astype(np.float32))}
    if test.annotated.any() and known.any():
        random, draws = np.random.default_rng(seed), []
        for _ in range(_DRAWS):
            turn = random.random(scores.shape, dtype=np.float32)
            told = ((turn < share) & known for share in CORRECTED)
            draws.append([hits(heads.hierarchy.set_to(scores, truth, each)) for each in told])
        for share, right in zip(CORRECTED, np.mean(draws, axis=0), strict=True):
            found[f"corrected {share}"] = right[test.annotated]
        gains = (scores * model.weight.T[model.logits(scores).argmax(axis=1)] * known)[test.annotated]
        strongest = np.argsort(-gains, axis=1, kind="stable")[:, :_REASONS]
        counted = np.take_along_axis(gains, strongest, axis=1) > 0
        found["reasons"] = np.take_along_axis(truth[test.annotated], strongest, axis=1)[counted]
    before, after = (heads.hierarchy.violations(each) for each in (probabilities, scores))
    return FoldResult(
        test.labels,
        model.logits(scores),
        model.familiarity.unfamiliar(features),
        heads.concepts[known],
        scores[test.annotated][:, known],
        truth[test.annotated][:, known],
        (int(before.sum()), int(after.sum()), after.size),
        found,
    )


def with_controls(
    result: FoldResult, fitted: Fit, training: ImageTable, test: ImageTable, recipe: Recipe, seed: int
) -> FoldResult:
    """Train each control on the model's own images, and try it on the same test images."""
    model, features = fitted.model, fitted.encoding.features
    shown = training.take(training.on_disk & training.labelled)
    answers = {"black box": black_box(features, shown, test, seed), "five": with_five(fitted, test)}
    proposed = model.heads.concepts[model.heads.labelled_by != PEOPLE]
    if (labels := fitted.encoding.proposed) and np.isin(labels.concepts, proposed).any():
        random = Encoding(features, proposed=labels.of_random_words(proposed))
        answers["random"] = with_five(fit(training.unannotated(), recipe, lambda *_: random, seed), test)
    if len(fitted.concepts):
        # Always with linear heads: a fine-tuned network is not tuned again on shuffled labels.
        control = fit(training.shuffled(seed), recipe, lambda *_: Encoding(features), seed).model
        answers["shuffled"] = control.logits(control.heads.scores(features[test.photos])).argmax(axis=1)
    hits = {name: each == test.labels for name, each in answers.items()}
    if len(fitted.concepts) and test.annotated.any() and (training.annotated & training.labelled).any():
        listed = test.take(test.annotated)
        hits["true"] = from_true_concepts(training, listed, fitted.concepts) == listed.labels
    return replace(result, hits=result.hits | hits)


def with_five(fitted: Fit, test: ImageTable) -> np.ndarray:
    """The answers of the model with its scene layer thinned to five concepts a scene, and refitted."""
    model = fitted.model
    l2 = penalties(fitted.examples, model.heads.hierarchy)[1]
    weight, bias = thin(fitted.examples, (model.weight, model.bias), 5, l2)
    return (model.heads.scores(fitted.encoding.features[test.photos]) @ weight + bias).argmax(axis=1)


def from_true_concepts(training: ImageTable, test: ImageTable, concepts: np.ndarray) -> np.ndarray:
    """The scenes that plain logistic regression gives `test` from annotations, not from pixels."""
    listed = training.take(training.annotated & training.labelled)
    return _classify(listed.truth(concepts), listed.labels, test.truth(concepts), l2=1.0)


def black_box(features: np.ndarray, shown: ImageTable, test: ImageTable, seed: int) -> np.ndarray:
    """The answers of a linear probe on the backbone's features. A held-out quarter chooses its penalty."""
    scaler = StandardScaler().fit(features[shown.photos])
    x, tested = (np.asarray(scaler.transform(features[each.photos])) for each in (shown, test))
    held_out = shown.folds(4, seed) == 0

    def correct(l2: float) -> int:
        answers = _classify(x[~held_out], shown.labels[~held_out], x[held_out], l2)
        return (answers == shown.labels[held_out]).sum()

    return _classify(x, shown.labels, tested, max(np.multiply(BLACK_BOX_PENALTIES, x.shape[1]), key=correct))


def _classify(inputs: Any, labels: np.ndarray, tested: Any, l2: float) -> np.ndarray:
    """Fit logistic regression, and predict the classes of `tested`."""
    if len(np.unique(labels)) < 2:
        return np.full(tested.shape[0], labels[0])
    classes, places = np.unique(labels, return_inverse=True)
    examples = Examples(inputs.astype(np.float32), places, np.ones(len(places)), len(classes))
    weight, bias = fit_layer(examples, l2=l2)  # With scikit-learn's, `evaluate` takes 1.3 times as long.
    return classes[(tested @ weight + bias).argmax(axis=1)]
