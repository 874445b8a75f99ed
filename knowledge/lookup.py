"""Turn what a user typed for a named query's parameters into the exact values that the query matches."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Any

from ..core.files import file_digest
from ..core.progress import some, warn
from ..errors import SynsightError
from ..graph.schema import concept_key, dataset_key, phrase_id, plain_name
from .linking.words import singulars

if TYPE_CHECKING:
    from ..graph.store import Row, Store

MODEL_TYPES = {  # each with what to say when no model is of that type
    "model": "",
    "aligned model": "This needs an aligned network; run `synsight train align --model NAME`.",
    "weighted model": "This needs a linear head on at most 4,096 features; try `synsight explain`.",
}


class Lookup:
    """Resolves parameters in the order of a query's header, which has the model and the data set first.

    Classes, features, images and word senses are then looked for in that model, or else in that data set.
    """

    def __init__(self, store: "Store") -> None:
        self._store = store
        self._model: Row = {}  # the first of the query's models
        self._models: list[str] = []
        self._labels = "dataset/"  # the key prefix of the chosen data set, or of all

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

    def check_predictions(self, dataset: str | None, *, labelled: bool) -> None:
        """Refuse an empty answer that would read as an all-clear although there was nothing to look at."""

        def exist(models: list[str], *, judged: bool = False) -> bool:
            found = self._store.rows("library/find/explained", models=models, dataset=dataset, judged=judged)
            return bool(found)

        where = f" of {dataset!r}" if dataset else ""
        for model in self._models:
            explain = f"`synsight explain --model {quote(model)} --dataset {quote(dataset or 'DATASET')}`"
            if not exist([model]):
                raise SynsightError(f"The model {model!r} has explained no image{where}; run {explain}.")
            if labelled and not exist([model], judged=True):
                raise SynsightError(
                    f"No prediction of {model!r} for an image{where} is right or wrong: that needs one label "
                    f"that matches an output, and a model that is not multi-label. Run {explain}."
                )
        if len(self._models) > 1 and not exist(self._models):
            raise SynsightError(
                f"{' and '.join(map(repr, self._models))} have explained no image{where} in common; "
                "run `synsight explain` with each on the same data set."
            )

    def check_annotations(self, dataset: str | None) -> None:
        """Say so if an answer may be empty only because nothing has looked at the images."""
        if names := self._store.columns("library/find/unseen", dataset=dataset)["names"]:
            warn(
                f"Only the labels of {some(map(repr, names))} were searched; "
                f"`synsight annotate {quote(names[0])}` finds what the images show."
            )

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
        self._models.append(models[0]["name"])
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
            raise SynsightError(f"{why} {text!r}; run `synsight explain` on that image with this model.")
        return _one_image(text, explained)

    def _concepts(self, text: str) -> list[str]:
        """The senses that a feature, output or label of this name has; else the most used; else the first."""
        senses = self._known_senses(text)
        if len(senses) == 1:
            return [senses[0]["id"]]
        uses = self._store.rows(
            "library/find/uses", senses=senses, scope=self._model.get("key", self._labels)
        )
        chosen = [row["id"] for row in uses if row["named"]] or [max(uses, key=lambda row: row["uses"])["id"]]
        if others := [row["id"] for row in uses if row["uses"] and row["id"] not in chosen]:
            warn(f"{text!r} is taken as {some(chosen)}; for another sense give its id: {some(others)}.")
        return chosen

    def _senses(self, text: str) -> list["Row"]:
        """WordNet's senses, the most common first; failing that, a user's phrase or ConceptNet's term."""
        if found := self._store.rows("library/find/concept", key=concept_key(text), wnid=text):
            return found
        word = plain_name(text)
        if word and self._store.rows("knowledge/source", key="synset/"):
            words = [word, *singulars(word)]
            phrases = " ".join('"{}"'.format(each.replace("\\", " ").replace('"', " ")) for each in words)
            if found := self._store.rows("library/find/senses", phrases=phrases, words=words):
                return found
        keys = (phrase_id(word), concept_key(f"/c/en/{word.replace(' ', '_')}"))
        return next(
            filter(None, (self._store.rows("library/find/concept", key=k, wnid="") for k in keys)), []
        )

    def _known_senses(self, text: str) -> list["Row"]:
        if not (senses := self._senses(text)):
            raise SynsightError(
                f"There is no concept {text!r}; try another noun, or `synsight ingest wordnet`."
            )
        return senses


def _one_image(text: str, images: Sequence["Row"]) -> str:
    """Copies count as one image. Of several versions of one file, the one that is on disk is meant."""
    files = [os.path.realpath(image["file"]) for image in images]
    on_disk = {file: _sha256(file) for file, n in Counter(files).items() if n > 1 or len(images) == 1}
    current = {file for file, i in zip(files, images, strict=True) if on_disk.get(file) == i["sha256"]}
    distinct: dict[str, tuple[str, Row]] = {}
    for file, image in zip(files, images, strict=True):
        if file not in current or on_disk[file] == image["sha256"]:
            distinct.setdefault(image["sha256"], (file, image))
    found = list(distinct.values())
    choices = (i["key"] if file in on_disk and file not in current else i["file"] for file, i in found)
    file, image = _only(text, found, choices)
    if on_disk.get(file) not in (None, image["sha256"]):
        warn(f"{image['file']} has changed since it was explained; this answer is about its earlier content.")
    return image["key"]


def _sha256(file: str) -> str | None:
    """None if the file is gone or unreadable."""
    with suppress(OSError):
        return file_digest(Path(file))
    return None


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
