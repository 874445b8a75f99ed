"""Remove a data set or a model, with its predictions."""

from collections.abc import Callable

from ..graph import writer
from ..graph.records.datasets import dataset_root
from ..graph.records.models import model_names, no_such_model
from ..graph.records.outdated import drop_outdated
from ..graph.records.publish import forget_predictions
from ..graph.schema import dataset_key, model_key
from ..graph.workspace import Workspace


def remove_dataset(space: Workspace, name: str, confirm: Callable[[str], bool] | None = None) -> None:
    """The images stay on disk, and the models that were trained on them stay in the graph."""
    _tidy(space)
    dataset_root(space, name)
    if confirm and not confirm(f"Remove the data set {name!r}, and what you added to its nodes?"):
        return
    with space.writing() as transaction:
        scope = dataset_key(name)
        writer.discard(transaction, scope)
        drop_outdated(transaction, f"{scope}image/")


def remove_model(space: Workspace, name: str, confirm: Callable[[str], bool] | None = None) -> None:
    """Its files and embeddings go too."""
    _tidy(space)
    if name not in model_names(space):
        raise no_such_model(space, name)
    if confirm and not confirm(f"Remove the model {name!r}, and what you added to its nodes?"):
        return
    with space.writing() as transaction:
        forget_predictions(transaction, name)
        writer.discard(transaction, model_key(name))


def _tidy(space: Workspace) -> None:
    """Finish a removal that was interrupted after its switch, when the name is already gone."""
    if space.store.columns("writer/leftovers")["count"]:
        with space.writing():
            pass
