"""Remove a data set or a model, with its predictions."""

from ..graph import writer
from ..graph.schema import dataset_key, model_key
from .datasets import dataset_root
from .models import model_names, no_such_model
from .publish import forget_predictions
from .summaries import refresh
from .workspace import Workspace


def remove_dataset(space: Workspace, name: str) -> None:
    """The photographs stay on disk, and the models that were trained on them stay in the graph."""
    with space.writing() as transaction:
        dataset_root(space, name)
        scope = dataset_key(name)
        writer.discard(transaction, scope)
        refresh(transaction, transaction.run("predictions/outdated", scope=f"{scope}image/")[0]["models"])


def remove_model(space: Workspace, name: str) -> None:
    """Its files and embeddings go too."""
    with space.writing() as transaction:
        if name not in model_names(space):
            raise no_such_model(space, name)
        forget_predictions(transaction, name)
        writer.discard(transaction, model_key(name))
