"""New scenes from a few images each, in the concepts that a model has."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from .layer import Examples, fit_layer
from .model import Memory, SceneModel
from .table import allowed_reasons

_L2 = 0.01  # for each concept, on scores of unit variance
_LEAST_VARIANCE = 0.001  # so that a concept that is always near 0 gets no huge weight
_WEIGHT = 5  # the most that one scene's images weigh together, in images
_SHOWN = 1 / 3  # the share of a scene's images that must have a concept for it to be called a reason


def reasons_of(model: SceneModel, scores: np.ndarray, scene: int) -> list[str]:
    """The concepts that speak for a scene and that its images have, the strongest first."""
    lift = scores.mean(axis=0) * ((scores > 0.5).mean(axis=0) >= _SHOWN) * model.weight[:, scene]
    return model.heads.concepts[np.argsort(-lift)[: (lift > 0).sum()]].tolist()


def add_scenes(
    model: SceneModel,
    lessons: Mapping[str, np.ndarray],
    barred: Mapping[str, Collection[str]] | None = None,
) -> SceneModel:
    """`lessons` has the features of each new scene's images; one that was taught before is replaced.

    The trained scenes keep their weights. All taught scenes are fitted again, against one another and
    against the remembered images of the trained ones. None has a weight for a concept `barred` to it.
    """
    memory, trained = model.memory, model.memory.trained
    scenes = list(dict.fromkeys([*model.scenes.tolist(), *lessons]))
    kept = ~np.isin(memory.labels, [scenes.index(scene) for scene in lessons])
    features = np.vstack(list(lessons.values()))
    memory = Memory(
        np.vstack([memory.scores[kept], Memory.pack(model.heads.scores(features))]),
        np.concatenate([memory.labels[kept], *([scenes.index(s)] * len(own) for s, own in lessons.items())]),
        trained,
    )
    scores = memory.scores / np.float32(255)
    weight, bias = model.weight[:, :trained], model.bias[:trained]
    # `fit_layer` numbers the scenes that it trains first.
    labels = (memory.labels - trained) % len(scenes)
    examples = Examples(
        scores, labels, np.minimum(1, _WEIGHT / np.bincount(labels)[labels]), len(scenes) - trained
    )
    new_weight, new_bias = fit_layer(
        examples,
        l2=_L2 * scores.shape[1] * (scores.var(axis=0) + _LEAST_VARIANCE),
        allowed=allowed_reasons(model.heads.concepts, scenes[trained:], barred or {}),
        fixed=scores @ weight + bias,
    )
    return replace(
        model,
        scenes=np.array(scenes),
        weight=np.hstack([weight, new_weight]),
        bias=np.concatenate([bias, new_bias]),
        familiarity=model.familiarity.extended(features),
        memory=memory,
    )
