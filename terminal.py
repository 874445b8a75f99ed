"""What the commands of cli.py share: options, the graph, output, and errors in one line."""

import errno
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .errors import SynsightError
from .report import tables

if TYPE_CHECKING:
    from .core.record import Table
    from .tasks.api import Synsight

Command = Callable[..., Any]


class _GivenPath(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":  # an unset shell variable, which would stand for the working folder
            self.fail("the path is empty", param, ctx)
        return super().convert(value, param, ctx)


PATH = _GivenPath(path_type=Path)


class Sides(click.ParamType):
    """A number of pixels, or a height and a width as in 128x256."""

    name = "pixels"

    def __init__(self, most: int) -> None:
        self.side = click.IntRange(8, most)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        sides = tuple(self.side(side, param, ctx) for side in str(value).lower().split("x", 1))
        return sides if len(sides) == 2 else sides[0]


class PlainErrors(click.Group):
    """Ends any of its commands with one line, not a traceback, on a fault that the user can mend."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SynsightError as error:
            raise click.ClickException("\n".join(map(tables.printable, str(error).split("\n")))) from error
        except MemoryError as error:
            raise click.ClickException("Out of memory. Close other programs and run it again.") from error
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            where = f" ({error.filename})" if error.filename else ""
            raise click.ClickException(f"{error.strerror or error}{where}.") from error


def import_driver() -> None:
    """Neo4j's driver imports pandas only to accept its types as parameters, which takes half a second."""
    unneeded = [name for name in ("pandas", "pyarrow") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(unneeded))  # pyright: ignore[reportArgumentType, reportCallIssue]
    try:
        import neo4j  # noqa: F401
    finally:
        for name in unneeded:
            del sys.modules[name]


def graph() -> "Synsight[Table[Any]]":
    """The class that every command calls, with plain tables and messages. It is closed with the command."""
    import_driver()
    from .tasks.api import Synsight

    return click.get_current_context().with_resource(Synsight(tables=lambda table: table, messages=str))


def show(result: Any, form: str | None, limit: int | None = None) -> None:
    """Print a `Table` or a `Result`. Its warnings have gone to standard error already."""
    shown = result[:limit] if limit else result
    if form == "json":
        click.echo(tables.as_json(shown))
    elif form == "csv":
        click.echo(tables.as_csv(shown, getattr(result, "columns", ())), nl=False)
    elif isinstance(shown, list):
        click.echo(tables.as_table(shown))
    else:
        click.echo(tables.as_text({name: value for name, value in shown.items() if name != "warnings"}))


def asker(yes: bool) -> Callable[[str], bool]:
    """Ask the user, unless --yes has answered."""
    return lambda question: yes or click.confirm(f"{question} (--yes skips this)", abort=True, err=True)


def pairs(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    if bad := [value for value in values if "=" not in value]:
        raise click.BadParameter(f"write {bad[0]!r} as NAME=VALUE")
    found: dict[str, str] = {}
    for name, text in (value.split("=", 1) for value in values):
        if found.setdefault(name, text) != text:
            raise click.BadParameter(f"{name!r} is given two values; keep one")
    return found


def number_pairs(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> dict[str, float]:
    try:
        return {name: float(text) for name, text in pairs(context, option, values).items()}
    except ValueError:
        raise click.BadParameter("give a number, as in bed=1") from None


def path_lists(
    _context: click.Context, _option: click.Parameter, values: tuple[str, ...]
) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for value in values:
        word, _, place = value.partition("=")
        if not place:
            raise click.BadParameter(f"write {value!r} as WORD=IMAGE")
        found.setdefault(word, []).append(place)
    return found


def not_a_file(_context: click.Context, _argument: click.Parameter, word: str) -> str:
    """For a word before a list of images: if it is forgotten, the first of them takes its place."""
    if "." in word and os.path.isfile(word):  # noqa: PTH113 (Path.is_file raises on a very long name)
        raise click.BadParameter(f"{word} is a file; put a name before the images")
    return word


def options(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


reports = click.option("--json", "form", flag_value="json", help="Print JSON.")
lists = options(reports, click.option("--csv", "form", flag_value="csv", help="Print CSV."))
features = click.option("--features", is_flag=True, help="Show a network's hidden features too.")
force = click.option("--force", is_flag=True, help="Compare with the graph even if the files are unchanged.")
seed = click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="Seed of random choices.")
yes = click.option("--yes", is_flag=True, help="Do not ask.")
model_option = click.option("--model", required=True, metavar="MODEL", help="The model's name.")
surveyed = click.option(
    "--dataset", metavar="DATASET", help="Default: the model's own, or else what it has explained."
)
task = click.option(
    "--task", type=click.Choice(["multiclass", "multilabel", "binary"]), help="Default: found out."
)
recipe = click.option(
    "--recipe", type=click.Choice(["default", "paper"]), default="default", help="Ours, or the paper's."
)
dataset_options = options(
    click.option("--name", required=True, metavar="DATASET", help="The data set's name in the graph."),
    click.option("--splits", type=PATH, help="A folder with train.txt, val.txt and test.txt."),
    click.option("--resplit", is_flag=True, help="Draw the splits, even where the source gives them."),
    seed,
    force,
    click.option(
        "--yes",
        "overwrite",
        is_flag=True,
        callback=lambda _context, _option, yes: asker(yes),
        help="Replace a data set of this name that has other images and predictions.",
    ),
    reports,
)
