import hashlib
import socket
import threading

import numpy as np
import orjson
import pytest

from synsight.errors import SynsightError
from synsight.graph import writer
from synsight.graph.change import Change, Edges, Nodes
from synsight.graph.schema import FORMAT
from synsight.tasks.workspace import Workspace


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


def test_a_digest_made_in_pieces_is_that_of_the_whole_text():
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
