"""The bases of what jobs return."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, TypeVar, dataclass_transform, get_args

Row = TypeVar("Row")


def key(name: str) -> Any:
    """A field whose key is no Python name, such as `class`."""
    return field(metadata={"key": name})


def optional(*, default: None = None) -> Any:
    """A field that has no key while it is None."""
    return field(default=default, metadata={"optional": True})


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field, key, optional))
class Record(dict[str, Any]):
    """A frozen dataclass that is also a read-only dict of its fields, so JSON and pandas take it as it is."""

    if TYPE_CHECKING:
        __dataclass_fields__: ClassVar[dict[str, Any]]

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

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """From plain values by key, such as stored JSON. Those within become records too."""
        by_key = dict(zip(cls.columns(), fields(cls), strict=True))
        return cls(**{by_key[name].name: _typed(value, by_key[name].type) for name, value in values.items()})

    def __reduce__(self) -> tuple[Any, ...]:
        return self.of, (dict(self),)

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("A result is read-only; dict(result) is a copy that you can change.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse  # pyright: ignore


def _typed(value: Any, annotation: Any) -> Any:
    if isinstance(value, list):
        return [_typed(each, annotation) for each in value]
    kind = _record_in(annotation)
    return kind.of(value) if kind and isinstance(value, Mapping) else value


def _record_in(annotation: Any) -> type[Record] | None:
    """The record class in an annotation such as `list[Reason] | None`."""
    if isinstance(annotation, type) and issubclass(annotation, Record):
        return annotation
    return next(filter(None, map(_record_in, get_args(annotation))), None)


class Result(Record):
    warnings: list[str] = field(default_factory=list)  # whatever else a reader of the result must know

    def __post_init__(self) -> None:
        super().__post_init__()
        dict.__setitem__(self, "warnings", dict.pop(self, "warnings"))  # so that JSON has them last


class Table(list[Row]):
    """Rows, with the names of their columns, which a table with no rows has too."""

    def __init__(self, rows: Iterable[Row], columns: Iterable[str], warnings: Iterable[str] = ()) -> None:
        super().__init__(rows)
        self.columns, self.warnings = list(columns), list(warnings)
