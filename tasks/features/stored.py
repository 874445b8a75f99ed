"""Whether a model is aligned, which needs no import of torch."""

from collections.abc import Mapping
from typing import Any

from ...errors import SynsightError
from ...graph.records.models import Model


def alignment_of(model: Model) -> Mapping[str, Any]:
    if not model.alignment:
        raise SynsightError(
            f"{model.name!r} is not aligned; run `synsight train align --model {model.name}` first."
        )
    return model.alignment
