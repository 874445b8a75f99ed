"""Take out what was stored about images that have since gone or changed."""

from ...core.progress import some, warn
from ..store import Transaction


def drop_outdated(transaction: Transaction, images: str) -> None:
    """`images` is the start of the keys of the images in question."""
    (gone,) = transaction.run("predictions/outdated", scope=images)
    if gone["count"]:
        warn(
            f"Removed the predictions of {some(sorted(gone['models']))} for images that have gone, or have "
            f"another file or class ({gone['count']:,})."
        )
    if changed := transaction.run("shows/outdated", scope=images)[0]["changed"]:
        warn(
            f"Removed what images with another file showed ({changed:,}); `synsight annotate` finds it again."
        )
    for model in sorted(transaction.run("predictions/outdated_top_images", scope=images)[0]["models"]):
        warn(
            f"Some top images of the features of {model!r} have gone or changed, and were unlinked; "
            f"`synsight train align --model {model}` finds them again."
        )
