"""Whether a model is right, and whether its explanations are true: the model beside its controls."""

from dataclasses import dataclass, field, replace

import numpy as np

from .hierarchy import Hierarchy
from .layer import Examples, fit_layer, thin
from .model import SceneModel
from .pipeline import Fit, Sight, fit, penalties
from .recipes import Recipe
from .study import Study

CORRECTED = (0.0, 0.25, 0.5, 0.75, 1.0)  # shares of the concepts
_REASONS = 3  # the strongest of a prediction, which are checked against the annotation
_DRAWS = 8  # of which concepts are corrected
BLACK_BOX_PENALTIES = (0.003, 0.03, 0.3)  # times the number of features


@dataclass(frozen=True)
class Trial:
    """What happened on some held-out photographs."""

    labels: np.ndarray  # [images]
    logits: np.ndarray  # [images, scenes]
    unfamiliar: np.ndarray  # [images]
    concepts: np.ndarray  # [concepts] of text
    scores: np.ndarray  # [annotated images, concepts]
    truth: np.ndarray  # [annotated images, concepts]
    violations: tuple[int, int, int]  # before refinement, after it, and the child-parent pairs looked at
    hits: dict[str, np.ndarray] = field(default_factory=dict)  # by check: whether it was right, each time


def try_model(model: SceneModel, features: np.ndarray, test: Study, seed: int) -> Trial:
    """What needs no training. `test` holds labelled photographs, numbered as the model's scenes are."""
    heads, features = model.heads, features[test.photos]
    chances = heads.chances(features)
    scores = heads.refine(chances)
    places = test.taxonomy.places(heads.concepts.tolist())
    known = places >= 0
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
            draws.append([hits(_corrected(scores, truth, each, heads.hierarchy)) for each in told])
        for share, right in zip(CORRECTED, np.mean(draws, axis=0), strict=True):
            found[f"corrected {share}"] = right[test.annotated]
        gains = (scores * model.weight.T[model.logits(scores).argmax(axis=1)] * known)[test.annotated]
        strongest = np.argsort(-gains, axis=1, kind="stable")[:, :_REASONS]
        counted = np.take_along_axis(gains, strongest, axis=1) > 0
        found["reasons"] = np.take_along_axis(truth[test.annotated], strongest, axis=1)[counted]
    before, after = (heads.hierarchy.violations(each) for each in (chances, scores))
    return Trial(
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
    trial: Trial, fitted: Fit, training: Study, test: Study, recipe: Recipe, seed: int
) -> Trial:
    """Train each control on the model's own images, and try it on the same test photographs."""
    model, features = fitted.model, fitted.sight.features
    shown = training.take(training.pictured & training.labelled)
    scores = model.heads.scores(features[test.photos])
    l2 = penalties(fitted.examples, model.heads.hierarchy)[1]
    weight, bias = thin(fitted.examples, (model.weight, model.bias), 5, l2)
    logits = {
        "black box": black_box(features, shown, test, seed),
        "five": scores @ weight + bias,
    }
    if fitted.concepts is not None:
        # Always with linear heads: a fine-tuned network is not tuned again on shuffled labels.
        control = fit(training.shuffled(seed), recipe, lambda *_: Sight(features), seed).model
        logits["shuffled"] = control.logits(control.heads.scores(features[test.photos]))
    hits = {name: each.argmax(axis=1) == test.labels for name, each in logits.items()}
    if fitted.concepts is not None and test.annotated.any():
        listed = test.take(test.annotated)
        hits["true"] = from_true_concepts(training, listed, fitted.concepts) == listed.labels
    return replace(trial, hits=trial.hits | hits)


def from_true_concepts(training: Study, test: Study, concepts: np.ndarray) -> np.ndarray:
    """The scenes that plain logistic regression gives `test` from annotations, not from photographs."""
    listed = training.take(training.annotated & training.labelled)
    inputs = listed.truth(concepts).astype(np.float32)
    weight, bias = fit_layer(Examples(inputs, listed.labels, np.ones(len(listed.labels)), len(test.scenes)))
    return (test.truth(concepts) @ weight + bias).argmax(axis=1)


def black_box(features: np.ndarray, shown: Study, test: Study, seed: int) -> np.ndarray:
    """The logits of logistic regression straight on the features. A held-out quarter chooses the penalty."""
    x = features[shown.photos]
    centre, spread = x.mean(axis=0), x.std(axis=0) + 1e-6
    x = (x - centre) / spread
    examples, held_out = (
        Examples(x, shown.labels, np.ones(len(x)), len(shown.scenes)),
        shown.folds(4, seed) == 0,
    )

    def accuracy(penalty: float) -> float:
        weight, bias = fit_layer(replace(examples, weights=1.0 - held_out), l2=penalty * x.shape[1])
        return np.mean((x @ weight + bias).argmax(axis=1) == shown.labels, where=held_out)

    weight, bias = fit_layer(examples, l2=max(BLACK_BOX_PENALTIES, key=accuracy) * x.shape[1])
    return (features[test.photos] - centre) / spread @ weight + bias


def _corrected(scores: np.ndarray, truth: np.ndarray, told: np.ndarray, hierarchy: Hierarchy) -> np.ndarray:
    """A concept that is there brings its ancestors, and one that is not takes its kinds away."""
    above = hierarchy.above.astype(np.float32)
    present, absent = (told & truth) @ above > 0, (told & ~truth) @ above.T > 0
    return np.where(present, 1, np.where(absent, 0, scores)).astype(np.float32)
