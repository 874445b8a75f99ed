import csv
import shutil
from contextlib import suppress

import pytest
from PIL import Image

from synsight.errors import SynsightError
from synsight.graph.records.datasets import images
from synsight.tasks.ingest import ingest_images


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_a_table_becomes_images_objects_and_classes(cli, cypher, folder, name):
    result = cli("ingest", "images", folder / "labels.csv", "--name", name, "--json")
    assert (result["images"], result["photographs"], result["classes"]) == (12, 12, 3)
    [row] = cypher(
        """MATCH (:Dataset {name: $name})<-[:IN]-(i:Image {name: 'kitchen10.png'})-[:LABELLED]->(c:Class),
        (i)-[:CONTAINS]->(:Object {name: 'stove'})-[m:MEANS]->(s:Synset)
        RETURN i.path AS path, c.name AS class, s.id AS synset, m.method AS method""",
        name=name,
    )
    assert row == {
        "path": "kitchen/kitchen10.png",
        "class": "kitchen",
        "synset": "stove.n.01",
        "method": "exact",
    }


@pytest.mark.parametrize("again", [[], ["--force"]])
def test_ingesting_twice_changes_nothing(cli, snapshot, folder, name, again):
    cli("ingest", "images", folder, "--name", name)
    before = snapshot(f"/{name}/", identities=True)
    assert cli("ingest", "images", folder, "--name", name, *again, "--json")["changed"] is False
    assert snapshot(f"/{name}/", identities=True) == before


def test_a_changed_source_gives_the_graph_of_a_first_ingest(cli, snapshot, folder, name):
    cli("ingest", "images", folder, "--name", name)
    edit(folder / "labels.csv", "stove", "oven")
    edit(folder / "labels.csv", "bedroom10.png,bedroom", "bedroom10.png,street")
    edit(folder / "labels.csv", "street/street11.png", "street/renamed.png")
    (folder / "street/street11.png").rename(folder / "street/renamed.png")
    Image.new("RGB", (30, 30), "red").save(folder / "street/street12.png")
    assert cli("ingest", "images", folder, "--name", name, "--json")["changed"] is True
    updated = snapshot(f"/{name}/")
    cli("remove", "dataset", name, "--yes")
    assert snapshot(f"/{name}/") == {}
    cli("ingest", "images", folder, "--name", name)
    assert snapshot(f"/{name}/") == updated


def test_a_new_ingest_restores_what_was_deleted(cli, cypher, snapshot, folder, name):
    cli("ingest", "images", folder, "--name", name)
    before = snapshot(f"/{name}/")
    cypher("MATCH (:Dataset {name: $name})<-[:IN]-(:Image)-[r:LABELLED]->() DELETE r", name=name)
    cli("ingest", "images", folder, "--name", name)
    assert snapshot(f"/{name}/") == before


def test_what_users_add_survives_even_when_its_image_goes(cli, cypher, folder, name):
    cli("ingest", "images", folder, "--name", name)
    cypher(
        """MATCH (:Dataset {name: $name})<-[:IN]-(i:Image) WHERE i.name IN ['street10.png', 'street11.png']
        SET i.note = 'blurred' CREATE (i)-[:SEEN_BY]->(:Person {test: $name})""",
        name=name,
    )
    noted = """MATCH (i {note: 'blurred'})-[:SEEN_BY]->(:Person {test: $name})
    RETURN i.name AS name, i:Image AS live ORDER BY name"""
    table = (folder / "labels.csv").read_text()
    (folder / "labels.csv").write_text(
        "\n".join(line for line in table.splitlines() if "street11" not in line)
    )
    cli("ingest", "images", folder, "--name", name)
    assert [row["live"] for row in cypher(noted, name=name)] == [True, False]
    (folder / "labels.csv").write_text(table)
    cli("ingest", "images", folder, "--name", name)
    assert [row["live"] for row in cypher(noted, name=name)] == [True, True]
    cypher("MATCH (p:Person {test: $name}) DETACH DELETE p", name=name)


def test_strangers_nodes_are_left_alone(cli, cypher, folder, name):
    theirs = (
        "MATCH (n) WHERE n.theirs RETURN labels(n), properties(n), COUNT { (n)--() } ORDER BY elementId(n)"
    )
    cypher(
        """CREATE (:Dataset {theirs: true, name: $name, key: $key}), (:Model {theirs: true, name: $name}),
        (:Image {theirs: true, name: 'street10.png', key: $key + 'image/street/street10.png'}),
        (:Staged {theirs: true}), (:Synset:Concept {theirs: true, id: 'stove.n.01'})""",
        name=name,
        key=f"dataset/{name}/",
    )
    try:
        before = cypher(theirs)
        assert "no data set" in cli("remove", "dataset", name, "--yes", fails=True)
        assert "no model" in cli("remove", "model", name, "--yes", fails=True)
        cli("ingest", "images", folder, "--name", name)
        assert cypher(theirs) == before
        cli("remove", "dataset", name, "--yes")
        assert cypher(theirs) == before
    finally:
        cypher("MATCH (n) WHERE n.theirs DETACH DELETE n")


def test_a_moved_folder_can_be_pointed_at_again(cli, space, scene_model, folder, name):
    cli("ingest", "images", folder, "--name", name)
    moved = folder.rename(folder.with_name("else where"))
    assert "Ingest their new folder" in cli("explain", "--model", scene_model, "--dataset", name, fails=True)
    cli("ingest", "images", moved, "--name", name)
    assert all(image.file.is_relative_to(moved) and image.file.exists() for image in images(space, name))


def test_bad_files_are_skipped_and_copies_share_a_split(cli, space, folder, name):
    (folder / "labels.csv").unlink()
    (folder / "street/empty.jpg").touch()
    with suppress(OSError):  # some file systems refuse a name that is not UTF-8
        shutil.copy(folder / "street/street11.png", folder / "street/caf\udce9.png")
    (folder / "street/cut.png").write_bytes((folder / "street/street10.png").read_bytes()[:500])
    for number in range(8):
        shutil.copy(folder / "street/street10.png", folder / f"street/copy{number}.png")
    cli("ingest", "images", folder, "--name", name)
    found = {image.file.name: image for image in images(space, name)}
    assert len(found) == 20
    assert len({image.split for image in found.values() if image.sha256 == found["street10.png"].sha256}) == 1


def test_names_stay_text(cli, cypher, folder):
    odd = "it's `odd`/{x}) DETACH DELETE n //"
    edit(folder / "labels.csv", "stove", "=1+1<script>`'")
    cli("ingest", "images", folder, "--name", odd)
    objects = cypher(
        "MATCH (:Dataset {name: $odd})<-[:IN]-()-[:CONTAINS]->(o) RETURN o.name AS name", odd=odd
    )
    assert "=1+1<script>`'" in {row["name"] for row in objects}
    assert "'=1+1<script>" in cli("link", odd, "--all", "--csv")
    cli("remove", "dataset", odd, "--yes")


@pytest.mark.parametrize(
    "command",
    [
        ["ingest", "images", "{}/nothing", "--name", "x"],
        ["ingest", "images", "{}", "--name", "x"],
        ["ingest", "ade20k", "{}", "--name", "x"],
        ["ingest", "coco", "{}/nothing.json", "--images", "{}", "--name", "x"],
        ["ingest", "conceptnet", "{}/nothing.csv"],
        ["ingest", "wordnet", "--from", "{}"],
        ["explain", "{}/nothing.jpg", "--model", "x"],
        ["evaluate", "no-such-model"],
        ["link", "no-such-data"],
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(cli, cypher, tmp_path, command):
    count = "MATCH (n) RETURN count(n)"
    before = cypher(count)
    message = cli(*(word.format(tmp_path) for word in command), fails=True)
    assert message.startswith("Error: ") and message.count("\n") == 1
    assert cypher(count) == before


def test_corrections_survive_a_new_ingest(cli, cypher, folder, name, tmp_path):
    links = """MATCH (o:Object) WHERE o.key STARTS WITH $scope AND o.name IN ['bed', 'stove']
    RETURN [(o)-[m:MEANS]->(s) | [s.id, m.method]] AS links ORDER BY o.name"""
    cli("ingest", "images", folder, "--name", name)
    (tmp_path / "fixes.csv").write_text("object,synset\nBed,bed.n.02\nstove,\n")
    cli("link", name, "--corrections", tmp_path / "fixes.csv")
    edit(folder / "labels.csv", "car", "taxi")
    cli("ingest", "images", folder, "--name", name)
    cli("link", name)
    corrected = [{"links": [["bed.n.02", "correction"]]}, {"links": []}]
    assert cypher(links, scope=f"dataset/{name}/") == corrected

    (tmp_path / "fixes.csv").write_text("object,synset\nstove,stove.n.01\nbed,bed.n.99\n")
    assert "bed.n.01" in cli("link", name, "--corrections", tmp_path / "fixes.csv", fails=True)
    assert cypher(links, scope=f"dataset/{name}/") == corrected


@pytest.mark.parametrize("layout", range(3))
def test_each_layout_of_ade20k_loads(cli, cypher, data, name, layout):
    folder = sorted(path for path in (data / "ade20k/layouts").iterdir() if path.is_dir())[layout]
    result = cli("ingest", "ade20k", folder, "--name", name, "--json")
    [row] = cypher(
        """MATCH (:Dataset {name: $name})<-[:IN]-(i:Image)-[:CONTAINS]->(o:Object)
        RETURN count(DISTINCT o) AS objects,
               count(DISTINCT CASE WHEN EXISTS { (o)-[:MEANS]->() } THEN o END) AS linked""",
        name=name,
    )
    assert result["photographs"] > 0
    assert result["objects"] == row["objects"] >= row["linked"] > 0.9 * row["objects"]


def with_columns(folder, headings, cells, without="no such row"):
    """Rewrite the table with its first three columns, and these."""
    header, *rows = (line.split(",")[:3] for line in (folder / "labels.csv").read_text().splitlines())
    with (folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [header + headings, *(row + cells for row in rows if without not in row[0])]
        )


def test_other_columns_are_properties_that_take_over_nothing_and_go_with_the_table(
    space, cypher, folder, name
):
    def properties(image):
        key = f"dataset/{name}/image/street/{image}.png"
        rows = cypher("MATCH (i:Synsight {key: $key}) RETURN properties(i) AS all", key=key)
        return rows and {key: value for key, value in rows[0]["all"].items() if key not in ours}

    ours, odd = ("key", "name", "path", "sha256", "split", "annotated"), "a`}) \\u0060 DETACH DELETE n //"
    ingest_images(space, folder, name)
    cypher("MATCH (i:Image {key: $key}) SET i.site = 'mine'", key=f"dataset/{name}/image/street/street10.png")
    with_columns(folder, ["age", "site", "confidence", odd], ["41", "arm", "0.5", "x"])
    ingest_images(space, folder, name)
    from_table = {"age": 41, "table_site": "arm", "table_confidence": 0.5, odd: "x"}
    assert (properties("street10"), properties("street11")) == (from_table | {"site": "mine"}, from_table)
    assert ingest_images(space, folder, name, force=True)["changed"] is False

    with_columns(folder, ["age"], ["42"], without="street11")
    ingest_images(space, folder, name)
    assert (properties("street10"), properties("street11")) == ({"age": 42, "site": "mine"}, [])


@pytest.mark.parametrize("own", ["embedding_clip", "embedding_abc123", "label", "index"])
def test_a_property_that_synsight_uses_only_elsewhere_is_the_users(space, cypher, folder, name, own):
    key = f"dataset/{name}/image/street/street11.png"
    ingest_images(space, folder, name)
    cypher(f"MATCH (i:Image {{key: $key}}) SET i.{own} = 1", key=key)
    with_columns(folder, [], [], without="street11")
    for _ in range(2):
        ingest_images(space, folder, name, force=True)
        assert cypher(f"MATCH (i:Retired {{key: $key}}) RETURN i.{own} AS value", key=key) == [{"value": 1}]


def test_the_embedding_of_a_run_does_not_keep_an_image(space, cypher, folder, name):
    keys = {"image": f"dataset/{name}/image/street/street11.png", "run": f"model/{name}/run/fe"}
    ingest_images(space, folder, name)
    cypher(
        """MATCH (i:Image {key: $image}) SET i.embedding_fe = [1.0]
        CREATE (:Synsight:Run {key: $run, embedding: 'embedding_fe'})""",
        **keys,
    )
    with_columns(folder, [], [], without="street11")
    ingest_images(space, folder, name)
    left = cypher("MATCH (n:Synsight) WHERE n.key IN [$image, $run] DETACH DELETE n RETURN 1", **keys)
    assert len(left) == 1


def test_only_other_images_under_an_old_name_ask_before_predictions_go(space, cypher, folder, name, tmp_path):
    def predictions():
        return cypher("MATCH (p:Prediction {model: $name}) RETURN count(p) AS n", name=name)[0]["n"]

    (folder / "labels.csv").unlink()
    ingest_images(space, folder, name)
    cypher(
        """MATCH (:Dataset {name: $name})<-[:IN]-(i:Image)-[:LABELLED]->(c)
        CREATE (:Synsight:Prediction {key: 'prediction/' + $name + '/' + i.key, model: $name,
                                      sha256: i.sha256, label: c.name})-[:ABOUT {source: 'explain'}]->(i)""",
        name=name,
    )
    moved = folder.rename(folder.with_name("moved"))
    Image.new("RGB", (30, 30), "red").save(moved / "street/street12.png")
    ingest_images(space, moved, name)
    for scene in ("bedroom", "kitchen"):
        (moved / scene).rename(moved / f"{scene}s")
    ingest_images(space, moved, name)
    assert predictions() == 3

    (wrong := tmp_path / "wrong").mkdir()
    Image.new("RGB", (30, 30), "blue").save(wrong / "1.png")
    with pytest.raises(SynsightError, match=f"lacks 12 of the 12 images.*3 of '{name}'.*--yes"):
        ingest_images(space, wrong, name)
    with pytest.raises(SynsightError, match="unchanged"):
        ingest_images(space, wrong, name, confirm=lambda question: False)
    assert predictions() == 3
    assert ingest_images(space, wrong, name, confirm=lambda question: "3 of" in question)["images"] == 1
    assert predictions() == 0


def test_given_splits_are_drawn_again_only_on_request(space, cypher, folder, name):
    drawn = "MATCH (d:Dataset {name: $name}) RETURN d.drawn AS drawn"
    with_columns(folder, ["split"], ["test"])
    assert ingest_images(space, folder, name)["splits"] == {"test": 12}
    assert cypher(drawn, name=name) == [{"drawn": []}]
    assert ingest_images(space, folder, name, resplit=True)["splits"] == {"train": 9, "test": 3}
    assert cypher(drawn, name=name) == [{"drawn": ["train", "val", "test"]}]
