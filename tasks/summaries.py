"""Totals over all of a model's predictions, stored so that named queries need not add them up."""

from collections.abc import Iterable

from ..graph.store import Transaction


def refresh(transaction: Transaction, models: Iterable[str]) -> None:
    """Bring the summaries of these models up to date with their predictions."""
