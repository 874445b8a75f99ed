"""A closer look at the objects that a model relies on. The student names a rare object after a common one."""

from dataclasses import replace

from PIL import Image

from ...core.progress import warn
from ...errors import SynsightError
from ...extract.images import as_files
from ...graph.store import Store
from ...knowledge.relations import Relations
from ...ml.audit.things import close_up, names, whole_shares
from .suspects import Region, Suspect

_CLOSE_UPS = 10


def renamed(store: Store, suspect: Suspect) -> Suspect:
    """An object gets the words that SigLIP gives to close-ups of it, and is judged again by those."""
    contest, reader = suspect.contest, suspect.contest.reader
    if not isinstance(suspect, Region) or reader.foreign or not contest.is_object(suspect.things[0]):
        return suspect
    crops = [
        close_up(reader.pixels(contest.files[row]), suspect.mask(row)) for row in suspect.donors[:_CLOSE_UPS]
    ]
    try:
        with as_files(map(Image.fromarray, crops)) as files:
            vectors = reader.embed_images(files)
    except SynsightError as error:
        warn(f"Objects keep the words of the smaller model, which are less sure. {error}")
        return suspect
    words = list(map(reader.thing, names(whole_shares(vectors, reader.vocabulary), reader.vocabulary)))
    if not words:
        return suspect
    relation = Relations(store, [contest.whole], words).between(contest.whole, words[0])
    doubt = replace(relation, name="unknown", fact=f"it may be {words[0].name}, and {relation.fact}")
    if relation.belongs:
        return replace(suspect, relation=doubt)
    return replace(suspect, words=list(dict.fromkeys([*words[:3], *suspect.words]))[:4])
