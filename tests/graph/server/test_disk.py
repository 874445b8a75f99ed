import errno

import pytest

from synsight.core.locks import holding
from synsight.errors import SynsightError


def test_a_failed_read_names_its_file_and_not_free_space(tmp_path):
    with (
        pytest.raises(SynsightError, match=r"weights\.pt: No such file") as caught,
        holding(tmp_path / "lock", ""),
    ):
        (tmp_path / "weights.pt").read_bytes()
    assert "space" not in str(caught.value)


def test_a_full_disk_is_named(tmp_path):
    with pytest.raises(SynsightError, match=r"Cannot write in .* free space"), holding(tmp_path / "lock", ""):
        raise OSError(errno.ENOSPC, "No space left on device")
