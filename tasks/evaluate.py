"""Measure a model."""

from typing import Any

from ..core.progress import say, some
from ..errors import SynsightError
from ..graph.records.models import load_model
from ..graph.workspace import Workspace
from ..results.evaluations import AlignedEvaluation, BottleneckEvaluation, Evaluation


def evaluate(
    space: Workspace,
    model: str,
    dataset: str | None = None,
    *,
    split: str | None = None,
    folds: int | None = None,
) -> Evaluation | BottleneckEvaluation:
    """A model's accuracy, and how true a scene model's reasons or a network's names are.

    The accuracy is on `split`: train, val, test, extra or all. The default is the first of test, val and all
    that has labelled images. With `split`, a scene model's controls are not trained.
    """
    loaded = load_model(space, model)
    if split and folds:
        raise SynsightError("Cross-validation uses every labelled image; drop --split or --folds.")
    if loaded.bottleneck and not split:
        from .scenes.evaluate import evaluate_scenes

        return evaluate_scenes(space, model, dataset, folds=folds)
    if folds:
        raise SynsightError(
            f"Only a scene model can be cross-validated, and {model!r} is a network; drop --folds."
        )
    from .accuracy import evaluate_accuracy
    from .survey import own_dataset

    result: dict[str, Any] = {"model": model}
    if measured_on := dataset or own_dataset(space, loaded):
        result |= {"dataset": measured_on, **evaluate_accuracy(space, loaded, measured_on, split)}
    elif split or not loaded.alignment:
        raise SynsightError(f"{model!r} has no data set of its own in this graph; name one with --dataset.")
    if loaded.alignment:
        from .features.evaluate import evaluate_alignment

        return AlignedEvaluation.of(result | evaluate_alignment(space, loaded, dataset))
    if result["accuracy"] is None:
        classes = f" ({some(result['unmatched'])})" if result["unmatched"] else ""
        outputs = some(output.name for output in loaded.outputs)
        raise SynsightError(
            f"No image of {measured_on!r} has a class{classes} that matches an output of {model!r} "
            f"({outputs}); make the names agree, or give another --dataset."
        )
    if not loaded.bottleneck:
        say(f"For more than accuracy, run `synsight train align --model {model}`.")
    return Evaluation.of(result)
