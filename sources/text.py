"""Files to text."""

import unicodedata
from pathlib import Path
from typing import Any

import msgspec

from ..errors import SynsightError

MAX_FILE_BYTES = 1 << 30  # COCO's largest annotation file is under half of this
ENCODINGS = ["utf-8", "cp1252", "latin-1"]  # in this order, where the file has no byte-order mark


def read_text(file: Path) -> str:
    from bs4 import UnicodeDammit  # slow to import, and some jobs read no text

    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise SynsightError(f"{file} is over the limit of {MAX_FILE_BYTES >> 20:,} MB; split it.")
        data = file.read_bytes()
    except OSError as error:
        raise SynsightError(f"Cannot read {file}: {error.strerror}. Check the path.") from error
    text = UnicodeDammit(data, user_encodings=ENCODINGS).unicode_markup if data else ""
    if text is None or "\0" in text:
        raise SynsightError(f"{file} is not a text file; save it as UTF-8 text (from a spreadsheet, as CSV).")
    return text


def read_tidy(file: Path) -> str:
    """The text of a file that people type, in which what looks the same is the same."""
    text = unicodedata.normalize("NFC", read_text(file)).replace("\N{NO-BREAK SPACE}", " ")
    text = text.replace("\N{BYTE ORDER MARK}", "")  # files joined end to end have one each
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_json(file: Path, shape: Any, expected: str) -> Any:
    """The file's content as the type `shape`. `expected` says in words what the file should be."""
    try:
        return msgspec.json.decode(read_text(file), type=shape)
    except msgspec.ValidationError as error:
        raise SynsightError(f"{file} has the wrong shape ({error}). Give {expected}.") from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise SynsightError(f"{file} is not valid JSON ({error}). Mend it or fetch it again.") from error


def read_yaml(file: Path, shape: Any, expected: str) -> Any:
    """As `read_json`. The base loader builds only text, lists and maps, so a class called `no` stays text."""
    import yaml

    try:
        return msgspec.convert(yaml.load(read_tidy(file), yaml.BaseLoader), shape)
    except msgspec.ValidationError as error:
        raise SynsightError(f"{file} has the wrong shape ({error}). Give {expected}.") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise SynsightError(f"{file} is not valid YAML ({' '.join(str(error).split())}). Mend it.") from error
