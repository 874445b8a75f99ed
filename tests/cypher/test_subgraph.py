import numpy as np
import pytest

from synsight.errors import SynsightError

WIRING = "MATCH (:Model {name: $model})<-[:OF]-(:Feature)-[r:SUPPORTS|DETECTS]->() RETURN r"
HOMES = {"model": "homes"}


def test_pyg_data_holds_the_edges_that_cypher_lists(notebook, cypher):
    data = notebook.subgraph(WIRING, HOMES)
    assert data.validate()
    columns = zip(*data.edge_index.tolist(), data.edge_type.tolist(), data.edge_weight.tolist(), strict=True)
    found = sorted([data.key[a], data.name[b], data.types[kind], weight] for a, b, kind, weight in columns)
    listed = WIRING.replace(
        "RETURN r", "RETURN [startNode(r).key, endNode(r).name, type(r), coalesce(r.weight, 1)] AS x"
    )
    assert found == sorted(row["x"] for row in cypher(listed, **HOMES))
    assert (data.num_nodes, data.num_edges) == (16, 16)


def test_an_embedding_becomes_x(notebook, homes, make):
    data = notebook.subgraph(WIRING, HOMES, weight="auc", embedding=homes.embedding)
    assert np.array_equal(data.x[[data.key.index(key) for key in homes.output_keys]], make.weights)
    assert not data.x[data.key.index("synset/bed.n.01")].any()
    assert data.edge_weight.min().item() == pytest.approx(0.5)


def test_an_edge_on_several_paths_comes_once(notebook):
    data = notebook.subgraph("MATCH (:Synset {id: 'bed.n.01'})-[r:IS_A*1..3]->() RETURN r;")
    assert sorted(data.name) == ["bed", "bedroom furniture", "furnishing", "furniture"]
    assert data.num_edges == 3


def test_py2neo_gets_a_copy_without_embeddings(notebook, homes):
    found = notebook.py2neo_subgraph(WIRING, HOMES)
    assert (len(found.nodes), len(found.relationships), set(found.types())) == (
        16,
        16,
        {"SUPPORTS", "DETECTS"},
    )
    edge = next(each for each in found.relationships if each.end_node["name"] == "007")
    assert (edge.start_node["index"], edge["weight"], set(edge.end_node.labels)) == (
        5,
        3,
        {"Output", "Synsight"},
    )
    assert homes.embedding not in edge.end_node
    assert edge.graph is None


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("MATCH ()-[r:NO_SUCH_TYPE]->() RETURN r", {}, "empty"),
        ("RETURN 1 AS n", {}, "as `r`"),
        ("MATCH ()-[r->() RETURN r", {}, r"line 1, column 12"),
        ("CREATE ()-[r:QUERY_NOTE]->() RETURN r", {}, "read-only"),
        (WIRING, {"weight": "source"}, "must name a number"),
        (WIRING, {"embedding": "nothing"}, "list of numbers"),
    ],
)
def test_a_bad_subgraph_is_refused(notebook, text, options, message):
    with pytest.raises(SynsightError, match=message):
        notebook.subgraph(text, HOMES, **options)
