"""Remove a data set or a model, with its predictions."""

from collections.abc import Callable

from ..graph import writer
from ..graph.schema import dataset_key, model_key
from .datasets import dataset_root
from .models import model_names, no_such_model
from .outdated import drop_outdated
from .publish import forget_predictions
from .workspace import Workspace


def remove_dataset(space: Workspace, name: str, confirm: Callable[[], bool] = lambda: True) -> None:
    """The photographs stay on disk, and the models that were trained on them stay in the graph."""
    _tidy(space)
    dataset_root(space, name)
    if not confirm():
        return
    with space.writing() as transaction:
        scope = dataset_key(name)
        writer.discard(transaction, scope)
        drop_outdated(transaction, f"{scope}image/")


def remove_model(space: Workspace, name: str, confirm: Callable[[], bool] = lambda: True) -> None:
    """Its files and embeddings go too."""
    _tidy(space)
    if name not in model_names(space):
        raise no_such_model(space, name)
    if not confirm():
        return
    with space.writing() as transaction:
        forget_predictions(transaction, name)
        writer.discard(transaction, model_key(name))


def _tidy(space: Workspace) -> None:
    """Finish a removal that was interrupted after its switch, when the name is already gone."""
    if space.store.columns("writer/leftovers")["count"]:
        with space.writing():
            pass
