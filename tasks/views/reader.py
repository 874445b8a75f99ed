"""What a view reads from: its arguments, its model and data set, and the graph."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from ... import cypher
from ...errors import SynsightError
from ...graph.records.models import Model, load_model, model_names, no_such_model
from ...graph.schema import AD_HOC, prediction_key
from ...graph.server import browser
from ...graph.server.local import LocalServer
from ...graph.store import Row
from ...graph.workspace import Workspace
from ...results.views import Source
from .study import Study, stored_study


class Reader:
    def __init__(self, space: Workspace, arguments: Mapping[str, str], study: Study | None = None) -> None:
        self.space, self._study = space, study
        self.arguments = {name: text for name, text in arguments.items() if text}
        self.sources: list[Source] = []
        self.partial = False

    def rows(self, name: str, /, **parameters: Any) -> list[Row]:
        """The rows of cypher/`name`.cypher, which the page lists as one of its sources."""
        self.cite(cypher.load(name), parameters)
        return self.space.store.rows(name, **parameters)

    def cite(self, text: str, parameters: Mapping[str, Any]) -> None:
        link = browser.link(self._browser, text, parameters) if self._browser else None
        self.sources.append(Source(cypher=text.strip(), parameters=dict(parameters), browser=link))

    def waits(self) -> bool:
        """Whether to make a slow part now. If not, the page appears without it and then asks again."""
        self.partial = not (self._study or "whole" in self.arguments)
        return not self.partial

    def study(self, model: Model | None = None) -> Study | None:
        """None while it is a slow part."""
        if self._study:
            return self._study
        model = model or self.model
        return stored_study(self.space, model, self.dataset, self.waits)

    def may_show(self, key: str) -> bool:
        """A report goes to other people, so it has no image but those that it is about."""
        return not self._study or key in self._study.rows

    def like(self, name: str, **parameters: Any) -> None:
        """Cite the named query that gives what a view works out from a study."""
        usual = {"model": self.model_name, "dataset": self.dataset, "limit": 20}
        text = cypher.load(f"library/{name}")
        self.cite(text, {key: value for key, value in usual.items() if f"${key}" in text} | parameters)

    def prefer(self, **arguments: str | None) -> None:
        """Give arguments that the address leaves out. Call it before the model is first used."""
        self.arguments = {name: text for name, text in arguments.items() if text} | self.arguments

    @cached_property
    def models(self) -> list[str]:
        return model_names(self.space)

    @cached_property
    def model_name(self) -> str:
        """The model asked for, else the one that has explained most."""
        if name := self.arguments.get("model"):
            if name not in self.models:
                raise no_such_model(self.space, name)
            return name
        if not self.models:
            raise SynsightError("There is no model; run `synsight demo` or `synsight ingest model`.")
        return max(self.models, key=lambda name: sum(self.used(name).values()))

    @cached_property
    def model(self) -> Model:
        return load_model(self.space, self.model_name)

    @cached_property
    def datasets(self) -> list[str]:
        """Those that the model has been run on: its own first, and then the most explained."""
        return list(self.used(self.model_name))

    @cached_property
    def dataset(self) -> str | None:
        if self._study:
            return self._study.found.dataset
        return self.arguments.get("dataset") or next(iter(self.datasets), None)

    def kinds(self, concepts: Iterable[str | None]) -> dict[str, list[list[str]]]:
        """For a search that follows the hierarchy: each concept's own words, and those of its ancestors."""
        found = self.space.store.columns("views/kinds", concepts=sorted({*filter(None, concepts)}))
        return {concept: [own, above] for concept, own, above in found["rows"]}

    def used(self, model: str) -> dict[str, int]:
        """How many predictions a model has in each data set that it has been run on."""
        rows = self.space.store.rows("views/used", model=model, scope=prediction_key(model), last=AD_HOC)
        return {row["dataset"]: row["predictions"] for row in rows}

    @cached_property
    def _browser(self) -> str | None:
        own = None if self.space.uri else LocalServer(self.space.home).running()
        return own.browser if own else None
