"""An audit of some images, which stores nothing. `repair` builds on it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ...core.progress import progress, say
from ...errors import SynsightError
from ...extract.images import ImageFile
from ...extract.network import sides
from ...extract.records import joined
from ...graph.records.datasets import Image
from ...graph.records.models import Model
from ...graph.records.shows import dataset_words
from ...graph.workspace import Workspace
from ...knowledge.matching import truths
from ...knowledge.relations import Relations
from ...ml.audit.evidence import ROUNDS
from ...ml.audit.subject import SEEN
from ...ml.audit.things import Things, group
from ...results.audits import Finding
from ..predictor import Predictor, load_predictor
from ..shows import ensure_concepts
from .asked import Asked, controls_of, suspect_of, understand
from .closer import renamed
from .contest import LIKELY, Contest
from .reader import Reader
from .sample import Sample, draw_sample
from .suspects import Appearance, Suspect, region_of, suspects_of
from .trials import measure, run_pairs
from .verdicts import judged, scope, untested

_MANY = 10  # tests, above which their cost is announced
_MOST_OWN = 2  # things that are listed as belonging to a class


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """The products are many and small. More threads only spin between them, or wait for a busy core."""
    with threadpool_limits(1, "blas"):
        yield


@dataclass(frozen=True)
class Edited:
    features: np.ndarray  # [n, F]
    logits: np.ndarray  # [n, outputs]


@dataclass(frozen=True)
class Swaps:
    rows: np.ndarray  # [n]: places among the hosts; unreadable ones are left out
    present: Edited
    absent: Edited


class Investigation:
    def __init__(self, model: Model, predictor: Predictor, reader: Reader, sample: Sample) -> None:
        self._model, self._predictor, self._reader, self._sample = model, predictor, reader, sample
        self._about: dict[int, tuple[int, Suspect | None]] = {}  # by the identity of a finding
        self.sample = sample.images
        self.findings: list[Finding] = []  # the worst first
        self.notes: list[str] = []

    def add(self, finding: Finding, output: int, suspect: Suspect | None = None) -> None:
        self.findings.append(finding)
        self._about[id(finding)] = output, suspect

    def output(self, finding: Finding) -> int:
        return self._about[id(finding)][0]

    def suspect(self, finding: Finding) -> Suspect | None:
        """None for a class that could not be audited."""
        return self._about[id(finding)][1]

    @_one_blas_thread()
    def presence(self, findings: Sequence[Finding], images: Sequence[Image]) -> np.ndarray:
        """[images, findings], from 0 to 1: from 0.5 an image shows the context. No label is read."""
        suspects, files = list(map(self.suspect, findings)), [image.source for image in images]
        found = np.zeros((len(images), len(findings)), np.float32)
        looks_only = all(isinstance(each, Appearance) for each in suspects)
        for row in np.flatnonzero([True] * len(files) if looks_only else self._reader.prepare(files)):
            found[row] = [each.strength(files[row]) if each else 0 for each in suspects]
        return found

    @_one_blas_thread()
    def swaps(self, finding: Finding, hosts: Sequence[Image], seed: int = 0) -> Swaps:
        """The model on each host, of any class, with and without the context. Its content picks the donor."""
        suspect, classes = self.suspect(finding), truths(self._model, [*self.sample, *hosts])
        if not (suspect and suspect.testable and self._predictor.runs):
            raise SynsightError(f"{finding.concept!r} cannot be swapped: {finding.summary}")
        rows = np.flatnonzero(self._reader.prepare([host.source for host in hosts]))

        def edit(host: Image) -> tuple[np.ndarray, np.ndarray]:
            whole = self._sample.classes.get(classes.get(host.label or "", -1))
            subject = suspect.contest.subject_of(self._reader.reading(host.source), whole)
            return suspect.edit(host.source, subject, int(host.source.sha256[:8], 16) + seed)

        pairs = (edit(hosts[row]) for row in progress("Swapping contexts", rows))
        features, logits = joined(run_pairs(self._predictor, pairs), "features", "logits")
        return Swaps(rows, Edited(features[::2], logits[::2]), Edited(features[1::2], logits[1::2]))


@_one_blas_thread()
def investigate(
    space: Workspace,
    model: Model,
    images: Sequence[Image],
    dataset: str | None,
    concept: str | Path | None = None,
    *,
    size: int | None = None,
) -> Investigation:
    """Audit a sample of `images`, with up to `size` of each class. `dataset` gives its own words."""
    ensure_concepts(space)
    side = max(sides(model.network.preprocessing.resize))
    predictor, reader = load_predictor(space, model), Reader(space.home, dataset_words(space, dataset), side)
    asked = None if concept is None else understand(space, reader, concept)
    sample = draw_sample(space, model, predictor, images, size)
    contests = _contests(space, sample, reader, asked) if sample.members else []

    if asked:
        suspects = [suspect_of(contest, asked) for contest in contests]
    else:
        suspects = [each for contest in contests for each in (*suspects_of(contest), *_own_things(contest))]
    open_ = [each for each in suspects if each.relation.name in ("context", "unknown", "asked")]
    tested = [each for each in open_ if predictor.runs and each.testable]
    if len(tested) > _MANY:
        least, most = (2 * len(tested) * swaps for swaps in (ROUNDS[0], ROUNDS[-1]))
        say(f"Testing {len(tested):,} suspects: the model reads {least:,} to {most:,} edited images, once.")
    effects = measure(predictor, tested, sample.multilabel)
    controls = {each: controls_of(each.contest, each) for each in tested if asked}
    baseline = measure(predictor, [each for own in controls.values() for each in own], sample.multilabel, 1)

    found = Investigation(model, predictor, reader, sample)
    for each in suspects:
        beside = (
            {other.words[0].name: baseline[other] for other in controls[each]} if each in controls else None
        )
        effect = effects.get(each)
        named = renamed(space.store, each) if effect and effect.confirmed and not asked else each
        found.add(judged(model.name, named, effect, beside), each.contest.output, named)
    for output, count in sample.scarce.items():
        found.add(untested(model.name, sample.classes[output].name, count, asked and asked.name), output)
    if reader.foreign and not asked:
        doubted = {
            found.output(each) for each in found.findings if each.verdict in ("shortcut", "cannot tell")
        }
        for output in sorted(sample.members.keys() - doubted):
            found.add(untested(model.name, sample.classes[output].name, None, None), output)
    found.findings.sort(key=lambda row: (-row.suspicion, row.prevalence is None, row.class_, row.concept))
    found.notes = scope(sample, contests, len(tested), predictor.runs, bool(asked))
    return found


def _contests(space: Workspace, sample: Sample, reader: Reader, asked: Asked | None) -> list[Contest]:
    files, examples = [image.source for image in sample.images], list(asked.examples if asked else ())
    if not all(reader.prepare(files, judge=True) + reader.prepare(examples)):
        raise SynsightError("Some images have changed since they were ingested; ingest them again.")
    reader.wanted = asked.words if asked else ()
    words = set(reader.wanted)
    for reading in map(reader.reading, progress("Naming regions", files + examples)):
        words.update(reading.words[reading.probabilities >= LIKELY / 4].tolist())
    classes = [sample.classes[output] for output in sample.members]
    relations = Relations(space.store, classes, map(reader.thing, words))

    @lru_cache(1)  # Two classes are each other's rivals, and have the same images.
    def grouped(some: frozenset[ImageFile]) -> Things:
        ordered = sorted(some, key=lambda file: file.sha256)
        return group(list(map(reader.reading, ordered)), reader.vocabulary)

    outputs = progress("Comparing classes", sample.members)
    return [Contest(sample, output, reader, relations, grouped, examples) for output in outputs]


def _own_things(contest: Contest) -> Sequence[Suspect]:
    """What most of the class's images show and was not tested, as it belongs to the class."""
    areas = contest.areas[: len(contest.images)][contest.members]
    usual = [at for at in np.argsort(-areas.sum(0)).tolist() if (areas[:, at] >= SEEN).mean() >= 0.5]
    own = {contest.words[at][0]: at for at in usual[::-1] if contest.relation(at).belongs}
    return [region_of(contest, at) for at in usual if at in own.values()][:_MOST_OWN]
