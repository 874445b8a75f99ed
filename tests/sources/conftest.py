import pytest


@pytest.fixture
def write(tmp_path):
    """Make a file under the test's folder from text or bytes, and return its path."""

    def write(name, content=b""):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    return write
