"""Measure a model."""

from typing import Any

from ..core.progress import say, some
from ..errors import SynsightError
from ..graph.records.models import Model, load_model
from ..graph.workspace import Workspace
from ..results.evaluations import AlignedEvaluation, BottleneckEvaluation, Evaluation


def evaluate(
    space: Workspace,
    model: str,
    dataset: str | None = None,
    *,
    split: str | None = None,
    by: str | None = None,
    slices: bool = True,
    folds: int | None = None,
    compare: bool = False,
) -> Evaluation | BottleneckEvaluation:
    """A model's accuracy, and how true a scene model's reasons or a network's names are.

    The accuracy is on `split`: train, val, test, extra or all. The default is the first of test, val and all
    that has labelled images. `by` is a column: each class is then measured with each of its values.
    Without one, `slices` looks for the groups on which the model fails, and stores them.
    With `split` or `by`, a scene model's controls are not trained.
    `compare` trains the paper's recipe beside an aligned network's own.
    """
    loaded = load_model(space, model)
    if compare and not loaded.alignment:
        raise SynsightError(
            f"Only an aligned network has recipes to compare, and {model!r} is none; drop --compare."
        )
    if folds and (split or by):
        option = "--split" if split else "--by"
        raise SynsightError(f"Cross-validation uses every labelled image; drop {option} or --folds.")
    if loaded.bottleneck and not (split or by):
        from .scenes.evaluate import evaluate_scenes

        return evaluate_scenes(space, model, dataset, folds=folds)
    if folds:
        raise SynsightError(
            f"Only a scene model can be cross-validated, and {model!r} is a network; drop --folds."
        )
    from .survey import own_dataset

    result: dict[str, Any] = {"model": model}
    if measured_on := dataset or own_dataset(space, loaded):
        result |= {"dataset": measured_on, **_measure(space, loaded, measured_on, split, by, slices)}
    elif split or by or not loaded.alignment:
        raise SynsightError(f"{model!r} has no data set of its own in this graph; name one with --dataset.")
    if loaded.alignment:
        from .features.evaluate import evaluate_alignment

        return AlignedEvaluation.of(result | evaluate_alignment(space, loaded, dataset, compare=compare))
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


def _measure(
    space: Workspace, model: Model, dataset: str, split: str | None, by: str | None, slices: bool
) -> dict[str, Any]:
    from ..graph.records.audits import audit_basis
    from .accuracy import evaluate_accuracy, split_name
    from .groups import accuracy_by, read_column
    from .survey import survey

    split, basis = split and split_name(split), audit_basis(space, model, dataset)
    found = survey(space, model, dataset)
    column = read_column(space, dataset, found.images, by) if by else None
    measured = evaluate_accuracy(space, model, found, split)
    if column:
        return measured.figures | accuracy_by(model, found.scores, measured.rows, column)
    if slices:
        from .slices import find_slices

        return measured.figures | {"slices": find_slices(space, model, found, measured.rows, basis)}
    return measured.figures
