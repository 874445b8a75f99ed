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
