"""Turn what a user typed for a named query's parameters into the exact values that the query matches."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..console import say, some
from ..errors import SynsightError
from ..graph.linking.words import singulars
from ..graph.schema import concept_key, dataset_key, plain_name

if TYPE_CHECKING:
    from ..graph.store import Row, Store

MODEL_TYPES = {  # each with what to say when no model is of that type
    "model": "",
    "aligned model": "This needs an aligned network; run `synsight train align --model NAME`.",
    "weighted model": "This needs a linear head on at most 4,096 features; try `synsight explain`.",
}


class Lookup:
    """Names are looked for in the query's first model, or else its data set, which are declared first."""

    def __init__(self, store: "Store") -> None:
        self._store = store
        self._model: Row = {}
        self._labels = "dataset/"  # the start of the keys of the labels in question

    def resolve(self, parameters: Sequence["Row"], given: Mapping[str, Any]) -> dict[str, Any]:
        finders = {
            "class": self._output,
            "concept": self._concepts,
            "count": _count,
            "dataset": self._dataset,
            "feature": self._feature,
            "image": self._image,
            "word": lambda text: [row["id"] for row in self._known_senses(text)],
        }
        values = {}
        for parameter in parameters:
            name, kind = parameter["name"], parameter["type"]
            text = str(given[name]) if name in given else None
            if kind in MODEL_TYPES:
                values[name] = self._choose_model(text, kind)
            else:
                values[name] = parameter["default"] if text is None else finders[kind](text)
        return values

    @contextmanager
    def missing_index(self) -> Iterator[None]:
        try:
            yield
        except SynsightError as error:
            if "no such vector schema index" not in str(error):
                raise
            raise SynsightError(
                f"The model {self._model['name']!r} has no vector index: `synsight explain` makes one at its "
                "end, unless the layer has over 4,096 features, which is Neo4j's limit."
            ) from error

    def _choose_model(self, text: str | None, kind: str) -> str:
        models = self._store.rows("library/find/models")
        if not models:
            raise SynsightError("There is no model; run `synsight train scenes` or `synsight ingest model`.")
        if text is not None:
            models = [_by_name(text, models, "There is no model")]
        if not (models := [row for row in models if kind in row["types"]]):
            raise SynsightError(MODEL_TYPES[kind])
        if len(models) > 1:
            raise SynsightError(f"Choose a model with -p model=NAME: {some(row['name'] for row in models)}.")
        self._model = self._model or models[0]
        return models[0]["name"]

    def _dataset(self, text: str) -> str:
        name = _by_name(text, self._store.rows("datasets/all"), "There is no data set")["name"]
        self._labels = dataset_key(name)
        return name

    def _output(self, text: str) -> str:
        scope, plain = f"{self._model['key']}output/", plain_name(text)
        outputs = self._store.columns("library/find/outputs", scope=scope)["outputs"]
        found = (
            [o for o in outputs if text in (o["name"], o["key"])]
            or [o for o in outputs if plain == plain_name(o["name"])]
            or [o for o in outputs if text in (o["wnid"], str(o["index"]))]
            or self._store.rows(
                "library/find/meaning", scope=scope, keys=[concept_key(s["id"]) for s in self._senses(text)]
            )
        )
        if not found:
            raise SynsightError(
                f"The model {self._model['name']!r} has no class {text!r}{_hint(text, outputs)}"
            )
        return _only(text, found, (f"{o['index']} ({o['wnid'] or o['name']})" for o in found))["key"]

    def _feature(self, text: str) -> str:
        scope = f"{self._model['key']}feature/"
        found = self._store.columns("library/find/features", scope=scope, text=text, plain=plain_name(text))[
            "keys"
        ]
        if not found:
            raise SynsightError(
                f"The model {self._model['name']!r} has no feature {text!r}; give its number, "
                "LAYER/NUMBER or its name, as `synsight query features` lists them."
            )
        return _only(text, found, (key.removeprefix(scope) for key in found))

    def _image(self, text: str) -> str:
        """By key, full path, the end of a path, or a file name with or without its suffix."""
        path = Path(os.path.abspath(os.path.expanduser(text))).as_posix()  # noqa: PTH100, PTH111, keeps links
        model, end = self._model["name"], f"/{text.replace(chr(92), '/')}"
        images = self._store.rows("library/find/images", name=end.rpartition("/")[2], model=model)
        found = [i for i in images if text == i["key"] or i["file"] in (path, os.path.realpath(path))] or [
            i for i in images if i["file"].endswith(end) or i["file"].rpartition(".")[0].endswith(end)
        ]
        if not (explained := [i for i in found if i["explained"]]):
            why = f"{model!r} has not explained" if found else "The graph has no image"
            raise SynsightError(f"{why} {text!r}; run `synsight explain` on that photograph with this model.")
        distinct = list({i["sha256"]: i for i in reversed(explained)}.values())[::-1]
        return _only(text, distinct, (i["file"] for i in distinct))["key"]

    def _concepts(self, text: str) -> list[str]:
        """The senses of what goes by this name in the graph, else the most used one, else the first."""
        senses = self._known_senses(text)
        if len(senses) == 1:
            return [senses[0]["id"]]
        uses = self._store.rows(
            "library/find/uses", senses=senses, scope=self._model.get("key", self._labels)
        )
        chosen = [row["id"] for row in uses if row["named"]] or [max(uses, key=lambda row: row["uses"])["id"]]
        if others := [row["id"] for row in uses if row["uses"] and row["id"] not in chosen]:
            say(f"{text!r} is taken as {some(chosen)}; for another sense give its id: {some(others)}.")
        return chosen

    def _senses(self, text: str) -> list["Row"]:
        """WordNet's senses, the most common first; failing that, ConceptNet's term."""
        if found := self._store.rows("library/find/concept", key=concept_key(text), wnid=text):
            return found
        word = plain_name(text)
        if word and self._store.rows("knowledge/source", key="synset/"):
            words = [word, *singulars(word)]
            phrases = " ".join('"{}"'.format(each.replace("\\", " ").replace('"', " ")) for each in words)
            if found := self._store.rows("library/find/senses", phrases=phrases, words=words):
                return found
        term = f"/c/en/{word.replace(' ', '_')}"
        return self._store.rows("library/find/concept", key=concept_key(term), wnid="")

    def _known_senses(self, text: str) -> list["Row"]:
        if not (senses := self._senses(text)):
            raise SynsightError(
                f"There is no concept {text!r}; try another noun, or `synsight ingest wordnet`."
            )
        return senses


def _count(text: str) -> int:
    from ..graph.answers import MOST_ROWS  # not above, as listing the library loads no driver

    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= MOST_ROWS):
        raise SynsightError(f"The limit is {text!r}; give a whole number from 1 to {MOST_ROWS:,}.")
    return int(text)


def _by_name(text: str, rows: Sequence["Row"], fault: str) -> "Row":
    found = [row for row in rows if row["name"] == text] or [
        row for row in rows if plain_name(row["name"]) == plain_name(text)
    ]
    if not found:
        raise SynsightError(f"{fault} {text!r}{_hint(text, rows)}")
    return _only(text, found, (row["name"] for row in found))


def _only(text: str, found: Sequence[Any], choices: Iterable[str]) -> Any:
    if len(found) > 1:
        raise SynsightError(f"{text!r} fits {len(found):,}; give one of {some(choices)}.")
    return found[0]


def _hint(text: str, rows: Sequence["Row"]) -> str:
    names = {plain_name(row["name"]): row["name"] for row in rows}
    if near := get_close_matches(plain_name(text), names, 3):
        return f"; did you mean {' or '.join(repr(names[each]) for each in near)}?"
    return f"; there is: {some(names.values())}." if names else "."
