"""What audits have stored: a model's shortcuts and its failing slices."""

from typing import Any

from ...results.views import Tile
from .reader import Reader

MOST_FINDINGS = 3000
PICTURED = 15  # findings, and as many slices, that are shown with their images


def overview(reader: Reader) -> dict[str, Any]:
    """The first screen about a model."""
    model = reader.model
    content = {"model": model, "study": reader.study(), **findings(reader, model.name), **slices(reader)}
    return content | {"repairs": reader.rows("views/repairs", model=model.name)}


def audit(reader: Reader) -> dict[str, Any]:
    content = findings(reader, reader.model_name)
    listed = content["audit"]["found"] if content["audit"] else []
    return content | {"kinds": reader.kinds(each for row in listed for each in row["concepts"])}


def findings(reader: Reader, model: str) -> dict[str, Any]:
    """`audit` is None if there has been none. Classes that were not audited are listed apart, with why."""
    if not (stored := _stored(reader, model, "findings")):
        return {"audit": None}
    rows = stored["found"]
    found = [row for row in rows if "prevalence" in row]
    untold = [f"{row['class']} ({row['fact']})" for row in rows if "prevalence" not in row]
    stored |= {"found": found, "untold": untold}
    for name, verdict in (("shortcuts", "shortcut"), ("doubts", "cannot tell")):
        stored[name] = [row for row in found if row["verdict"] == verdict]
    return {"audit": stored}


def slices(reader: Reader) -> dict[str, Any]:
    return {"slices": _stored(reader, reader.model_name, "slices")}


def _stored(reader: Reader, model: str, kind: str) -> dict[str, Any] | None:
    limits = {"limit": MOST_FINDINGS, "pictured": PICTURED}
    rows = reader.rows("views/audit", model=model, dataset=reader.dataset, kind=kind, **limits)
    for row in rows[0]["found"] if rows else ():
        row["tiles"] = [
            Tile(
                key=each["key"],
                name=each["name"],
                model=model,
                wrong=each["correct"] is False,
                mark=_mark(each, row["concepts"]),
            )
            for each in row["examples"]
        ]
    return rows[0] if rows else None


def _mark(example: dict[str, Any], concepts: list[str]) -> str:
    if example["area"] == 1:  # a look of the whole image, such as a colour cast
        return ""
    return example["mask"] or "|".join(concepts)
