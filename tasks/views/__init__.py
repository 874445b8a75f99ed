"""The content of each page of the explorer and the report. Its HTML is report/templates/views/NAME.html."""

from collections.abc import Callable, Mapping
from typing import Any

from ...errors import SynsightError
from ...graph.workspace import Workspace
from ...results.views import View
from . import accuracy, audit, card, concept, features, home, maps, query
from .reader import Reader
from .study import Study

VIEWS: dict[str, Callable[[Reader], dict[str, Any]]] = {
    "home": home.home,
    "terms": lambda _: {},
    "query": query.answer,
    "image": card.card,
    "what-if": card.what_if,
    "concept": concept.concept,
    "model": audit.overview,
    "audit": audit.audit,
    "slices": audit.slices,
    "accuracy": accuracy.accuracy,
    "confusions": accuracy.confusions,
    "examples": accuracy.examples,
    "compare": accuracy.compare,
    "features": features.features,
    "feature": features.feature,
    "map": maps.maps,
}


def view(space: Workspace, name: str, arguments: Mapping[str, str], study: Study | None = None) -> View:
    """The view `node` stands for whichever shows the node with the argument `key`.

    With `study`, the view is about its images, whether or not their predictions are stored.
    """
    if name == "node":
        name, arguments = query.view_of_key(space, arguments.get("key", ""))
    if name not in VIEWS:
        raise SynsightError(f"There is no view {name!r}; there is: {', '.join(VIEWS)}.")
    reader = Reader(space, arguments, study)
    content = VIEWS[name](reader)
    model = reader.model_name if reader.models else None
    return View(
        name=name,
        arguments=dict(arguments),
        content=content,
        sources=reader.sources,
        partial=reader.partial,
        models=reader.models,
        model=model,
        datasets=list(reader.datasets) if model else [],
        dataset=reader.dataset if model else None,
    )
