"""Link the names of objects, classes and ConceptNet terms to synsets."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ...sources.records import Hint
from .candidates import Candidate, ParsedName, Test, is_place, is_thing, parse_name, without_list_numbers
from .context import Belief, Context, first_lemma_habit
from .doubts import Kin, drops_a_part
from .evidence import evidence
from .features import Features, describe
from .lexicon import Lexicon, Sense
from .weights import WEIGHTS
from .words import singulars, squeeze

_NO_HINT = Hint()
_WNID = re.compile(r"n\d{8}(?!\d)")
_PLACE = 4.0  # log odds for a place, where the labels are scenes
_COVERAGE = 0.98  # WordNet may lack the sense that is meant, even for a word that has only one
_ALTERNATIVES = 3
_IN_DOUBT = 0.5  # the most confidence that a link has if there is a reason to doubt it


@dataclass(frozen=True, slots=True)
class Link:
    synset: str
    method: str  # id, gloss, exact, plural, synonym, head or spelling
    confidence: float  # an estimate of the probability that the synset is right
    alternatives: tuple[str, ...] = ()  # the next likeliest synsets
    doubt: str | None = None  # why its confidence is capped


def link_names(
    lexicon: Lexicon,
    names: Sequence[str],
    hints: Mapping[str, Hint],
    *,
    kind: Literal["object", "class"] = "object",
    seen: Mapping[str, Mapping[str, float]] | None = None,
) -> dict[str, Link]:
    """The likeliest sense of each label of one data set. Names with no sense are left out.

    `seen` has the log odds that a name's images give to some of its senses.
    """
    links: dict[str, Link] = {}
    for name in names:
        if stated := _stated(lexicon, name, hints.get(name, _NO_HINT)):
            links[name] = stated
    open_names = sorted(set(names) - links.keys())
    settled = [{synset: 1.0} for synset in sorted(link.synset for link in links.values())]

    parsed_names = _parse(lexicon, open_names, hints, is_place) if kind == "class" else {}
    scenes = kind == "class" and _are_scenes(lexicon, parsed_names, settled)
    if not scenes:
        parsed_names = _parse(lexicon, open_names, hints, is_thing)

    lemmas, chosen = {}, {}
    for name, (rows, offsets) in tabulate(lexicon, parsed_names, settled, WEIGHTS, scenes=scenes).items():
        parsed = parsed_names[name]
        if seen and name in seen:
            odds = (seen[name].get(candidate.sense.synset.id, 0) for candidate in parsed.candidates)
            offsets = [offset + more for offset, more in zip(offsets, odds, strict=True)]
        ranked = sorted(
            zip(_probabilities(rows, offsets, WEIGHTS), parsed.candidates, strict=True), key=lambda p: -p[0]
        )
        probability, best = ranked[0]
        others = tuple(c.sense.synset.id for _, c in ranked[1 : 1 + _ALTERNATIVES])
        # A proper name, or a scene that is no place, is often a sense that WordNet lacks.
        odd = best.sense.synset.instance or (scenes and not is_place(lexicon, best.sense))
        trust = parsed.trust * _COVERAGE * (0.5 if odd else 1.0)
        links[name] = Link(best.sense.synset.id, best.method, round(probability * trust, 3), others)
        chosen[name] = best
        if best.method == "plural" and len(parsed.synonyms) == 1 and not parsed.qualifiers:
            lemmas[name] = squeeze(best.phrase)

    for name, best in chosen.items():
        if drops_a_part(lexicon, parsed_names[name], best):
            links[name] = _doubted(links[name], "drops part of the name")
    kin = Kin(lexicon, (link.synset for link in links.values() if not link.doubt))
    for name, best in chosen.items():
        parsed = parsed_names[name]
        hinted = parsed.qualifiers or len(parsed.synonyms) > 1 or (scenes and is_place(lexicon, best.sense))
        if not (links[name].doubt or hinted) and kin.is_rare(best.sense):
            links[name] = _doubted(links[name], "rare sense")
    return _join_plurals(links, lemmas)


def link_terms(lexicon: Lexicon, names: Sequence[str], hints: Mapping[str, Hint]) -> dict[str, Link]:
    """Link ConceptNet terms, which are any kind of word, by exact lemma or plural and by sense suffix."""
    links = {}
    for name in names:
        phrase = name.replace("_", " ").lower()
        senses, method, forms = _spelt(lexicon, phrase), "exact", singulars(phrase)
        # WordNet lists `legs` as staying power. Such a plural gives way to a singular that is used more.
        if forms and not (senses and is_thing(lexicon, senses[0])):
            options = [_spelt(lexicon, form) for form in forms if len(form) > 2]
            singular = max(filter(None, options), key=lambda option: option[0].count, default=[])
            if singular and (not senses or singular[0].count > senses[0].count):
                senses, method = singular, "plural"
        if senses:
            links[name] = _usual(lexicon, senses, hints.get(name, _NO_HINT).ancestors, method)
    return links


def tabulate(
    lexicon: Lexicon,
    parsed_names: Mapping[str, ParsedName],
    settled: Sequence[Belief],
    weights: Mapping[str, float],
    *,
    scenes: bool = False,
) -> dict[str, tuple[list[Features], list[float]]]:
    """For each name, its candidates' features and the log odds that they have besides.

    Each name is first scored alone. Those probabilities are the context in which it is scored again.
    """
    tables, beliefs = {}, {}
    described: dict[tuple[Candidate, ...], list[Features]] = {}  # many names have the same head noun
    for name, parsed in parsed_names.items():
        if len(parsed.candidates) == 1:
            tables[name], beliefs[name] = ([{}], [0.0]), {parsed.candidates[0].sense.synset.id: 1.0}
            continue
        if (shared := described.get(parsed.candidates)) is None:
            shared = described[parsed.candidates] = describe(lexicon, parsed)
        rows, offsets = [dict(row) for row in shared], evidence(lexicon, parsed)
        if scenes:
            places = (is_place(lexicon, candidate.sense) for candidate in parsed.candidates)
            offsets = [offset + _PLACE * place for offset, place in zip(offsets, places, strict=True)]
        synsets = (candidate.sense.synset.id for candidate in parsed.candidates)
        tables[name] = rows, offsets
        beliefs[name] = dict(zip(synsets, _probabilities(rows, offsets, weights), strict=True))
    # A plural is no context for its singular: the two would only confirm each other.
    singular = {name: parsed.candidates[-1].phrase for name, parsed in parsed_names.items()}
    plurals = {name for name, phrase in singular.items() if phrase != name and phrase in parsed_names}
    context = Context(
        lexicon, [*settled, *(belief for name, belief in beliefs.items() if name not in plurals)]
    )
    habit = first_lemma_habit(parsed_names.values())
    for name, (rows, _) in tables.items():
        if len(rows) == 1:
            continue
        for row, more in zip(rows, context.describe(beliefs[name]), strict=True):
            row.update(more, **{"first lemma, by habit": habit * row["first lemma"]})
    return tables


def _probabilities(rows: list[Features], offsets: list[float], weights: Mapping[str, float]) -> list[float]:
    scores = [
        offset + sum(weights.get(feature, 0.0) * value for feature, value in row.items())
        for row, offset in zip(rows, offsets, strict=True)
    ]
    best = max(scores)
    odds = [math.exp(score - best) for score in scores]
    total = sum(odds)
    return [each / total for each in odds]


def _doubted(link: Link, why: str) -> Link:
    return replace(link, confidence=min(link.confidence, _IN_DOUBT), doubt=why)


def _stated(lexicon: Lexicon, name: str, hint: Hint) -> Link | None:
    """The link that the source states outright, by an id or by WordNet's own gloss."""
    wnid = _WNID.match(name)
    if synset := lexicon.get(hint.wnid) or lexicon.get(wnid[0] if wnid else name):
        return Link(synset.id, "id", 1.0)
    if hint.gloss:
        defined = lexicon.defined_as(hint.gloss)
        if len(defined) == 1:
            return Link(defined[0].id, "gloss", 0.99)
    return None


def _parse(
    lexicon: Lexicon, names: list[str], hints: Mapping[str, Hint], wanted: Test
) -> dict[str, ParsedName]:
    parsed_names = {
        name: parse_name(lexicon, text, hints.get(name, _NO_HINT), wanted)
        for name, text in without_list_numbers(names).items()
    }
    return {name: parsed for name, parsed in parsed_names.items() if parsed.candidates}


def _are_scenes(lexicon: Lexicon, parsed_names: Mapping[str, ParsedName], settled: Sequence[Belief]) -> bool:
    """Whether most of the labels can name a place."""
    senses = [[candidate.sense for candidate in parsed.candidates] for parsed in parsed_names.values()]
    senses += [[Sense(lexicon[synset], 0) for synset in belief] for belief in settled]
    return 2 * sum(any(is_place(lexicon, sense) for sense in label) for label in senses) > len(senses)


def _join_plurals(links: dict[str, Link], singular_of: Mapping[str, str]) -> dict[str, Link]:
    """Give a plural the sense that its singular has in the same data set, where hints may have settled it."""
    by_lemma: dict[str, Link] = {}
    for name in sorted(links, key=lambda name: (len(name), name)):
        by_lemma.setdefault(squeeze(re.split("[,;]", name)[0]), links[name])
    for name, lemma in singular_of.items():
        if lemma in by_lemma:
            links[name] = replace(by_lemma[lemma], method="plural")
    return links


def _spelt(lexicon: Lexicon, phrase: str) -> list[Sense]:
    """The senses whose lemma has these very words: the term `a_part` is not `apart`."""
    if phrase not in lexicon:
        return []
    phrase = phrase.replace("-", " ")
    senses = (sense for sense in lexicon.senses(phrase) if sense.lemma.lower().replace("-", " ") == phrase)
    return list({sense.synset.id: sense for sense in senses}.values())


def _usual(lexicon: Lexicon, senses: list[Sense], suffixes: Sequence[str], method: str) -> Link:
    """The commonest sense, among those that fit the first suffix that any fits."""
    for suffix in map(squeeze, suffixes):
        if fitting := [sense for sense in senses if suffix in lexicon.kinds(sense.synset.id)]:
            senses = fitting
            break
    odds = [(sense.count + 1) / sense.rank for sense in senses]
    others = tuple(sense.synset.id for sense in senses[1 : 1 + _ALTERNATIVES])
    return Link(senses[0].synset.id, method, round(_COVERAGE * odds[0] / sum(odds), 3), others)
