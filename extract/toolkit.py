"""Importing OpenVINO quietly and quickly, and asking what it can use."""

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


def instructions() -> set[str]:
    """Which of "avx512" and "bfloat16" OpenVINO will use. Its own list ignores oneDNN's limit."""
    if os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper() in ("SSE41", "AVX", "AVX2", "AVX2_VNNI"):
        return set()
    listed = import_openvino().Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    return {name for name, sign in (("avx512", "WINOGRAD"), ("bfloat16", "BF16")) if sign in listed}
