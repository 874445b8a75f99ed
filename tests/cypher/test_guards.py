"""A query without `write` only reads, no answer outgrows memory, and Ctrl-C does not wait for the server."""

import os
import signal
import threading
import time

import pytest
from neo4j.exceptions import TransientError

from synsight.errors import SynsightError
from synsight.graph import answers, subgraph
from synsight.tasks.query import query

OWN_TRANSACTION = "SHOW TRANSACTIONS YIELD transactionId AS id, connectionId AS connection, metaData AS tags"


@pytest.fixture
def bystander(space):
    """The ids of an open transaction and its connection, which must still work after the test."""
    with space.store.session(write=False) as session, session.begin_transaction({"bystander": 1}) as other:
        other.run("RETURN 1").consume()
        (ids,) = query(space, f"{OWN_TRANSACTION} WHERE tags.bystander = 1 RETURN id, connection")
        yield ids
        assert other.run("RETURN 2").value() == [2]


@pytest.mark.parametrize(
    "text",
    [
        "TERMINATE TRANSACTIONS $id",
        "/* why not */ profile terminate transaction $id",
        "USE system TERMINATE TRANSACTIONS $id",
        "SHOW TRANSACTIONS $id YIELD transactionId AS t TERMINATE TRANSACTIONS t YIELD message RETURN 1",
        "CALL dbms.killConnections([$connection])",
        "USE system CALL `dbms`.killConnection($connection)",
        "MATCH (n:Meta) CALL dbms.killConnection($connection) YIELD message RETURN message AS r",
        "CALL dbms.info() YIELD id "
        "RETURN [x IN [1] | COUNT { CALL dbms.killConnection($connection) YIELD message }]",
        "CALL db.clearQueryCaches()",
    ],
)
def test_a_read_only_query_cannot_control_the_server(space, bystander, text):
    with pytest.raises(SynsightError, match="add --write"):
        query(space, text, bystander)
    with pytest.raises(SynsightError, match="add --write"):
        subgraph.arrays(space.store, text, bystander, "weight", None)


@pytest.mark.parametrize(
    "text",
    [
        "SHOW INDEXES",
        "show databases",
        "CALL dbms.components()",
        "CALL db.labels()",
        "// a comment\nCYPHER runtime=slotted PROFILE RETURN 1",
        "RETURN 'TERMINATE TRANSACTIONS' AS a, 'CALL dbms.killConnections([])' AS profile",
    ],
)
def test_a_query_that_only_reports_is_answered(space, text):
    assert query(space, text)


def test_write_allows_control_of_the_server(space):
    (row,) = query(space, "TERMINATE TRANSACTIONS 'neo4j-transaction-0'", write=True)
    assert row["message"] == "Transaction not found."


def test_an_endless_answer_is_refused_after_few_rows(space, monkeypatch):
    seen, plain = [], answers.plain
    monkeypatch.setattr(answers, "plain", lambda value: seen.append(value) or plain(value))
    with pytest.raises(SynsightError, match="limit of 1,000,000 rows"):
        query(space, "UNWIND range(1, 100000) AS i UNWIND range(1, 100000) AS j RETURN j;")
    assert len(seen) < answers.MOST_ROWS / 10


def test_the_limits_are_exact_for_any_query(space, monkeypatch):
    monkeypatch.setattr(answers, "MOST_ROWS", 50)
    monkeypatch.setattr(answers, "MOST_BYTES", 10**6)
    monkeypatch.setattr(answers, "_COUNT_AT", 10)
    for column in ("i", "i + 1"):
        text = f"UNWIND range(1, $n) AS i RETURN {column}"
        assert len(query(space, text, {"n": 50})) == 50
        for n in (51, 10**9):
            with pytest.raises(SynsightError, match="limit of 50 rows"):
                query(space, text, {"n": n})
    with pytest.raises(SynsightError, match="or 1 MB"):
        query(space, "UNWIND range(1, 9) AS i RETURN range(1, 50000)")
    with pytest.raises(SynsightError, match=r"The query ran\. .*odes created: 60"):
        query(space, "UNWIND range(1, 60) AS i CREATE (n:QueryNote) DELETE n RETURN i", write=True)


@pytest.mark.parametrize("write", [False, True])
def test_only_a_failed_write_is_blamed_on_the_disk(space, write):
    class Unavailable(TransientError):
        code, message = "Neo.TransientError.General.DatabaseUnavailable", "The database is unavailable."

    with pytest.raises(SynsightError, match="is unavailable") as caught, space.store.session(write=write):
        raise Unavailable
    assert ("free space" in str(caught.value)) == write


def test_ctrl_c_ends_a_query_at_once_and_the_connection_is_usable(space, cypher):
    endless = "UNWIND range(1, 1000000) AS i UNWIND range(1, 1000000) AS j RETURN sum(j % i) AS endless"
    threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        query(space, endless)
    assert time.monotonic() - start < 20
    assert query(space, "RETURN 1 AS n") == [{"n": 1}]
    while cypher("SHOW TRANSACTIONS YIELD currentQuery WHERE currentQuery = $query RETURN 1", query=endless):
        assert time.monotonic() - start < 30, "the server still runs it"
        time.sleep(0.2)
