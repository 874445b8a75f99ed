import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets."""
    folder = os.environ.get("SYNSIGHT_TEST_DATA")
    if not folder:
        pytest.skip("SYNSIGHT_TEST_DATA does not name a folder of real data")
    return Path(folder).resolve()
