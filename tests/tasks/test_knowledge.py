import pytest


def test_wordnet_is_whole(cli, cypher):
    result = cli("ingest", "wordnet", "--json")
    assert result == {
        "synsets": 82_115,
        "is_a": 75_850 + 8_577,
        "has_part": 9_097,
        "changed": False,
        "warnings": [],
    }
    [row] = cypher(
        """MATCH (s:Synset:Concept {id: 'person.n.01'})
        RETURN s.wnid AS wnid, s.name AS name,
               COLLECT { MATCH (s)-[:IS_A]->(p) RETURN p.id ORDER BY p.id } AS parents"""
    )
    assert row == {"wnid": "n00007846", "name": "person", "parents": ["causal_agent.n.01", "organism.n.01"]}


@pytest.fixture
def dump(tmp_path, cypher):
    def write(*rows):
        lines = (
            f'/a/[]\t/r/{kind}\t/c/{start}\t/c/{end}\t{{"weight": {w}}}\n' for kind, start, end, w in rows
        )
        (tmp_path / "dump.csv").write_text("".join(lines))
        return tmp_path / "dump.csv"

    yield write
    cypher("MATCH (n:Synsight) WHERE n.key STARTS WITH 'term/' DETACH DELETE n")


def test_conceptnet_terms_link_to_synsets_and_a_new_dump_replaces_the_old(cli, cypher, dump):
    edges = (
        """MATCH (a:Term)-[r]->(b:Term) RETURN [a.name, type(r), b.name, r.weight] AS edge ORDER BY edge"""
    )
    rows = [
        ("IsA", "en/bat/n/wn/artifact", "en/club", 2.0),
        ("AtLocation", "en/wine_glass", "en/kitchen", 0.5),
        ("IsA", "fr/chat", "fr/animal", 1.0),
    ]
    assert cli("ingest", "conceptnet", dump(*rows), "--json")["terms"] == 4
    assert [row["edge"] for row in cypher(edges)] == [
        ["bat", "IS_A", "club", 2.0],
        ["wine glass", "AT_LOCATION", "kitchen", 0.5],
    ]
    [bat] = cypher("MATCH (:Term {id: '/c/en/bat'})-[:MEANS]->(s:Synset) RETURN s.category AS category")
    assert bat["category"] == "noun.artifact"

    cli("ingest", "conceptnet", dump(("IsA", "en/bat", "en/club", 3.0), rows[1]), "--min-weight", 1)
    assert [row["edge"] for row in cypher(edges)] == [["bat", "IS_A", "club", 3.0]]
    assert cypher("MATCH (t:Term) RETURN count(t) AS terms") == [{"terms": 2}]
