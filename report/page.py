"""Views as HTML: live pages for the explorer, or frozen into the report's one file.

Both have the same templates, style and script. They differ in what an address and a picture are.
"""

import base64
import hashlib
import json
import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup, escape

from ..results.views import Source, View
from .pictures import COLOURS, data_uri
from .tables import counted

THUMBNAIL = 112  # the longest side of the report's pictures on maps and in the list of features
_TEMPLATES = Path(__file__).parent / "templates"
_SCRIPTS = ("parts.js", "search.js", "map.js", "pages.js")

Wanted = Mapping[str, tuple[str, str, int]]  # an image's key, a mark and a size, by the name that pages use


class Live:
    """Every view has an address on the server, which also makes the pictures."""

    frozen = False

    def __init__(self, model: str | None, dataset: str | None) -> None:
        self._model, self._dataset = model, dataset

    def link(self, view: str, /, **arguments: Any) -> str:
        """The address of a view, which keeps to this page's model and data set unless told otherwise."""
        kept = {"model": self._model}
        if arguments.get("model", self._model) == self._model:
            kept["dataset"] = self._dataset
        return _address("/" + view.removeprefix("home"), arguments | kept | arguments)

    def query(self, source: Source) -> str:
        """The address that runs the Cypher of a source, with its parameters."""
        parameters = {f"p.{name}": json.dumps(value) for name, value in source.parameters.items()}
        return self.link("query", q=source.cypher, **parameters)

    def name(self, key: str, size: int = THUMBNAIL, mark: str = "") -> str:
        """What stands for an image in addresses. The page wants its picture at `size`, or not at all if 0."""
        return key

    def picture(self, key: str, size: int, mark: str = "") -> Markup:
        """The attribute that gives an `img` its picture."""
        return Markup('src="{}"').format(_address("/photo", {"key": key, "size": size, "mark": mark}))


class Frozen(Live):
    """Addresses are fragments, and images go by numbers, since a key can hold a folder's name."""

    frozen = True

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, str], str] = {}
        self.wanted: dict[str, tuple[str, str, int]] = {}  # in the order in which pages asked

    def link(self, view: str, /, **arguments: Any) -> str:
        kept = {name: value for name, value in arguments.items() if name not in ("model", "dataset")}
        return _address(f"#{view}", kept)

    def name(self, key: str, size: int = THUMBNAIL, mark: str = "") -> str:
        number = self._numbers.setdefault((key, mark), str(len(self._numbers)))
        if size > self.wanted.get(number, ("", "", 0))[2]:
            self.wanted[number] = key, mark, size
        return number

    def picture(self, key: str, size: int, mark: str = "") -> Markup:
        return Markup('data-picture="{}"').format(self.name(key, size, mark))


def live(view: View, *, error: str | None = None) -> str:
    """One page of the explorer. With `error`, that stands in place of the view's content."""
    site = Live(view.model, view.dataset if len(view.datasets) > 1 else None)
    return _page(site, view, main=_main(site, view, error))


def refusal(message: str) -> str:
    """A page that tells nothing about the graph."""
    nothing = {"model": None, "dataset": None, "models": [], "datasets": [], "sources": []}
    return live(View(name="error", arguments={}, content={}, partial=False, **nothing), error=message)


def frozen(views: Sequence[View], album: Callable[[Wanted], Mapping[str, str]]) -> str:
    """The report, which opens on the first of `views`. `album` makes the data URIs of as many as it can."""
    site, pages = Frozen(), []
    for view in views:
        arguments = dict(view.arguments)
        if view.name == "image":
            arguments["key"] = site.name(arguments["key"])
        pages.append((site.link(view.name, **arguments), _main(site, view, None)))
    pictures = album(site.wanted)
    return _page(
        site,
        views[0],
        main=pages[0][1],
        pages=pages,
        pictures=pictures,
        lacking=len(site.wanted) - len(pictures),
    )


@cache
def policy(site: type[Live] = Live) -> str:
    """The content security policy: a page runs no script but its own, and loads nothing from elsewhere."""
    style, script = (base64.b64encode(hashlib.sha256(each.encode()).digest()).decode() for each in _assets())
    own = f"default-src 'none'; base-uri 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; "
    if site.frozen:
        return own + "img-src data:; form-action 'none'"
    return own + "img-src 'self' data:; connect-src 'self'; form-action 'self'; frame-ancestors 'none'"


def _main(site: Live, view: View, error: str | None) -> Markup:
    template = _environment().get_template(f"views/{'error' if error else view.name}.html")
    return Markup(template.render(view.content, site=site, view=view, message=error))


def _page(site: Live, view: View, **parts: Any) -> str:
    style, script = map(Markup, _assets())
    frame = _environment().get_template("frame.html")
    return frame.render(parts, site=site, view=view, style=style, script=script, policy=policy(type(site)))


@cache
def _assets() -> tuple[str, str]:
    def read(names: Iterable[str]) -> str:
        return "\n".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in names)

    return read(["site.css"]), '"use strict";\n' + read(_SCRIPTS)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.globals["colours"] = COLOURS  # pyright: ignore[reportArgumentType]
    environment.filters |= {
        "uri": data_uri,
        "code": _with_code,
        "count": "{:,}".format,
        "counted": counted,
        "signed": "{:+z.2f}".format,
        "percent": lambda share, digits=0: "" if share is None else f"{share:.{digits}%}",
        "points": lambda share: "" if share is None else f"{100 * share:+z.0f}",
        "pictured": lambda keys, site: [[site.name(key), key.rpartition("/")[2]] for key in keys],
        "shell": shlex.quote,
    }
    return environment


def _address(path: str, arguments: Mapping[str, Any]) -> str:
    given = {name: value for name, value in arguments.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, safe='/')}" if given else path


def _with_code(message: str) -> Markup:
    """A message as HTML, with the commands that it names set as code."""
    return Markup(re.sub(r"`(synsight [^`]*)`", r"<code>\1</code>", str(escape(message))))
