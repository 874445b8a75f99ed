"""Reasons to doubt a link, however far its sense is ahead of the name's other senses."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from .candidates import Candidate, ParsedName, is_thing, look_up
from .lexicon import Lexicon, Sense
from .typical import strangeness
from .words import forms, squeeze

_SIGNS = re.compile(r"[+#]|-$")  # `B+` and `B-` are not the letter B
_CLOSE = 0.1  # the least weight in `Lexicon.neighbourhood` of an ancestor that makes two labels close kin
_USUAL = 0.25  # the share of the other labels in its category that makes a physical sense plausible
_THEME = 0.7  # the share of the labels in one category that gives a data set a theme
_FEWEST_FOR_A_THEME = 5


def drops_a_part(lexicon: Lexicon, parsed: ParsedName, chosen: Candidate) -> bool:
    """Whether the name says more than its synset does, as `rotten apple` and `apple (rotten)` do.

    A synonym, a kind or a whole of the synset says nothing more: `palm, palm tree`, `crane (bird)`.
    """
    if parsed.modifiers or _SIGNS.search(parsed.name):
        return True
    synset = chosen.sense.synset
    wholes = (lemma for whole in lexicon.wholes.get(synset.id, ()) for lemma in lexicon[whole].lemmas)
    implied = lexicon.kinds(synset.id) | set(map(squeeze, wholes))

    def is_implied(part: str) -> bool:
        compounds = look_up(lexicon, f"{part} {chosen.phrase}")  # `mouse (computer)` is a computer mouse
        return bool(forms(part) & implied) or any(each.sense.synset == synset for each in compounds)

    guessed = chosen.method in ("head", "spelling")  # from the first part, which has no word left over
    return not all(map(is_implied, parsed.parts[guessed:]))


class Kin:
    """The senses chosen for one data set's labels, which support one another."""

    def __init__(self, lexicon: Lexicon, synsets: Iterable[str]) -> None:
        self._lexicon = lexicon
        distinct = set(synsets)
        self._categories = Counter(lexicon[synset].category for synset in distinct)
        self._under: dict[str, set[str]] = defaultdict(set)
        for synset in distinct:
            for ancestor in lexicon.neighbourhood(synset):
                self._under[ancestor].add(synset)

    def is_rare(self, sense: Sense) -> bool:
        """Whether WordNet's corpus never has the word in this sense, and nothing else speaks for it."""
        if sense.count:
            return False
        minor_name = sense.position > 0 and " " not in sense.lemma  # as `normal` is for a convention
        if not is_thing(self._lexicon, sense):
            if minor_name and sense.rank > 1:  # as `vaulting` is for a horse's leap, even among sports
                return True
        elif self._share(sense) >= _USUAL:
            return False
        if strangeness(sense) == 0 or self._has_close_kin(sense):
            return False
        return sense.rank > 1 or minor_name or self._is_off_theme(sense)

    def _share(self, sense: Sense) -> float:
        """The share of the other labels that are in the sense's category, such as noun.food."""
        return (self._categories[sense.synset.category] - 1) / max(self._categories.total() - 1, 1)

    def _has_close_kin(self, sense: Sense) -> bool:
        ancestors = self._lexicon.neighbourhood(sense.synset.id)
        return any(weight >= _CLOSE and len(self._under[each]) > 1 for each, weight in ancestors.items())

    def _is_off_theme(self, sense: Sense) -> bool:
        """As the rag doll is, in a list of cats."""
        labels = self._categories.total()
        themed = labels >= _FEWEST_FOR_A_THEME and max(self._categories.values()) >= _THEME * labels
        return themed and self._share(sense) <= 0
