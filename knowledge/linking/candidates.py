"""From a name to the senses that it could have."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from ...sources.records import Hint
from .lexicon import Lexicon, Sense
from .words import FUNCTION_WORDS, PREPOSITIONS, bases, respellings, singulars, words

Test = Callable[[Lexicon, Sense], bool]

_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_CAMEL_HUMP = re.compile("(?<=[a-z])(?=[A-Z0-9])")
_LIST_NUMBER = re.compile(r"^\d+[._ -]+(?=[^\W\d])")
_LOOSE_LETTERS = re.compile(r"\w( \w)+")  # these are not run together: `1+1` is not eleven
_LONGEST_NAME = 12  # words; the search for a head noun is quadratic in them
_LONGEST_TEXT = 300  # characters of a name that are read
_SPELLABLE = range(5, 25)  # letters; almost any shorter string is one letter from some word
_PLACES = frozenset(
    {
        *("structure.n.01", "facility.n.01", "way.n.06", "workplace.n.01", "excavation.n.03"),
        *("geological_formation.n.01", "body_of_water.n.01", "land.n.04", "land.n.02", "vegetation.n.01"),
        *("geographical_area.n.01", "geographic_point.n.01", "area.n.01", "junction.n.01"),
    }
)
_FIXTURES = frozenset({"obstruction.n.01", "supporting_structure.n.01"})  # structures that nobody enters


@dataclass(frozen=True, slots=True)
class Candidate:
    sense: Sense
    phrase: str  # the words of the name that led to it, in the singular where `method` is plural
    method: str  # exact, plural, synonym, head or spelling
    plural: bool = False  # whether an ending was taken off


@dataclass(frozen=True)
class ParsedName:
    """The senses that a name could have, and what else the name says about them."""

    name: str
    candidates: tuple[Candidate, ...]
    parts: tuple[str, ...] = ()  # the name's own phrases: those between commas, then those in brackets
    synonyms: tuple[str, ...] = ()
    qualifiers: tuple[str, ...] = ()  # bracketed words, and the ancestors that the source gives
    modifiers: str = ""  # the words around a head noun
    trust: float = 1.0  # the probability that the right sense is among the candidates


@dataclass(frozen=True)
class _Guess:
    """Lemmas to try for a name that is not one itself."""

    forms: list[str]
    method: str
    trust: float
    test: Test  # the guess stands if any of its senses passes


def is_thing(lexicon: Lexicon, sense: Sense) -> bool:
    """Whether this is a common noun for something that takes up space."""
    synset = sense.synset
    if synset.instance or (synset.category == "noun.person" and sense.rank > 1):
        return False
    lineage = lexicon.lineage(synset.id)
    return "physical_entity.n.01" in lineage and "process.n.06" not in lineage


def is_place(lexicon: Lexicon, sense: Sense) -> bool:
    """Whether this is a kind of place that an image could be taken in."""
    lineage = lexicon.lineage(sense.synset.id)
    return not sense.synset.instance and bool(_PLACES & lineage) and not _FIXTURES & lineage


def parse_name(lexicon: Lexicon, name: str, hint: Hint, wanted: Test = is_thing) -> ParsedName:
    """The senses of the whole name, else of a head noun that has a `wanted` sense, else of a respelling."""
    name = name[:_LONGEST_TEXT]
    listed, bracketed = re.split(r"[,;|/]", _BRACKETS.sub(" ", name)), _BRACKETS.findall(name)
    qualifiers, texts = (*bracketed, *hint.ancestors), [*listed, *hint.synonyms]
    phrases, parts = _phrases(texts), _phrases([*listed, *bracketed])
    whole = [
        replace(c, method="synonym") if place else c
        for place, phrase in enumerate(phrases)
        for c in look_up(lexicon, phrase)
    ]
    if whole or not phrases:
        return ParsedName(name, _distinct(whole), parts, phrases, qualifiers)

    tokens = words(_CAMEL_HUMP.sub(" ", next(filter(words, texts))))[:_LONGEST_NAME]
    for guess in _guesses(lexicon, tokens, wanted):
        found = [candidate for form in guess.forms for candidate in look_up(lexicon, form)]
        if any(guess.test(lexicon, candidate.sense) for candidate in found):
            candidates = _distinct([replace(candidate, method=guess.method) for candidate in found])
            modifiers = " ".join(token for token in tokens if token not in guess.forms[0].split())
            return ParsedName(name, candidates, parts, phrases, qualifiers, modifiers, guess.trust)
    return ParsedName(name, ())


def without_list_numbers(names: Sequence[str]) -> dict[str, str]:
    """Each name without a number that only orders the list, as in `013.Bobolink`, or `0_cat` and `1_dog`.

    The numbers of `5_euro` and `10_euro` are part of the names, as nothing else tells the two apart.
    """
    rest = {name: _LIST_NUMBER.sub("", name) for name in names}
    numbered = all(name != short for name, short in rest.items()) and len(set(rest.values())) == len(rest) > 1
    return {name: short if numbered or re.match(r"\d+\.", name) else name for name, short in rest.items()}


def look_up(lexicon: Lexicon, phrase: str) -> list[Candidate]:
    """The senses of a phrase as it stands, then those of its singular."""
    found = [Candidate(sense, phrase, "exact") for sense in lexicon.senses(phrase)]
    if _LOOSE_LETTERS.fullmatch(phrase):
        return [candidate for candidate in found if words(candidate.sense.lemma) == phrase.split()]
    for single in singulars(phrase):
        senses = (sense for sense in lexicon.senses(single) if not sense.synset.instance)
        found += [Candidate(sense, single, "plural", plural=True) for sense in senses]
    return found


def _guesses(lexicon: Lexicon, tokens: list[str], wanted: Test) -> Iterator[_Guess]:
    """Runs of words that may be the head of a name, best first."""
    core = _before_preposition(lexicon, [token for token in tokens if not token.isdigit()])
    for test in dict.fromkeys((wanted, is_thing, _is_common)):
        for end in range(len(core), 0, -1):
            # English puts the head last, so to pass over anything but a participle is risky.
            # Scenes are also named the other way round, as `church outdoor` is.
            sound = test is wanted and all(
                word.endswith(("ing", "ed")) or (wanted is is_place and word not in lexicon)
                for word in core[end:]
            )
            for start in range(end):
                first, *rest = core[start:end]
                forms = [
                    " ".join((form, *rest)) for form in (first, *(_variants(lexicon, first) if rest else ()))
                ]
                if len(forms[0]) > 2 and forms[0] not in FUNCTION_WORDS:
                    yield _Guess(forms, "head", 0.85 if sound else 0.5, test)
            # Not for scenes, where `outdoor` is no misspelling of `outdoors`.
            if test is wanted is is_thing and end == len(core) and _may_be_misspelt(lexicon, core):
                last = core[-1]
                yield _Guess(sorted(respellings(last)), "spelling", 0.4, test)
                for cut in range(3, len(last) - 3):  # two words run together, as in `flyscreen`
                    if any(form in lexicon for form in (last[:cut], *bases(last[:cut]))):
                        joined = [f"{form} {last[cut:]}" for form in bases(last[:cut])]
                        yield from (_Guess([form], "head", 0.5, test) for form in (*joined, last[cut:]))


def _variants(lexicon: Lexicon, modifier: str) -> list[str]:
    """How else WordNet may spell a compound's first word: it has `pot plant` and `railroad tie`."""
    synonyms = (lemma for usual in lexicon.senses(modifier)[:1] for lemma in usual.synset.lemmas)
    return [*bases(modifier), *(lemma for lemma in synonyms if lemma.islower() and lemma != modifier)]


def _may_be_misspelt(lexicon: Lexicon, tokens: list[str]) -> bool:
    last = tokens[-1]
    participle = len(tokens) > 1 and last.endswith(("ing", "ed"))
    return len(last) in _SPELLABLE and not participle and not look_up(lexicon, last)


def _before_preposition(lexicon: Lexicon, tokens: list[str]) -> list[str]:
    """`bottle of wine` is a bottle, but `pile of books` is books."""
    for place, token in enumerate(tokens[1:-1], start=1):
        if token in PREPOSITIONS:
            usual = look_up(lexicon, tokens[place - 1])[:1]
            measure = tokens[place - 1].startswith("piece") or any(
                not is_thing(lexicon, c.sense) for c in usual
            )
            if token == "of" and measure:
                return _before_preposition(lexicon, tokens[place + 1 :])
            return tokens[:place]
    return tokens


def _phrases(texts: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(" ".join(found) for text in texts if (found := words(text))))


def _is_common(lexicon: Lexicon, sense: Sense) -> bool:
    return not sense.synset.instance and sense.lemma.islower()


def _distinct(candidates: list[Candidate]) -> tuple[Candidate, ...]:
    """The first candidate for each synset."""
    first: dict[str, Candidate] = {}
    for candidate in candidates:
        first.setdefault(candidate.sense.synset.id, candidate)
    return tuple(first.values())
