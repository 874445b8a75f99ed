"""A MATLAB struct whose large matrices are nearly all zeros, read without ever holding those whole.

ADE20K's index is 4 MB on disk and 566 MB in scipy's hands. So the matrices are taken out as they stream by,
and scipy reads the rest. The layout is that of MathWorks' "MAT-File Format", level 5.
"""

import io
import struct
from collections.abc import Collection
from pathlib import Path

import numpy as np
from isal import igzip_lib
from scipy.io.matlab import loadmat, varmats_from_mat

Nonzero = tuple[np.ndarray, np.ndarray]  # places, counted down each column in turn, and values

_TAG = struct.Struct("<II")  # each element's type and size
_MATRIX, _COMPRESSED = 14, 15
_NUMBERS = {
    1: "i1",
    2: "u1",
    3: "<i2",
    4: "<u2",
    5: "<i4",
    6: "<u4",
    7: "<f4",
    9: "<f8",
    12: "<i8",
    13: "<u8",
}
_BLOCK = 1 << 20


def read_struct(file: Path, variable: str, sparse: Collection[str]) -> tuple[np.void, dict[str, Nonzero]]:
    """The variable with its fields `sparse` left empty, and what is not zero in those."""
    with file.open("rb") as source:
        content = dict(varmats_from_mat(source))[variable].getvalue()
    stream, matrices = _Stream(content[128:]), {}
    stream.read(_TAG.size)
    kept = [stream.element() for _ in ("flags", "shape", "name", "width of a field's name", "fields")]
    width, fields = int.from_bytes(_data(kept[3]), "little"), _data(kept[4])
    for start in range(0, len(fields), width):
        name = fields[start : start + width].rstrip(b"\0").decode()
        if name in sparse:
            matrices[name] = _nonzero(stream)
        kept.append(_TAG.pack(_MATRIX, 0) if name in sparse else stream.element())
    stream.end()
    rest = b"".join([content[:128], _TAG.pack(_MATRIX, sum(map(len, kept))), *kept])
    return loadmat(io.BytesIO(rest))[variable][0, 0], matrices


class _Stream:
    """The bytes of a variable, which may be compressed."""

    def __init__(self, content: bytes) -> None:
        self._plain, self._inflater = io.BytesIO(content), None
        if _TAG.unpack_from(content)[0] == _COMPRESSED:
            self._inflater = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_ZLIB)
            self._inflater.decompress(content[_TAG.size :], 0)

    def read(self, size: int) -> bytes:
        data = self._inflater.decompress(b"", size) if self._inflater and size else self._plain.read(size)
        if len(data) < size:
            raise EOFError
        return data

    def end(self) -> None:
        """Compressed bytes end in a checksum, which reading past the last of them tests."""
        if self._inflater and not self._inflater.eof:
            self._inflater.decompress(b"", 1)
            if not self._inflater.eof:
                raise EOFError

    def element(self) -> bytes:
        """The next element, with its tag and padding."""
        tag = self.read(_TAG.size)
        kind, size = _TAG.unpack(tag)
        return tag if kind >> 16 else tag + self.read(size + -size % 8)


def _data(element: bytes) -> bytes:
    kind, size = _TAG.unpack_from(element)
    return element[4 : 4 + (kind >> 16)] if kind >> 16 else element[8 : 8 + size]  # up to 4 bytes fit the tag


def _nonzero(stream: _Stream) -> Nonzero:
    stream.read(_TAG.size)
    for _ in ("flags", "shape", "name"):
        stream.element()
    tag = stream.read(_TAG.size)
    kind, size = _TAG.unpack(tag)
    if kind >> 16:
        blocks = [_data(tag)]
    else:
        blocks = (stream.read(min(_BLOCK, size - start)) for start in range(0, size, _BLOCK))
    places, values, before = [], [], 0
    for block in blocks:
        numbers = np.frombuffer(block, _NUMBERS[kind & 0xFFFF])
        at = np.flatnonzero(numbers != 0)
        places.append(before + at)
        values.append(numbers[at])
        before += len(numbers)
    stream.read(0 if kind >> 16 else -size % 8)
    return np.concatenate(places), np.concatenate(values)
