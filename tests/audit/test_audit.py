import csv
import io
from pathlib import Path

import pytest

from synsight.tasks.audit import audit


@pytest.fixture(scope="module")
def planted(retrain):
    """A model of the drawings in which every kitchen has a tree, and nothing else has one."""
    return retrain(
        "audit-planted",
        lambda rows: [r for r in rows if ("tree" in r["objects"]) == (r["scene"] == "kitchen")],
    )


def pairs(findings):
    return [(row["class"], row["concept"]) for row in findings]


def test_a_planted_shortcut_ranks_high_and_not_for_the_clean_model(space, cypher, planted, scene_model):
    findings = audit(space, planted)
    assert ("kitchen", "tree") in pairs(findings)[:3]
    first = next(row for row in findings if row["class"] == "kitchen")
    assert (first["concept"], first["relation"]) == ("tree", "context")
    assert {Path(path).parent.name for path in first["images"]} == {"kitchen"}
    assert ("kitchen", "tree") not in pairs(audit(space, scene_model))[:3]
    assert not cypher("MATCH (p:Prediction {model: $model}) RETURN p.key", model=planted)


def test_what_belongs_to_a_class_is_listed_and_cleared(space, scene_model):
    findings = audit(space, scene_model)
    bed = findings[pairs(findings).index(("bedroom", "bed"))]
    assert bed["relation"] == "part" and bed["share"] > 0.2 and bed["suspicion"] < 0.1
    assert [row["suspicion"] for row in findings] == sorted(
        (row["suspicion"] for row in findings), reverse=True
    )


def test_a_network_is_audited_on_a_data_set_or_on_what_it_has_explained(space, network_model, rooms_dataset):
    findings = audit(space, network_model, rooms_dataset)
    assert "shared" in {row["relation"] for row in findings}
    assert all(
        0 < row["share"] <= 1 and row["errors"] <= row["resting"] <= row["predictions"] for row in findings
    )
    assert audit(space, network_model)


def test_the_command_prints_a_table_json_and_csv(cli, scene_model):
    rows = cli("audit", scene_model, "--json")
    assert pairs(csv.DictReader(io.StringIO(cli("audit", scene_model, "--csv")))) == pairs(rows)
    assert len(cli("audit", scene_model, "--limit", 2).splitlines()) == 4
    assert "no data set 'nowhere'" in cli("audit", scene_model, "--dataset", "nowhere", fails=True)
    assert "no model 'nobody'" in cli("audit", "nobody", fails=True)
