"""Where Synsight keeps things on disk."""

import os
from pathlib import Path

import platformdirs


def default_home() -> Path:
    """The folder of one graph's state: its server, model files and activations."""
    return _folder("SYNSIGHT_HOME", platformdirs.user_data_path("synsight", appauthor=False))


def shared_cache() -> Path:
    """The folder of downloads and compiled networks, which all homes share and anyone may empty."""
    return _folder("SYNSIGHT_CACHE", platformdirs.user_cache_path("synsight", appauthor=False))


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().resolve()
