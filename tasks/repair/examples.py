"""What a repair learns from and is checked on: which images show each context, and swapped copies of some."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from ...core.progress import say
from ...ml.heads import Linear
from ...ml.presence import likeliest_exceptions, spread_presence
from ...ml.repair import Examples
from ...results.audits import Finding
from ..audit import Investigation
from .parts import Part

# Images whose context is swapped, over all shortcuts. Each costs two passes of the network.
FITTING_HOSTS, HELD_OUT_HOSTS = 240, 60
# Images that the text-image model looks at, besides the audit's. A probe on the features judges the rest.
FITTING_LOOKS, HELD_OUT_LOOKS = 160, 120


def gather(
    found: Investigation, shortcuts: Sequence[Finding], fitting: Part, held_out: Part
) -> tuple[Examples, Examples]:
    """Examples to fit on, and to check on. Nothing of the second has any bearing on the first."""
    most = FITTING_HOSTS + HELD_OUT_HOSTS + FITTING_LOOKS + HELD_OUT_LOOKS
    count = min(most, len(fitting.images) + len(held_out.images))
    say(f"That looks for the context in up to {count} images, and swaps it in some of them.")
    examples = _with_swaps(found, shortcuts, fitting, FITTING_HOSTS)
    tests = _with_swaps(found, shortcuts, held_out, HELD_OUT_HOSTS)
    real, sampled = len(fitting.images), {image.key for image in found.sample}
    known = examples.swapped[:, None] == np.arange(len(shortcuts))
    presence = examples.contexts.astype(np.float32)

    def look(rows: np.ndarray) -> Linear:
        presence[rows], known[rows] = found.presence(shortcuts, [fitting.images[row] for row in rows]), True
        with threadpool_limits(1, "blas"):  # A few hundred rows are too few to share out.
            return spread_presence(examples.features, presence, known)

    audited = np.flatnonzero([image.key in sampled for image in fitting.images])
    probe = look(np.union1d(audited, examples.origins[real:]))  # Both kinds have been read already.
    unread = np.flatnonzero(~known[:real, 0])
    if len(unread):
        guesses = probe.logits(examples.features[unread])
        probe = look(
            unread[likeliest_exceptions(guesses, examples.labels[unread], examples.owners)[:FITTING_LOOKS]]
        )
    contexts = np.where(known, presence, probe.logits(examples.features)) >= 0.5

    seen = probe.logits(held_out.features)
    seen[:HELD_OUT_LOOKS] = found.presence(shortcuts, held_out.images[:HELD_OUT_LOOKS])
    held = np.concatenate([seen >= 0.5, tests.contexts[len(seen) :]])
    return replace(examples, contexts=contexts), replace(tests, contexts=held)


def _with_swaps(found: Investigation, shortcuts: Sequence[Finding], part: Part, budget: int) -> Examples:
    """The part's images, whose contexts are yet to be found, and then the swapped ones."""
    owners, rows = np.array([found.output(each) for each in shortcuts]), np.arange(len(part.images))
    width, share = part.features.shape[1], budget // len(shortcuts) // 2
    blocks = [(part.features, rows, -1, False)]
    preferred = np.argsort(~part.unseen, kind="stable")
    for at, shortcut in enumerate(shortcuts):
        own = part.labels[preferred] == owners[at]
        hosts = np.concatenate([preferred[own][:share], preferred[~own][:share]])
        swaps = found.swaps(shortcut, [part.images[row] for row in hosts])
        for batch, has in ((swaps.present, True), (swaps.absent, False)):
            blocks.append((batch.features[:, -width:], hosts[swaps.rows], at, has))
    features, origins, kinds, has = zip(*blocks, strict=True)
    sizes, origins = list(map(len, origins)), np.concatenate(origins)
    swapped = np.repeat(kinds, sizes)
    contexts = (swapped[:, None] == np.arange(len(owners))) & np.repeat(has, sizes)[:, None]
    return Examples(
        np.concatenate(features),
        part.labels[origins],
        contexts,
        swapped,
        origins,
        part.unseen[origins],
        owners,
    )
