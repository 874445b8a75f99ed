"""Addresses that open Neo4j Browser with a query in its editor."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

# Strings, quoted names and comments are matched too, as a dollar sign in them starts no parameter.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|//.*|/\*[\s\S]*?\*/|\$(\w+)""")


def link(address: str, cypher: str, parameters: Mapping[str, Any] | None = None) -> str:
    """Browser's `address` with the query, ready to run.

    An address cannot also set parameters, so their values are written into the query.
    """
    values = parameters or {}
    text = _TOKEN.sub(lambda token: _literal(values[token[1]]) if token[1] in values else token[0], cypher)
    # Browser decodes the address before it splits it, so these two signs go as Cypher's own escapes.
    text = text.strip().replace("&", r"\u0026").replace("#", r"\u0023")
    return f"{address}&cmd=edit&arg={quote(text, safe='')}"


def _literal(value: Any) -> str:
    if isinstance(value, Mapping):
        pairs = (f"`{str(key).replace('`', '``')}`: {_literal(each)}" for key, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    return json.dumps(value, ensure_ascii=False)
