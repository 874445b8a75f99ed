import csv
import io
import re
from collections import Counter
from pathlib import Path

import pytest

from synsight.tasks.audit import audit
from synsight.tasks.explain import explain
from synsight.tasks.ingest import ingest_images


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


def test_what_belongs_to_a_class_is_listed_with_little_suspicion(space, scene_model, capsys):
    findings = audit(space, scene_model)
    assert re.search("Looked for the concepts .*bed.*\nNot looked for", capsys.readouterr().err)
    bed = findings[pairs(findings).index(("bedroom", "bed"))]
    assert bed["relation"] == "part" and bed["share"] > 0.2 and bed["suspicion"] < 0.1
    assert [row["suspicion"] for row in findings] == sorted(
        (row["suspicion"] for row in findings), reverse=True
    )


def test_a_network_is_audited_on_a_data_set_or_on_what_it_has_explained(
    space, network_model, rooms, rooms_dataset, capsys
):
    findings = audit(space, network_model, rooms_dataset)
    assert "cannot rule out a shortcut" in capsys.readouterr().err
    assert "shared" in {row["relation"] for row in findings}
    answers = Counter(each["prediction"] for each in explain(space, [rooms], network_model))
    assert findings and all(row["predictions"] == answers[row["class"]] for row in findings)
    assert answers.most_common(1)[0][0] in dict(pairs(audit(space, network_model)))


def test_every_wrong_answer_is_marked_even_if_it_does_not_rest_on_the_concept(
    space, scene_model, rooms, tmp_path
):
    """All the kitchens but two are labelled as streets."""
    with (rooms / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    right = {str(rooms / f"kitchen/kitchen{at}.png") for at in (0, 1)}
    lines = [
        f"{rooms / row['image']},{'kitchen' if str(rooms / row['image']) in right else 'street'}"
        for row in rows
    ]
    (table := tmp_path / "labels.csv").write_text("\n".join(["image,class", *lines]))
    ingest_images(space, table, "audit-mislabelled")
    found = [row for row in audit(space, scene_model, "audit-mislabelled") if row["class"] == "kitchen"]
    assert any(len(row["error_images"]) > row["errors"] for row in found)
    for row in found:
        assert set(row["images"]) <= right and right.isdisjoint(row["error_images"])


def test_the_command_prints_a_table_json_and_csv(cli, scene_model):
    rows = cli("audit", scene_model, "--json")
    assert pairs(csv.DictReader(io.StringIO(cli("audit", scene_model, "--csv")))) == pairs(rows)
    assert len(cli("audit", scene_model, "--limit", 2).splitlines()) == 4
    assert "no data set 'nowhere'" in cli("audit", scene_model, "--dataset", "nowhere", fails=True)
    assert "no model 'nobody'" in cli("audit", "nobody", fails=True)
