"""Telling a model file's format by content, and refusing for its real cause one that cannot load."""

import zipfile
from pathlib import Path
from typing import Literal

from ...errors import SynsightError

Format = Literal["safetensors", "torch", "onnx"]

SUFFIXES = (
    *(".safetensors", ".pt", ".pth", ".bin", ".ckpt", ".tar", ".pkl", ".pt2", ".onnx"),
    *(".h5", ".hdf5", ".keras", ".tflite", ".pb", ".npz"),
)
TO_ONNX = "export the model to ONNX, and give that file"
SAVE_WEIGHTS = "save `model.state_dict()` with torch.save or safetensors"
DOWNLOAD_AGAIN = "copy or download it again"
TORCH_MAGIC = b"\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19"  # starts the format that torch wrote before 1.6

BY_START = {
    b"version https://git-lfs": "is a Git LFS pointer, not the weights; run `git lfs pull`",
    b"\x89HDF": f"is an HDF5 file, as Keras saves; {TO_ONNX}",
    b"\x1f\x8b": "is compressed with gzip; unpack it first",
    b"<!doctype html": "is a web page, not the weights; download the file itself",
    b"<html": "is a web page, not the weights; download the file itself",
    b"<?xml": "is XML, such as an OpenVINO graph; give the checkpoint or ONNX file that it was made from",
}
BY_MEMBER = {
    "constants.pkl": "is a TorchScript file, which holds code, and Synsight runs no code from a file;"
    " if you trust it, pass `torch.jit.load(path)` from Python",
    "model.weights.h5": f"is a Keras model; {TO_ONNX}",
    "archive_format": f"is a torch.export program; {SAVE_WEIGHTS}, or {TO_ONNX}",
}
BY_SUFFIX = {
    ".tflite": f"is a TensorFlow Lite model; {TO_ONNX}",
    ".pb": f"is a TensorFlow graph; {TO_ONNX}",
    ".npz": f"holds NumPy arrays, not torch weights; {SAVE_WEIGHTS}",
}


def format_of(path: Path) -> Format:
    try:
        with path.open("rb") as file:
            start = file.read(64)
    except OSError as error:
        raise SynsightError(f"Cannot read {path}: {error.strerror or error}. Check the file.") from error
    if not start:
        raise SynsightError(f"{path} is empty; {DOWNLOAD_AGAIN}.")
    if start[8:9] == b"{" and start[5:8] == bytes(3):
        return "safetensors"
    for prefix, cause in BY_START.items():
        if start.lstrip().lower().startswith(prefix.lower()):
            raise SynsightError(f"{path} {cause}.")
    if cause := BY_SUFFIX.get(path.suffix.lower()):
        raise SynsightError(f"{path} {cause}.")
    if start.startswith(b"PK"):
        return _archive(path)
    if TORCH_MAGIC in start:
        return "torch"
    if start.startswith(b"\x80"):
        raise SynsightError(
            f"{path} was written by pickle, not torch.save, and Synsight runs no code from a file;"
            f" {SAVE_WEIGHTS}."
        )
    if start.startswith(b"\x08"):  # An ONNX file starts with the field that holds its version.
        return "onnx"
    raise SynsightError(
        f"{path} is not a torch checkpoint, safetensors or ONNX; give a file of one of those."
    )


def _archive(path: Path) -> Format:
    try:
        with zipfile.ZipFile(path) as archive:
            members = {name.rpartition("/")[2] for name in archive.namelist()}
    except zipfile.BadZipFile as error:
        raise SynsightError(f"{path} is cut off or damaged; {DOWNLOAD_AGAIN}.") from error
    for member, cause in BY_MEMBER.items():
        if member in members:
            raise SynsightError(f"{path} {cause}.")
    if "data.pkl" not in members:
        raise SynsightError(f"{path} is a zip archive, not a checkpoint; unpack it first.")
    return "torch"
