"""Backups that are refused, and replacements that are cut short. None of this needs a server."""

import json
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

from synsight.errors import SynsightError
from synsight.graph.schema import FORMAT
from synsight.graph.server import archive, folders
from synsight.graph.server.backup import backup, restore

MANIFEST = {"layout": archive.LAYOUT, "format": FORMAT}


def zipped(file, manifest=MANIFEST, names=("models/a/head", archive.DUMP)):
    with zipfile.ZipFile(file, "w") as out:
        out.writestr(archive.MANIFEST, json.dumps(manifest))
        for name in names:
            out.writestr(name, b"content")
    return file


def refusal(tmp_path, file):
    with pytest.raises(SynsightError) as raised:
        restore(tmp_path / "home", file)
    assert not (tmp_path / "home").exists()
    return str(raised.value)


@pytest.mark.parametrize("field", MANIFEST)
def test_a_newer_backup_is_refused(tmp_path, field):
    file = zipped(tmp_path / "b", MANIFEST | {field: MANIFEST[field] + 1})
    assert "newer format" in refusal(tmp_path, file)


@pytest.mark.parametrize("name", ["../out", "/out", "models/../../out", "neo4j/password"])
def test_a_member_outside_the_models_is_refused(tmp_path, name):
    assert "not a Synsight backup" in refusal(tmp_path, zipped(tmp_path / "b", names=[archive.DUMP, name]))


@pytest.mark.parametrize("manifest", [[], {}, {"layout": "1", "format": 1}, None])
def test_a_wrong_manifest_is_refused(tmp_path, manifest):
    assert "not a Synsight backup" in refusal(tmp_path, zipped(tmp_path / "b", manifest))


def test_other_files_are_refused(tmp_path):
    file = tmp_path / "b"
    assert "Cannot read" in refusal(tmp_path, file)
    assert "Cannot read" in refusal(tmp_path, tmp_path)
    assert "damaged" in refusal(tmp_path, zipped(file, names=[]))
    file.write_bytes(zipped(file).read_bytes()[:-30])
    assert "damaged" in refusal(tmp_path, file)


@pytest.mark.parametrize(("limit", "value"), [("MOST_BYTES", 10), ("MOST_FILES", 1)])
def test_a_backup_past_a_limit_is_refused(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(archive, limit, value)
    assert "past the limit" in refusal(tmp_path, zipped(tmp_path / "b"))


def test_a_changed_byte_is_noticed(tmp_path):
    file = zipped(tmp_path / "b")
    file.write_bytes(file.read_bytes().replace(b"content", b"contest"))
    with pytest.raises(SynsightError, match="damaged"):
        restore(tmp_path / "home", file)
    assert not (tmp_path / "home" / "models").exists()


def test_no_changed_byte_gives_a_traceback_or_other_contents(tmp_path):
    file = zipped(tmp_path / "b")
    whole = file.read_bytes()
    for place in range(len(whole)):
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 0x0C]) + whole[place + 1 :])
        (out := tmp_path / str(place)).mkdir()
        with suppress(SynsightError):
            archive.unpack(file, out)
            assert (out / archive.DUMP).read_bytes() == (out / "models/a/head").read_bytes() == b"content"


def test_backup_needs_a_graph_and_a_file_that_it_may_write(tmp_path):
    home, notes = tmp_path / "home", tmp_path / "notes.txt"
    notes.write_text("mine")
    with pytest.raises(SynsightError, match="no graph"):
        backup(home, tmp_path / "b")
    with pytest.raises(SynsightError, match="exists and is not"):
        backup(home, notes)
    with pytest.raises(SynsightError, match="a restore replaces"):
        backup(home, home / "models" / "b")
    assert list(tmp_path.iterdir()) == [notes]
    assert notes.read_text() == "mine"


@pytest.mark.parametrize("renames", range(7))
def test_a_replacement_cut_short_ends_all_old_or_all_new(tmp_path, monkeypatch, renames):
    root, staged = tmp_path / "neo4j", tmp_path / "neo4j" / "staged"
    parts = (folders.STORE, folders.TRANSACTIONS, folders.MODELS)
    targets = [root / parts[0], root / parts[1], tmp_path / parts[2]]
    for name, places in (("old", targets), ("new", [staged / part for part in parts])):
        for place in places:
            place.mkdir(parents=True)
            (place / name).touch()
    rename, allowed = Path.rename, [True] * renames

    def failing(source, target):
        if not allowed:
            raise KeyboardInterrupt
        allowed.pop()
        return rename(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", failing)
        folders.replace_with(root, staged)
    folders.finish_replacing(root)
    assert [file.name for target in targets for file in target.iterdir()] == ["new" if renames else "old"] * 3
