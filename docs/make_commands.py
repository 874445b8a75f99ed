"""Print docs/commands.md, from the help of each command."""

from collections.abc import Iterator

import click

from synsight.cli import main

HEADER = """# Commands

Made from `--help` by `python docs/make_commands.py > docs/commands.md`.

Results go to standard output; progress and messages go to standard error. The exit status is 0 on success,
also when bad files were named and skipped, 1 on an error, and 2 for a mistake in the command line.
"""


def sections(command: click.Command, context: click.Context) -> Iterator[str]:
    if isinstance(command, click.Group):
        for name, child in command.commands.items():
            yield from sections(child, click.Context(child, context, name, terminal_width=110))
    else:
        yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"


if __name__ == "__main__":
    print(HEADER, *sections(main, click.Context(main, info_name="synsight")), sep="\n", end="")
