"""Both halves on a few images, from an empty graph."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from ..core.progress import say
from ..graph.records.datasets import sources
from ..graph.records.models import READY, load_model, model_names
from ..graph.workspace import Workspace
from ..knowledge.wordnet import has_wordnet
from ..results.explanations import Explanation
from .explain import explain
from .ingest_knowledge import ingest_wordnet

NETWORK, WEIGHTS = "resnet18", "resnet18.tv_in1k"


def demo(
    space: Workspace, photos: Sequence[str | Path] = (), features: bool = False
) -> Iterator[Explanation]:
    """Explain the images, or scikit-learn's two, with each model. Existing models stay as they are."""
    photos = [source.path for source in sources(space, photos or _samples())]
    if not has_wordnet(space):
        say("Loading WordNet")
        ingest_wordnet(space)

    if NETWORK not in model_names(space):
        from .features.ingest import ingest_model

        say("Loading ResNet-18")
        ingest_model(space, WEIGHTS, NETWORK)
    network = load_model(space, NETWORK)
    if not (network.bottleneck or network.alignment):
        from .features.align import train_align

        say("Naming its features")
        train_align(space, NETWORK, evidence=())
    unchecked = " No probe images have checked a feature's name with a ?." if features else ""
    say(f"\nThe network `{NETWORK}` is explained by the regions of each image.{unchecked}")
    yield from explain(space, photos, NETWORK)

    if READY not in model_names(space):
        from .scenes.ready import install

        install(space)
    say(f"\nThe scene model `{READY}` reasons in WordNet concepts.")
    yield from explain(space, photos, READY)


def _samples() -> list[Path]:
    package = find_spec("sklearn")  # importing it would take a second
    assert package and package.origin
    return [
        Path(package.origin).parent / "datasets" / "images" / name for name in ("china.jpg", "flower.jpg")
    ]
