"""Totals over each output's predictions, stored so that named queries need not add them up.

A summary records how many predictions it covers. A query that finds another number on the output, as after an
interrupted `explain`, adds up that output's predictions itself.
"""

from collections.abc import Iterable

from ..graph.schema import model_key, prediction_key
from ..graph.store import Transaction


def refresh(transaction: Transaction, models: Iterable[str]) -> None:
    """Bring the summaries of these models up to date. Only outputs whose predictions changed are read."""
    for model in models:
        transaction.run("summaries/refresh", model=model_key(model), scope=prediction_key(model))


def drop_outdated(transaction: Transaction, images: str) -> None:
    """Take out the predictions that no longer fit the images whose keys start with `images`."""
    refresh(transaction, transaction.run("predictions/outdated", scope=images)[0]["models"])
