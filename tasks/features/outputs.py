"""The names of a network's outputs, and the concepts that they mean."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ...core.progress import some, warn
from ...errors import SynsightError
from ...extract import load
from ...extract.network import Network
from ...graph.records.models import Output
from ...graph.schema import plain_name
from ...graph.workspace import Workspace
from ...knowledge.corrections import inherited
from ...knowledge.linking.senses import link_names
from ...knowledge.wordnet import load_lexicon
from ...sources.class_list import read_class_list
from ...sources.records import Hint

MOST_OUTPUTS = 12_000  # Memory grows with the square of their number, and alignment's time with its cube.
Classes = list[tuple[str, Hint]]


def listed_classes(classes: str | Path | Sequence[str] | None) -> Classes:
    if isinstance(classes, str | Path):
        return read_class_list(Path(classes))
    return [(str(name), Hint()) for name in classes or ()]


def imagenet_names(names: list[tuple[str, str]]) -> Classes:
    """ImageNet lists each class's synonyms. The first is the name, unless another class shares it."""
    firsts = [synonyms.partition(",")[0] for synonyms, _ in names]
    uses = Counter(firsts)
    return [
        (first if uses[first] == 1 else synonyms, Hint(wnid=wnid))
        for first, (synonyms, wnid) in zip(firsts, names, strict=True)
    ]


def check_outputs(network: Network, names: int) -> None:
    """`names` is the number of classes that the user listed. A binary head takes one or two."""
    if network.outputs > MOST_OUTPUTS:
        raise SynsightError(
            f"The model has {network.outputs:,} outputs, and the limit is {MOST_OUTPUTS:,}; "
            "choose one with fewer classes, such as its ImageNet-1k version."
        )
    if names not in (0, network.outputs, network.own_outputs):
        raise SynsightError(
            f"The model has {network.outputs} outputs, not {names}; check the list of classes."
        )


def name_outputs(
    space: Workspace,
    network: Network,
    listed: Classes,
    with_wordnet: bool,
    model: str = "",
    probe: str | None = None,
) -> list[Output]:
    """An output means what a correction says, else its wnid's synset, else its name's likeliest sense."""
    listed = listed or imagenet_names(load.output_names(network) or [])
    if network.task == "binary" and len(listed) == 1:
        listed = [(f"not {listed[0][0]}", Hint()), *listed]
    if not listed:
        warn("The outputs have no names, and so no concepts; list them with --classes.")
        return [Output(str(index), f"output {index}") for index in range(network.outputs)]
    found = space.store.columns("features/wnids", wnids=[hint.wnid for _, hint in listed if hint.wnid])
    stated = dict(zip(found["wnids"], found["concepts"], strict=True))
    hints = {name: hint for name, hint in listed if hint.wnid not in stated}
    links = (
        link_names(load_lexicon(space), list(hints), hints, kind="class") if hints and with_wordnet else {}
    )
    corrections = inherited(space, model, probe)

    def meaning(name: str, wnid: str | None) -> tuple[str | None, float | None]:
        if (key := (plain_name(name), wnid)) in corrections:
            return corrections[key], 1.0
        if wnid in stated or name not in links:
            return stated.get(wnid), None
        return links[name].synset, None if links[name].method == "id" else links[name].confidence

    outputs = []
    for index, (name, hint) in enumerate(listed):
        concept, confidence = meaning(name, hint.wnid or None)
        outputs.append(Output(str(index), name, concept, hint.wnid or None, confidence))
    if not with_wordnet:
        warn("No output is linked to a concept: run `synsight ingest wordnet`, then this command again.")
    elif doubts := [o.name for o in outputs if o.doubtful or not (o.concept or o.confidence)]:
        warn(
            f"Outputs that have no concept, or a doubtful one ({len(doubts):,}): {some(doubts)}. "
            f"To review them: synsight link {model or 'MODEL'} --outputs"
        )
    return outputs
