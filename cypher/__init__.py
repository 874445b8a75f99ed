"""Every query, as a .cypher file."""

import re
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent


@cache
def load(name: str, **parts: str) -> str:
    """The query in `name`.cypher. A `<part>` stands where Cypher takes no parameter, as for a label."""
    text = (FOLDER / f"{name}.cypher").read_text(encoding="utf-8")
    return re.sub(r"<(\w+)>", lambda match: parts.get(match[1], match[0]), text)
