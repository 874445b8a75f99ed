import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from synsight.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_command_reference_is_current():
    made = subprocess.check_output([sys.executable, ROOT / "docs/make_commands.py"], text=True)
    assert (ROOT / "docs/commands.md").read_text() == made, "python docs/make_commands.py > docs/commands.md"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_parse(page):
    text = page.read_text()
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists()
    for block in re.findall(r"```(?:sh|console)\n(.*?)```", text, re.DOTALL):
        for line in re.findall(
            r'^(?:\$ )?synsight ((?:"[^"]*"|.)*)', block.replace("\\\n", " "), re.MULTILINE
        ):
            command, words = main, shlex.split(re.split(r" [|>] ", line)[0], comments=True)
            while isinstance(command, click.Group):
                command = command.commands[words.pop(0)]
            assert command.make_context("synsight", words).args == []


def test_help_imports_nothing_heavy():
    script = "import sys, synsight.cli; print(*{'neo4j', 'numpy', 'pandas', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-P", "-c", script], text=True).strip() == ""
