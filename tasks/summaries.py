"""Totals over each output's predictions, stored so that named queries need not add them up.

A summary records how many predictions it covers. A query that finds another number on the output, as after an
interrupted `explain`, adds up that output's predictions itself.
"""

from collections.abc import Iterable

from ..console import some, warn
from ..graph.schema import model_key, prediction_key
from ..graph.store import Transaction


def refresh(transaction: Transaction, models: Iterable[str]) -> None:
    """Bring the summaries of these models up to date. Only outputs whose predictions changed are read."""
    for model in models:
        transaction.run("summaries/refresh", model=model_key(model), scope=prediction_key(model))


def drop_outdated(transaction: Transaction, images: str) -> None:
    """Take out what was stored about the images under the key `images` that have gone or changed."""
    (gone,) = transaction.run("predictions/outdated", scope=images)
    refresh(transaction, gone["models"])
    if gone["count"]:
        warn(
            f"Removed the predictions of {some(sorted(gone['models']))} for images that have gone, or have "
            f"another file or class ({gone['count']:,})."
        )
    for model in sorted(transaction.run("predictions/outdated_top_images", scope=images)[0]["models"]):
        warn(
            f"Some top images of the features of {model!r} have gone or changed, and were unlinked; "
            f"`synsight train align --model {model}` finds them again."
        )
