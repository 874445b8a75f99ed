"""The report's page: one file that loads nothing, and runs no script but its own."""

import base64
import hashlib
import re
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from .chart import HEIGHT, WIDTH
from .pictures import data_uri

_TEMPLATES = Path(__file__).parent / "templates"


def render(**content: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {
        "uri": data_uri,
        "code": _with_code,
        "count": "{:,}".format,
        "percent": lambda share, digits=0: "" if share is None else f"{share:.{digits}%}",
    }
    style, script = ((_TEMPLATES / f"report.{kind}").read_text(encoding="utf-8") for kind in ("css", "js"))
    policy = (
        f"default-src 'none'; img-src data:; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
        "base-uri 'none'; form-action 'none'"
    )
    fixed = {"style": Markup(style), "script": Markup(script), "policy": policy, "size": (WIDTH, HEIGHT)}
    return environment.get_template("report.html").render(**fixed, **content)


def _with_code(message: str) -> Markup:
    """A message as HTML, with the commands that it names set as code."""
    return Markup(re.sub(r"`(synsight [^`]*)`", r"<code>\1</code>", str(escape(message))))


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
