"""What a stored audit depends on. Every write ends by taking out the audits whose basis it has changed."""

import hashlib
import json
from collections.abc import Callable

from ..core.progress import some, warn
from .schema import dataset_key, model_key
from .store import Row, Transaction


def current_basis(run: Callable[..., list[Row]], model: str, dataset: str) -> str:
    """The model's run id, then a hash of all the rest. Empty if the model or the data set has gone."""
    rows = run("audit/basis", model=model_key(model), dataset=dataset_key(dataset))
    return f"{rows[0]['run']} {hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16]}" if rows else ""


def drop_outdated_audits(transaction: Transaction) -> None:
    outdated = []
    for audit in transaction.run("audit/stored"):
        if (basis := current_basis(transaction.run, audit["model"], audit["dataset"])) != audit["basis"]:
            from .writer import discard  # Most commands need no writer, and it imports numpy.

            discard(transaction, audit["key"])
            outdated += [audit["name"]] if basis else []
    if outdated:
        warn(f"Removed the {some(outdated)}, as the model, the images or what their classes mean changed.")
