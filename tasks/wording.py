"""Jobs word their messages for the command line. This words them for a caller in Python."""

import re

_COMMAND = re.compile(r"`synsight ([^`]+)`|(?<=: )synsight (link .+)$")
_OPTION = re.compile(r"(?<![^\s(])--([a-z][a-z-]*)(?: (paper|default|multilabel|\d+)\b)?")
_PARAMETER = re.compile(r"(?<!\S)-p (?=\w+=)")
_GROUPS = ("ingest", "train", "remove")  # of commands, whose methods join the two words
_KEYWORDS = {"layer": "layers", "set": "corrections"}
_FLAGS = {
    "all": "everything=True",
    "cards": "cards()",
    "force": "force=True",
    "no-evidence": "evidence=()",
    "no-words": "words=False",
    "outputs": "outputs=True",
    "overwrite": "overwrite=True",
    "quick": "quick=True",
    "resplit": "resplit=True",
    "thorough": "quick=False",
    "write": "write=True",
    "yes": "overwrite=True",
}


def for_python(message: str) -> str:
    """`synsight train align --model net` becomes `train_align(model='net')`, and --probe becomes probe=."""
    message = _COMMAND.sub(lambda found: f"`{_call(found[1] or found[2])}`", message)
    return _OPTION.sub(lambda found: _keyword(found[1], found[2]), _PARAMETER.sub("", message))


def _call(command: str) -> str:
    positional, *options = command.removeprefix("db ").split(" --")
    words = positional.split(" ", 2 if positional.startswith(_GROUPS) else 1)
    method, values = ("_".join(words[:2]), words[2:]) if words[0] in _GROUPS else (words[0], words[1:])
    if method == "query" and not values:
        return "queries()"
    keywords = (_keyword(*option.partition(" ")[::2]) for option in options)
    return f"{method}({', '.join([*map(_literal, values), *keywords])})"


def _keyword(option: str, value: str | None) -> str:
    if option in _FLAGS:
        return _FLAGS[option]
    return f"{_KEYWORDS.get(option, option.replace('-', '_'))}={_literal(value) if value else '...'}"


def _literal(word: str) -> str:
    """A number, or a placeholder such as NAME, needs no quotes."""
    return word if word.isdecimal() or word.isupper() else repr(word)
