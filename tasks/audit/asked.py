"""One suspicion of the user's, as a word, a phrase or a folder of examples."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...errors import SynsightError
from ...extract.images import ImageFile
from ...graph.records.datasets import sources
from ...graph.schema import plain_name
from ...graph.workspace import Workspace
from ...knowledge.linking.words import singulars
from ...knowledge.relations import Relation, Thing
from ...ml.audit.looks import LOOKS
from ...ml.audit.subject import SEEN
from ...ml.audit.things import TEXT, WATERMARK, Reading
from ...ml.regions.vocabulary import SCENE
from ...ml.vectors import unit
from ...sources.words import LONGEST_PHRASE
from .contest import Contest
from .reader import Reader
from .suspects import FEWEST_DONORS, TRACE, Region, Suspect, appearance_of, region_of

CONTROLS = 3
_MOST_EXAMPLES = 40
_NEAR_BEST = 0.8  # of the cosine between a phrase and the thing that it fits best
_RANK = 6  # A phrase fits a thing if fewer of the vocabulary's words than this fit the thing better.
_SURE = 0.3  # the probability of a word and its kinds at which a segment shows it
_SPELLINGS = {
    "color": "colour",
    "tint": "cast",
    "grayscale": "greyscale",
    "dark": "darkness",
    "blurry": "blur",
}
_CLASSES = ("kind", "part", "rival")  # the relations that asking does not turn into context
_ASKED = Relation("context", "you asked about it")


@dataclass(frozen=True)
class Asked:
    """Exactly one of the last four says what is meant."""

    name: str
    looks: tuple[int, ...] = ()
    words: tuple[int, ...] = ()  # of the vocabulary: the senses of `name`, the commonest first
    vector: np.ndarray | None = None  # the embedding of a phrase
    examples: tuple[ImageFile, ...] = ()


def understand(space: Workspace, reader: Reader, concept: str | Path) -> Asked:
    """A path is a folder of examples. So is text with a slash, or that names a folder and no known word."""
    text, vocabulary = str(concept), reader.vocabulary
    if not (plain := plain_name(text)):
        raise SynsightError("--concept is empty; give a word, a phrase or a folder of examples.")
    if isinstance(concept, Path) or ("/" in text and text not in vocabulary.index) or "\\" in text:
        return _examples(space, Path(text).expanduser())
    if len(plain) > LONGEST_PHRASE:
        raise SynsightError(f"--concept has over {LONGEST_PHRASE} characters; give a word or a short phrase.")
    spelt = " ".join(_SPELLINGS.get(word, word) for word in plain.split())
    if looks := [at for at, look in enumerate(LOOKS) if spelt in (look.name, look.family)]:
        return Asked(plain, looks=tuple(looks))
    forms = [plain, *singulars(plain)]
    named = [at for form in forms for at in np.flatnonzero(vocabulary.names == form).tolist()]
    rows = space.store.rows("library/find/senses", words=forms, phrases=" ".join(map(json.dumps, forms)))
    senses = [text, *(row["id"] for row in rows)]
    words = named or [vocabulary.index[sense] for sense in senses if sense in vocabulary.index][:1]
    words = [
        word for word in words if vocabulary.roles[word] != SCENE and np.isfinite(vocabulary.priors[word])
    ]
    if words:
        return Asked(
            str(vocabulary.names[words[0]]) if text in vocabulary.index else plain, words=tuple(words)
        )
    if Path(text).is_dir():
        return _examples(space, Path(text))
    return Asked(plain, vector=reader.embed(plain))


def suspect_of(contest: Contest, asked: Asked) -> Suspect:
    """What the user means, among the things of a contest. It may be in no image."""
    if asked.looks:
        found = appearance_of(contest, asked.looks, asked=True)
        assert found
        return replace(found, relation=_ASKED)
    vocabulary, words, also = contest.reader.vocabulary, [Thing(asked.name, None)], None
    if asked.words:
        written = [vocabulary.index[TEXT], vocabulary.index[WATERMARK]]
        meant = [*asked.words, *(written if asked.words[0] in written else ())]
        kinds = np.concatenate([vocabulary.relatives(word, 0) for word in meant])
        words = [Thing(asked.name, contest.reader.thing(asked.words[0]).concept)]
        things = [at for at, own in enumerate(contest.words) if np.isin(own, kinds).any()]
        relation = contest.relation_of(asked.words[0])
        if relation.name in ("kind", "part"):
            return Region(contest, words, relation, things)
        if rival := contest.as_rival(asked.words[0]):
            return Region(contest, words, rival, things)
        # The word may be a minor name of the subject, which it then does not mean.
        things = [at for at in things if contest.words[at][0] in kinds or not contest.relation(at).belongs]

        def named(reading: Reading) -> np.ndarray:
            return (np.isin(reading.words, kinds) * reading.probabilities).sum(1) >= _SURE

        also = named
        relation = replace(relation, name="asked") if relation.belongs else _ASKED
    else:
        things = _exemplified(contest) if asked.vector is None else _fitting(contest, asked.vector)
        relations = [_relation(contest, at) for at in things]
        others = [at for at, each in zip(things, relations, strict=True) if each.name not in _CLASSES]
        if things and not others:
            return Region(contest, words, relations[0], things)
        things = others
        relation = (
            _ASKED
            if all(contest.relation(at).name == "context" for at in things)
            else replace(_ASKED, name="asked")
        )
    things.sort(key=lambda at: -contest.areas[:, at].sum())
    near = [contest.reader.thing(contest.words[at][0]) for at in things if contest.words[at]]
    others = [
        each for each in dict.fromkeys(near) if each.concept != words[0].concept and each.name != asked.name
    ]
    return Region(contest, words + others[:3], relation, things, also)


def controls_of(contest: Contest, suspect: Suspect) -> list[Region]:
    """Other context, common and as evenly spread over the classes as any: what a swap does by itself."""
    shown = contest.outside[: len(contest.images)] >= SEEN
    own, others = shown[contest.members].mean(0), shown[~contest.members].mean(0)
    taken = suspect.things if isinstance(suspect, Region) else ()
    order = np.argsort(np.abs(own - others) - np.minimum(own, others), kind="stable").tolist()
    # A background is swapped whole, so a donor with the suspect would bring that along.
    barred = np.flatnonzero(suspect.strengths >= TRACE).tolist()
    common = (at for at in order if at not in taken and own[at] + others[at] > 0)
    regions = (replace(region_of(contest, at), barred=barred) for at in common)
    found = {each.words[0]: each for each in regions if each.relation.name == "context" and each.testable}
    return [each for word, each in found.items() if word not in suspect.words][:CONTROLS]


def _relation(contest: Contest, thing: int) -> Relation:
    """What a thing is to the class, unless it is none of it and is one of its rivals."""
    own, words = contest.relation(thing), contest.words[thing]
    return own if own.name in _CLASSES or not words else contest.as_rival(words[0]) or own


def _examples(space: Workspace, folder: Path) -> Asked:
    if not folder.is_dir():
        raise SynsightError(
            f"There is no folder {folder}; give --concept a word, a phrase or a folder of examples."
        )
    files = sorted(set(sources(space, [folder])), key=lambda file: file.sha256)[:_MOST_EXAMPLES]
    return Asked(folder.resolve().name, examples=tuple(files))


def _exemplified(contest: Contest) -> list[int]:
    """The things that most of the examples show, and that fill more of them than of the other images."""
    examples, others = contest.areas[len(contest.images) :], contest.areas[: len(contest.images)]
    usual = (examples >= SEEN).mean(0) >= 0.5
    excess = np.where(usual, examples.mean(0) - others.mean(0), 0)
    return np.flatnonzero((excess > 0) & (excess >= excess.max() / 2)).tolist()


def _fitting(contest: Contest, vector: np.ndarray) -> list[int]:
    """The things that a phrase describes about as well as any word does, and as well as it does any thing."""
    vocabulary, means = contest.reader.vocabulary, np.zeros((len(contest.things) + 1, len(vector)))
    for reading, found in zip(map(contest.reader.reading, contest.files), contest.found, strict=True):
        np.add.at(means, found, reading.areas[:, None] * reading.vectors)
    means = unit(means[:-1])
    own = means @ unit(vector - vocabulary.mean_word)
    fits = (vocabulary.similarities(means) > own[:, None]).sum(1) < _RANK
    fits &= (contest.areas >= SEEN).sum(0) >= FEWEST_DONORS
    return np.flatnonzero(fits & (own >= _NEAR_BEST * own.max(initial=0, where=fits))).tolist()
