"""Reading what torch.save wrote, without running any of it.

Training checkpoints hold objects of all kinds beside the weights. torch's `weights_only` reader does the
reading, and is told to put an inert stand-in wherever the file names a class or function that it does not
know. So nothing that a file names is ever imported or called.
"""

import pickletools
import warnings
import zipfile
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import torch

from ...errors import SynsightError
from .formats import DOWNLOAD_AGAIN, SAVE_WEIGHTS

# Protocol 2, which torch.save uses, writes Python 2's names, and the reader translates them.
RENAMED = {
    **{"__builtin__": "builtins", "copy_reg": "copyreg", "exceptions": "builtins"},
    **{"builtins.long": "builtins.int", "builtins.unicode": "builtins.str"},
    **{"builtins.xrange": "builtins.range", "builtins.reduce": "functools.reduce"},
}
# The old format has a magic number, a version and the system's details before the content.
LEGACY_PICKLES = 4


class Inert:
    """Stands in for a foreign object, and keeps its attributes as `state`."""

    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _AsDict:
    def __new__(cls, *arguments: Any) -> Any:
        return OrderedDict()


class _AsList:
    def __new__(cls, *arguments: Any) -> Any:
        return []


# torch's reader adds items only to plain dicts and lists, so an object that is given items becomes one.
FILLED_BY = {"SETITEM": _AsDict, "SETITEMS": _AsDict, "APPEND": _AsList, "APPENDS": _AsList}
KEEPS_OBJECT = {"REDUCE", "NEWOBJ", "BUILD", *FILLED_BY}


def unpickle(path: Path) -> Any:
    try:
        stand_ins = _stand_ins(path)
    except (ValueError, IndexError, KeyError, zipfile.BadZipFile) as error:
        raise SynsightError(f"{path} is cut off or damaged; {DOWNLOAD_AGAIN}.") from error
    if stand_ins is None:
        raise SynsightError(
            f"{path} uses a pickle protocol that torch cannot read safely; save it without `pickle_protocol`."
        )
    allowed: list[Any] = [(stand_in, name) for name, stand_in in stand_ins.items()]
    try:
        with _allowing_only(allowed), warnings.catch_warnings(action="ignore"):
            return torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, OSError) as error:
        raise SynsightError(f"{path} is cut off or damaged; {DOWNLOAD_AGAIN}.") from error
    except Exception as error:  # The reader raises all sorts.
        raise SynsightError(
            f"{path} cannot be read without running it, and Synsight runs no code from a file;"
            f" {SAVE_WEIGHTS}."
        ) from error


@contextmanager
def _allowing_only(allowed: list[Any]) -> Iterator[None]:
    """Other libraries add to torch's list of allowed classes, and would take the place of a stand-in."""
    before = torch.serialization.get_safe_globals()
    torch.serialization.clear_safe_globals()
    try:
        with torch.serialization.safe_globals(allowed):
            yield
    finally:
        torch.serialization.add_safe_globals(before)


def _stand_ins(path: Path) -> dict[str, type] | None:
    """The stand-in for each name in the file, found by following the pickle's stack; None past protocol 3."""
    found: dict[str, type] = {}
    for stream in _pickles(path):
        stack: list[Any] = []  # For each object, the name of the class or function that made it.
        memo = {}
        for operation, argument, _ in pickletools.genops(stream):
            if operation.proto > 3:
                return None
            if operation.name.endswith("PUT"):
                memo[argument] = stack[-1]
            elif operation.name.endswith("GET"):
                stack.append(memo[argument])
            elif operation.name == "GLOBAL":
                module, _, name = str(argument).partition(" ")
                name = f"{RENAMED.get(module, module)}.{name}"
                stack.append(RENAMED.get(name, name))
                found.setdefault(stack[-1], Inert)
            else:
                maker = _pop_operands(stack, operation.stack_before)
                if maker and operation.name in FILLED_BY:
                    found[maker] = FILLED_BY[operation.name]
                kept = maker if operation.name in KEEPS_OBJECT else None
                stack += [kind if kind is pickletools.markobject else kept for kind in operation.stack_after]
    return found


def _pop_operands(stack: list[Any], operands: list[Any]) -> Any:
    """Take an operation's operands off the stack, and return the lowest one."""
    if pickletools.markobject in operands:
        while stack.pop() is not pickletools.markobject:
            pass
        operands = operands[: operands.index(pickletools.markobject)]
    taken = [stack.pop() for _ in operands]
    return taken[-1] if taken else None


def _pickles(path: Path) -> Iterator[IO[bytes] | bytes]:
    with path.open("rb") as file:
        if file.read(2) == b"PK":
            archive = zipfile.ZipFile(file)
            yield archive.read(next(name for name in archive.namelist() if name.endswith("data.pkl")))
        else:
            file.seek(0)
            yield from [file] * LEGACY_PICKLES
