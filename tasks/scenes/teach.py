"""Add a scene to a model from a few images."""

import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ...core.locks import holding
from ...core.progress import warn
from ...errors import SynsightError
from ...extract import run
from ...extract.images import ImageFile
from ...graph.records.copies import identities
from ...graph.records.datasets import sources
from ...graph.records.models import load_model
from ...graph.records.publish import draft_folder
from ...graph.schema import plain_name
from ...graph.workspace import Workspace
from ...knowledge.linking.senses import link_names
from ...knowledge.wordnet import has_wordnet, load_lexicon
from ...ml.bottleneck.fewshot import add_scenes, reasons_of
from ...results.training import SceneTaught
from .seen import listed, training_images
from .storage import scene_model, shown_names, store
from .synonyms import synonyms

ENOUGH = 5


def teach(space: Workspace, scene: str, photos: Iterable[str | Path], model: str) -> SceneTaught:
    """The new scene is explained in the model's own concepts. Teaching it again replaces its images."""
    scene = scene.strip()
    if not (scene and scene.isprintable() and len(scene) <= 200):
        raise SynsightError("A scene's name needs 1 to 200 printable characters; choose another.")
    given = {source.sha256: source for source in sources(space, photos)}
    files = [given[digest] for digest in sorted(set(identities(space, list(given.values()))))]
    # Without the lock, the later of two simultaneous lessons would be refused.
    with holding(space.home / "teach.lock", "teaching a scene"), draft_folder(space) as folder:
        return _teach(space, scene, files, model, folder)


def _teach(space: Workspace, scene: str, files: list[ImageFile], model: str, folder: Path) -> SceneTaught:
    loaded = load_model(space, model)
    before, seen, names = scene_model(loaded), training_images(loaded), shown_names(loaded)
    shutil.copytree(loaded.folder, folder, dirs_exist_ok=True)  # first, as a new training would delete it
    known = {plain_name(name): (at, name) for at, name in enumerate(before.scenes.tolist())}
    at, scene = known.get(plain_name(scene), (len(before.scenes), scene))
    if at < before.memory.trained:
        raise SynsightError(f"{model!r} was trained on {scene!r} already; give the new scene another name.")
    if len(files) < ENOUGH:
        warn(f"A scene is learnt better from {ENOUGH} different images than from {len(files)}.")

    _, features = run.features(loaded.network, files, space.home)
    meanings = {output.id: output.concept for output in loaded.outputs}
    if scene not in meanings and has_wordnet(space):
        link = link_names(load_lexicon(space), [*meanings, scene], {}, kind="class").get(scene)
        meanings[scene] = link and link.synset
    after = add_scenes(before, {scene: features}, synonyms(space, list(names), meanings, names))
    after = replace(after, seen=seen | listed(space, files))
    store(space, replace(loaded, folder=folder), after, meanings, names)

    scores = after.heads.scores(features)
    if not (reasons := reasons_of(after, scores, at)):
        warn(
            f"No concept of {model!r} sets these images apart, so it knows {scene!r} by what they lack and "
            "may give that answer for others. Add them to the data set, and run `synsight train scenes`."
        )
    return SceneTaught(
        model=model,
        scene=scene,
        concept=meanings.get(scene),
        photographs=len(features),
        recognised=int((after.logits(scores).argmax(axis=1) == at).sum()),
        scenes=len(after.scenes),
        rests_on=[names[concept] for concept in reasons[:5]],
    )
