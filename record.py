"""The base of what jobs return."""

from dataclasses import dataclass, field, fields
from typing import Any, NoReturn, dataclass_transform


def key(name: str) -> Any:
    """A field whose key is no Python name, such as `class`."""
    return field(metadata={"key": name})


def optional(*, default: None = None) -> Any:
    """A field that has no key while it is None."""
    return field(default=default, metadata={"optional": True})


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field, key, optional))
class Record(dict[str, Any]):
    """A frozen dataclass that is also a read-only dict of its fields, so JSON and pandas take it as it is."""

    def __init_subclass__(cls) -> None:
        dataclass(cls, frozen=True, kw_only=True, eq=False)

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if value is not None or not each.metadata.get("optional"):
                dict.__setitem__(self, each.metadata.get("key", each.name), value)

    @classmethod
    def columns(cls) -> list[str]:
        return [each.metadata.get("key", each.name) for each in fields(cls)]

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), vars(self))

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("A result is read-only; dict(result) is a copy that you can change.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse  # pyright: ignore


def _rebuild(kind: type[Record], values: dict[str, Any]) -> Record:
    return kind(**values)
