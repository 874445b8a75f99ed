import json
import shutil

import pytest


@pytest.fixture
def folder(rooms, tmp_path):
    """Twelve of the drawings and their table, for a test to change."""
    lines = (rooms / "labels.csv").read_text().splitlines()
    kept = [line for line in lines[1:] if line.split(",")[0][-6:-4] in ("10", "11", "12", "13")]
    for line in kept:
        file = tmp_path / "photos" / line.split(",")[0]
        file.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(rooms / line.split(",")[0], file)
    (tmp_path / "photos" / "labels.csv").write_text("\n".join([lines[0], *kept]) + "\n")
    return tmp_path / "photos"


@pytest.fixture
def name(request, cypher):
    """A data set name of the test's own. Its nodes go afterwards."""
    own = request.node.originalname.replace("_", "-")
    yield own
    cypher("MATCH (n:Synsight) WHERE n.key CONTAINS $part DETACH DELETE n", part=f"/{own}/")


@pytest.fixture(scope="session")
def snapshot(cypher):
    """Every node whose key holds some text, with its edges, in a form that can be compared."""

    def take(part, identities=False):
        rows = cypher(
            """MATCH (n:Synsight) WHERE n.key CONTAINS $part
            RETURN labels(n) AS labels, properties(n) AS node, CASE WHEN $ids THEN elementId(n) END AS id,
                   [(n)-[r]->(m) | [type(r), m.key, properties(r), CASE WHEN $ids THEN elementId(r) END]]
                   AS edges""",
            part=part,
            ids=identities,
        )
        return {
            row["node"]["key"]: (
                sorted(row["labels"]),
                row["node"],
                row["id"],
                sorted(json.dumps(edge, sort_keys=True) for edge in row["edges"]),
            )
            for row in rows
        }

    return take
