"""Split names into words, and undo plurals, endings and typing errors."""

import re
import string
import unicodedata
from functools import lru_cache

PREPOSITIONS = frozenset(
    {"of", "with", "without", "on", "in", "for", "at", "from", "under", "over", "behind", "near", "by", "to"}
)
FUNCTION_WORDS = PREPOSITIONS | {"a", "an", "the", "and", "or", "as", "that", "is", "used", "other", "type"}

# Plural ending and singular ending. The lexicon decides which of the results are words. A test holds these to
# NLTK's `morphy`, which needs WordNet's files and two seconds to load: too long for a query or a link.
_ENDINGS = (
    *(("s", ""), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch"), ("shes", "sh"), ("oes", "o")),
    *(("ies", "y"), ("ves", "f"), ("ves", "fe"), ("sses", "s"), ("zzes", "z"), ("ses", "sis")),
    *(("men", "man"), ("children", "child"), ("feet", "foot"), ("teeth", "tooth"), ("geese", "goose")),
    *(("mice", "mouse"), ("lice", "louse"), ("oxen", "ox"), ("eaux", "eau"), ("ices", "ex"), ("ices", "ix")),
    *(("ae", "a"), ("ti", "tus"), ("gi", "gus"), ("pi", "pus"), ("li", "lus"), ("ria", "rium")),
)
_PLURAL_ENDINGS = tuple(plural for plural, _ in _ENDINGS)
_INFLECTION = re.compile(r"(?<=...)(ing|ed|es|e|(?<=ic)al|(?<!s)s)$")
_WORD = re.compile(r"[^\W_]+")


def words(text: str) -> list[str]:
    """Lower-case words without accents or apostrophes."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return _WORD.findall(text.lower().replace("'", "").replace("\N{RIGHT SINGLE QUOTATION MARK}", ""))


def squeeze(text: str) -> str:
    """Lower-case letters and digits only, so that `wine glass` and `Wine-glass` are `wineglass`."""
    joined = text.lower().replace(" ", "")
    return joined if joined.isascii() and joined.isalnum() else "".join(words(text))


def singulars(phrase: str) -> list[str]:
    """What the phrase might be the plural of, likeliest first."""
    if not phrase.endswith(_PLURAL_ENDINGS) or phrase.endswith("ss"):
        return []
    found = (phrase.removesuffix(plural) + single for plural, single in _ENDINGS if phrase.endswith(plural))
    return [form for form in found if len(form) > 1]


def forms(*phrases: str) -> set[str]:
    """The phrases and their possible singulars, squeezed."""
    plain = (" ".join(words(phrase)) for phrase in phrases)
    return {squeeze(form) for phrase in plain for form in (phrase, *singulars(phrase))}


@lru_cache(maxsize=2**15)
def stems(text: str) -> frozenset[str]:
    """The content words of a text, with common endings cut so that `cooks` meets `cooking`."""
    content = (word for word in words(text) if word not in FUNCTION_WORDS)
    return frozenset(_INFLECTION.sub("", word) for word in content)


def bases(word: str) -> list[str]:
    """What a modifier might be a form of: `pot` for `potted`, `butcher` for `butchers`."""
    stem = re.sub("(ed|ing)$", "", word)
    if stem == word:
        return singulars(word)
    return [stem, f"{stem}e", re.sub(r"(.)\1$", r"\1", stem)] if len(stem) > 2 else []


def respellings(word: str) -> set[str]:
    """Every string that is one dropped, added, changed or swapped letter away, with the same initial."""
    cuts = [(word[:i], word[i:]) for i in range(1, len(word) + 1)]
    letters = ("", *string.ascii_lowercase)
    edits = {left + letter + right[skip:] for left, right in cuts for letter in letters for skip in (0, 1)}
    return edits | {left + right[1::-1] + right[2:] for left, right in cuts}
