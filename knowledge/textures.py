"""Phrases for pictures that everyday words do not fit, such as "vertical lines" and "grainy texture"."""

from .linking.lexicon import Lexicon
from .looks import Looks, Trait, basic_colours

# Each mark has its synset and its looks; a / joins opposites.
_MARKS = {
    ("lines", "line.n.04"): "thin/thick long/short straight/curved/winding vertical/horizontal/diagonal "
    "parallel/crossing",
    ("streaks", "stripe.n.05"): "faint/bold long/short vertical/horizontal/diagonal",
    ("spots", "spot.n.05"): "tiny/large round/elongated scattered/dense",
    ("patches", "spot.n.05"): "small/large irregular/rectangular scattered/dense",
    ("cracks", "crack.n.01"): "fine/deep straight/branching",
    ("blocks", "block.n.03"): "small/large scattered/dense regular/irregular",
}
_TEXTURES = {
    ("edges", "edge.n.01"): "sharp/blurred/jagged",
    ("texture", "texture.n.01"): "smooth/rough fine/coarse uniform/blotchy grainy mottled speckled wrinkled "
    "wavy fibrous woven porous bumpy bubbly flaky grooved hazy marbled scaly smeared stained swirly veined",
    ("pattern", "form.n.03"): "grid striped checkered patchwork dotted mesh zigzag "
    "honeycomb/circular/irregular",
}


def texture_looks(lexicon: Lexicon) -> Looks:
    """Colours, marks and textures, which any picture has."""
    surface = Trait("surface", "surface.n.02", colours := basic_colours(lexicon))
    tones = [
        Trait(text, surface.head, ("dark", "pale", "bright"), text, True)
        for colour, text in zip(colours, surface.texts, strict=True)
        if colour not in ("black", "white")
    ]
    listed = [
        Trait(noun, head, looks.split("/"))
        for (noun, head), own in (_MARKS | _TEXTURES).items()
        for looks in own.split()
    ]
    # SigLIP would find green cracks in anything green, so an image must have cracks of some shape first.
    # It would also give a gray ground's colour to the marks on it.
    coloured = [Trait(noun, head, sorted({*colours} - {"gray"}), noun) for noun, head in _MARKS]
    return Looks([surface], [*listed, *tones, *coloured])
