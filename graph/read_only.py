"""Refuse a user's query unless the server's plan for it only reads.

A read session makes Neo4j refuse changes to data, but it still lets a query end other transactions and
connections.
"""

import re
from collections.abc import Mapping
from typing import Any

from neo4j import ResultSummary

from ..errors import SynsightError
from .store import Store

WRITES = "This query writes, and queries are read-only; add --write (in Python, write=True) to allow it."
CONTROLS = (
    "This query writes to the server or controls it, and queries are read-only; "
    "add --write (in Python, write=True) to allow it."
)

# Neo4j gives these the same mode as dbms.killConnections, although they only report.
_REPORTING = {
    *("dbms.components", "dbms.info", "dbms.listCapabilities", "dbms.listConfig"),
    *("dbms.listConnections", "dbms.queryJmx", "dbms.showCurrentUser"),
}


def check(store: Store, text: str, explained: ResultSummary) -> None:
    """`explained` is the server's answer to EXPLAIN of `text`."""
    if explained.query_type in ("w", "rw"):
        raise SynsightError(WRITES)
    plan = explained.plan or {}
    if _terminates(plan) or not (explained.query_type == "r" or _only_reports(store, text, plan)):
        raise SynsightError(CONTROLS)


def _terminates(plan: Mapping[str, Any]) -> bool:
    """TERMINATE TRANSACTIONS has the query type of a read, so only its operator gives it away."""
    return plan.get("operatorType", "").startswith("Terminate") or any(
        map(_terminates, plan.get("children", ()))
    )


def _only_reports(store: Store, text: str, plan: Mapping[str, Any]) -> bool:
    """Whether a schema or administration query is one such as SHOW DATABASES or CALL dbms.components()."""
    if plan.get("operatorType", "").startswith("AdministrationCommand"):  # its plan says no more than that
        return bool(re.match(r"\s*SHOW\s", text, re.IGNORECASE))
    called = {name for name in store.columns("server/procedures")["names"] if name in str(plan)}
    return bool(called) and called <= _REPORTING
