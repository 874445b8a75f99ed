"""Importing OpenVINO quietly and quickly."""

import importlib
import os
import sys
from typing import Any


def import_openvino() -> Any:
    """OpenVINO without usage reports, and without its converter, which takes most of the time to import."""
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
    if "openvino" not in sys.modules:
        converter = "openvino.tools.ovc"
        sys.modules[converter] = None  # pyright: ignore
        try:
            openvino: Any = importlib.import_module("openvino")
        finally:
            del sys.modules[converter]
        openvino.convert_model = lambda *a, **k: importlib.import_module(converter).convert_model(*a, **k)
    return importlib.import_module("openvino")
