import hashlib
import socket
import sys
import threading

import numpy as np
import orjson
import pytest

from synsight.errors import SynsightError
from synsight.graph import stored_edges, writer
from synsight.graph.change import Change, Edges, Nodes
from synsight.graph.schema import FORMAT
from synsight.graph.workspace import Workspace


def change(name, *objects):
    scope = f"dataset/{name}/"
    keys = [f"{scope}object/{each}" for each in objects]
    nodes = [Nodes.one("Dataset", scope, name=name, root="/"), Nodes(("Object",), keys, {"name": objects})]
    return Change(
        scope, ("link",), nodes, [Edges("MEANS", "link", keys, [f"synset/{o}.n.01" for o in objects])]
    )


def test_an_interrupted_write_is_never_seen_and_the_next_clears_it(space, cypher, snapshot, name):
    with space.writing() as transaction:
        writer.stage(space.store, change(name, "bed", "car")).switch(transaction)
    before = snapshot(f"/{name}/")
    with pytest.raises(KeyboardInterrupt), space.writing() as transaction:
        writer.stage(space.store, change(name, "bed", "dog")).switch(transaction)
        raise KeyboardInterrupt
    seen = cypher(
        "MATCH (o:Object) WHERE o.key CONTAINS $name RETURN o.name AS name ORDER BY name", name=name
    )
    assert seen == [{"name": "bed"}, {"name": "car"}]
    assert snapshot(f"/{name}/") != before
    with space.writing():
        pass
    assert snapshot(f"/{name}/") == before


def test_batches_that_share_nodes_write_each_edge_once(space, cypher, name, monkeypatch):
    monkeypatch.setattr(writer, "NODES", 7)
    monkeypatch.setattr(writer, "EDGES", 20)
    scope, pairs = f"dataset/{name}/", np.random.default_rng(0).integers(0, 60, (2, 1500)).tolist()
    keys = [f"{scope}object/{number}" for number in range(60)]
    edges = Edges("NEAR", "link", *([keys[at] for at in ends] for ends in pairs))
    objects = Nodes(("Object",), keys, {"name": list(range(60))})
    with space.writing() as transaction:
        writer.stage(space.store, Change(scope, ("link",), [objects], [edges])).switch(transaction)
    found = cypher("MATCH (a:Object)-[:NEAR]->(b) RETURN a.name AS a, b.name AS b ORDER BY a, b")
    with space.writing() as transaction:
        writer.discard(transaction, scope)
    assert [(row["a"], row["b"]) for row in found] == sorted(set(zip(*pairs, strict=True)))


def test_changes_that_come_in_parts_each_leave_exactly_their_graph(space, cypher, name, monkeypatch):
    monkeypatch.setattr(stored_edges, "_STARTS", 7)
    monkeypatch.setattr(writer, "IDS", 11)
    scope, random = f"dataset/{name}/", np.random.default_rng(0)
    stored = (
        "MATCH (a:Object)-[r]->(b:Object) WHERE a.key STARTS WITH $scope "
        "RETURN type(r) AS type, a.key AS a, b.key AS b, r.weight AS weight, elementId(r) AS id"
    )
    before = {}
    for types in (["NEAR", "ON"], ["NEAR", "ON"], ["ON", "UNDER"], ["ON"]):
        keys = [f"{scope}object/{number}" for number in random.choice(30, 24, replace=False)]
        parts, wanted = [Nodes(("Object",), some, {"name": some}) for some in (keys[:9], keys[9:])], {}
        for type in types:
            pairs = [(keys[at // 24], keys[at % 24]) for at in random.choice(24 * 24, 300, replace=False)]
            weights = random.choice([None, 1.0, 2.0], 300).tolist()
            wanted |= {(type, *pair): weight for pair, weight in zip(pairs, weights, strict=True)}
            for some in (slice(100), slice(100, None)):
                parts.append(Edges(type, "link", *zip(*pairs[some], strict=True), {"weight": weights[some]}))
        with space.writing() as transaction:
            pending = writer.stage_parts(space.store, scope, ["link"], iter(parts))
            pending.switch(transaction)
        rows = cypher(stored, scope=scope)
        now = {(row["type"], row["a"], row["b"]): row for row in rows}
        assert {edge: row["weight"] for edge, row in now.items()} == wanted
        assert (pending.nodes, pending.edges, pending.first) == (len(keys), len(rows), not before)
        assert all(now[edge]["id"] == before[edge]["id"] for edge in now.keys() & before.keys())
        before = now
    with space.writing() as transaction:
        writer.discard(transaction, scope)


def test_a_fault_in_making_a_part_ends_the_write_unseen(space, cypher, name):
    def parts():
        yield from change(name, "bed").nodes
        raise SynsightError("no more")

    with pytest.raises(SynsightError, match="no more"), space.writing():
        writer.stage_parts(space.store, f"dataset/{name}/", [], parts())
    assert not cypher("MATCH (n:Object|Dataset) WHERE n.key CONTAINS $name RETURN n", name=name)
    with space.writing():
        pass


def test_what_was_sent_is_freed_without_a_garbage_collection(space):
    """The driver keeps parameters in a cycle, where they would pile up, batch after batch."""
    ids = list(range(10**9, 10**9 + 5))
    holders = sys.getrefcount(ids[0])
    space.store.rows("writer/node_values", ids=ids, names=[])
    left = sys.getrefcount(ids[0])
    assert (len(ids), left) == (5, holders)


def test_a_digest_is_that_of_the_parts_as_json():
    """Stored run ids rest on it."""
    keys = [f'é"{number}' for number in range(25_000)]
    parts = [
        Nodes(("Image",), keys, {"name": keys, "none": [], "pair": ([1.5, None], True)}),
        Edges("IN", "dataset", keys, keys[::-1]),
    ]
    whole = hashlib.sha256(b"".join(map(orjson.dumps, parts))).hexdigest()
    assert Change("", (), parts[:1], parts[1:]).digest() == whole


def test_two_homes_on_one_server_write_in_turn(space, server, tmp_path):
    address, order = server.running(), []

    def other():
        with Workspace(tmp_path, uri=address.uri, password=address.password) as second, second.writing():
            order.append("second")

    thread = threading.Thread(target=other)
    with space.writing():
        thread.start()
        thread.join(1)
        order.append("first")
    thread.join()
    assert order == ["first", "second"]


def test_a_newer_format_is_refused_untouched(cli, cypher, snapshot, folder, name):
    cypher("MATCH (m:Synsight:Meta) SET m.format = $format", format=FORMAT + 1)
    try:
        assert "newer" in cli("ingest", "images", folder, "--name", name, fails=True)
        assert "newer" in cli("query", "CREATE (:Anything)", "--write", fails=True)
        assert snapshot(f"/{name}/") == {}
    finally:
        cypher("MATCH (m:Synsight:Meta) SET m.format = $format", format=FORMAT)


def test_a_server_that_is_down_or_refuses_the_login_is_named(server, tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        uri = f"bolt://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(SynsightError, match=f"Cannot reach Neo4j at {uri}"):
            Workspace(tmp_path, uri=uri, password="secret").store  # noqa: B018
    with pytest.raises(SynsightError, match="refused the login"):
        Workspace(tmp_path, uri=server.running().uri, password="wrong").store  # noqa: B018


def test_the_variables_select_a_server(cli, server, rooms_dataset, monkeypatch, tmp_path):
    address = server.running()
    monkeypatch.setenv("SYNSIGHT_HOME", str(tmp_path))
    monkeypatch.setenv("NEO4J_URI", address.uri)
    assert "NEO4J_PASSWORD" in cli("db", "status", fails=True)
    monkeypatch.setenv("NEO4J_PASSWORD", address.password)
    status = cli("db", "status", "--json")
    assert rooms_dataset in status["datasets"] and address.password not in str(status)
    assert "only its own server" in cli("db", "backup", tmp_path / "backup", fails=True)
    assert not (tmp_path / "neo4j").exists()
