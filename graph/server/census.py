"""A server's address, and a first look at its graph: the format, and whether it holds anything."""

from dataclasses import dataclass, field
from typing import Any, cast

from ... import cypher

USERNAME = "neo4j"
DATABASE = "neo4j"


@dataclass(frozen=True)
class Address:
    uri: str
    username: str
    password: str = field(repr=False)
    browser: str


@dataclass(frozen=True)
class Census:
    format: int | None  # None in a graph that Synsight has not written to
    occupied: bool


def census(address: Address) -> Census:
    from neo4j import GraphDatabase

    auth = (address.username, address.password)
    with (
        GraphDatabase.driver(address.uri, auth=auth, notifications_min_severity="OFF") as driver,
        driver.session(database=DATABASE) as session,
    ):
        return Census(**session.run(cast(Any, cypher.load("server/census"))).data()[0])
