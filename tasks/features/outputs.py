"""The names of a network's outputs, and the concepts that they mean."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ...console import say, some
from ...extract import load
from ...extract.network import Network
from ...graph.linking.senses import link_names
from ...graph.sources.class_list import read_class_list
from ...graph.sources.records import Hint
from ..knowledge import load_lexicon
from ..models import Output
from ..workspace import Workspace

Classes = list[tuple[str, Hint]]


def listed_classes(classes: str | Path | Sequence[str] | None) -> Classes:
    if isinstance(classes, str | Path):
        return read_class_list(Path(classes))
    return [(str(name), Hint()) for name in classes or ()]


def _published(names: list[tuple[str, str]]) -> Classes:
    """ImageNet lists each class's synonyms. The first is the name, unless another class shares it."""
    firsts = [synonyms.partition(",")[0] for synonyms, _ in names]
    uses = Counter(firsts)
    return [
        (first if uses[first] == 1 else synonyms, Hint(wnid=wnid))
        for first, (synonyms, wnid) in zip(firsts, names, strict=True)
    ]


def name_outputs(space: Workspace, network: Network, listed: Classes, with_wordnet: bool) -> list[Output]:
    """Each output means the synset of its wnid, or else the likeliest sense of its name."""
    listed = listed or _published(load.output_names(network) or [])
    if not listed:
        say("The outputs have no names, and so no concepts; list them with --classes.")
        return [Output(str(index), f"output {index}") for index in range(network.outputs)]
    found = space.store.columns("features/wnids", wnids=[hint.wnid for _, hint in listed if hint.wnid])
    stated = dict(zip(found["wnids"], found["concepts"], strict=True))
    hints = {name: hint for name, hint in listed if hint.wnid not in stated}
    links = (
        link_names(load_lexicon(space), list(hints), hints, kind="class") if hints and with_wordnet else {}
    )
    outputs = [
        Output(
            str(index),
            name,
            stated.get(hint.wnid) or (links[name].synset if name in links else None),
            hint.wnid or None,
        )
        for index, (name, hint) in enumerate(listed)
    ]
    if not with_wordnet:
        say("No output is linked to a concept: run `synsight ingest wordnet`, then this command again.")
    elif unlinked := [output.name for output in outputs if not output.concept]:
        say(f"{len(unlinked):,} outputs have no concept; give their wnids with --classes: {some(unlinked)}.")
    return outputs
