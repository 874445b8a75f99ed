"""What benchmarks/vocabulary.py is told: the branches of WordNet that can be seen, and words outside them."""

import re

BRANCHES = (
    *("artifact.n.01", "animal.n.01", "plant.n.02", "fungus.n.01", "natural_object.n.01", "food.n.01"),
    *("food.n.02", "geological_formation.n.01", "body_of_water.n.01", "land.n.02", "land.n.04"),
    *("tract.n.01", "vegetation.n.01", "biome.n.01", "municipality.n.01", "sky.n.01", "cloud.n.02"),
    *("aerosol.n.01", "external_body_part.n.01", "horny_structure.n.01", "animal_material.n.01"),
    *("earth.n.02", "rock.n.02", "paper.n.01", "sign.n.02", "publication.n.01", "currency.n.01"),
    *("athlete.n.01", "musician.n.01", "chromatic_color.n.01", "achromatic_color.n.01"),
    *("visual_signal.n.01",),
)
# Within those, what is too small or too far to see, and what no image should be said to show unasked.
HIDDEN = (
    *("microorganism.n.01", "chemical.n.01", "celestial_body.n.01", "genitalia.n.01", "body.n.01"),
    *(
        "vitamin.n.01",
        "cell.n.02",
        "medicine.n.02",
        "narcotic.n.01",
        "stimulant.n.02",
        "homo.n.02",
        "worker.n.03",
    ),
    *("particle.n.02", "elementary_particle.n.01", "universe.n.01", "breast.n.02", "buttocks.n.01"),
)
# What surrounds the camera. Such a word is said of a whole image.
SCENES = (
    *("room.n.01", "area.n.05", "establishment.n.04", "facility.n.01", "municipality.n.01"),
    *("workplace.n.01", "building_complex.n.01", "passageway.n.01", "floor.n.02", "housing.n.01"),
)
# Common words that say too little about a region. Most such words are found by rule, and these escape it.
VAGUE = {"machine.n.01", "instrument.n.01", "system.n.01", "surface.n.01", "article.n.02", "land.n.02"}
PLACES = ("building.n.01", "tract.n.01")
# A kind of these is more than a region can show: trees need not be a forest, nor water a lake.
LANDSCAPES = (
    *("vegetation.n.01", "body_of_water.n.01", "land.n.04", "land.n.02", "shore.n.01", "beach.n.01"),
    *("tract.n.01", "thoroughfare.n.01"),
)
WATER = "body_of_water.n.01"  # It is called water, which a region can show.

# People, materials, weather, textures and marks of the picture have no branch that is visible as a whole.
# The people are those whom dress or equipment shows. WordNet's others include judgements and slurs.
_LISTED = """
person.n.01 man.n.01 woman.n.01 child.n.01 baby.n.01 crowd.n.01 fisherman.n.01 soldier.n.01
police_officer=policeman.n.01 firefighter=fireman.n.04 cook.n.01 bride.n.01 dancer.n.01 cowboy.n.01
astronaut.n.01 clown.n.02 scuba_diver.n.01 rider.n.03 eye.n.01 ear.n.01 nose.n.01 mouth.n.02 tooth.n.01
tongue.n.01 wing.n.01 tail.n.01 fin.n.06 bone.n.01 water=body_of_water.n.01 ice.n.01 snow.n.02 fire.n.03
wave.n.01 rainbow.n.01 sunset.n.02 sun.n.01 moon.n.01 shadow.n.01 lightning.n.01 wood.n.01
metal=metallic_element.n.01 plastic.n.01 rust.n.01 steel.n.01 rubber.n.01 cardboard.n.01 gravel.n.01
garbage.n.01 black.n.01 white.n.02 stripes=stripe.n.05 polka_dots=polka_dot.n.01 checks=check.n.10 grid.n.01
crack.n.01 scratch.n.10 stain.n.01 bubble.n.01 text.n.01 watermark.n.02 logo.n.01 border.n.05 blur.n.01
ruler=rule.n.12 arrow.n.01 caption.n.03 handwriting.n.01 number=numeral.n.01 bar_code.n.01 seaweed.n.01
rain.n.01 beak.n.02 crest.n.05 toilet.n.02
"""
LISTED = {re.split("[=.]", each)[0].replace("_", " "): each.rpartition("=")[2] for each in _LISTED.split()}

# Kinds of picture that everyday words do not fit.
FOREIGN = (
    "a satellite image.",
    "a low resolution satellite image of land.",
    "a microscope image.",
    "a histology slide.",
    "an x-ray image.",
    "an mri scan.",
    "an ultrasound image.",
    "a grayscale texture of a surface.",
    "a grayscale image of a steel surface defect.",
    "random noise.",
    "a spectrogram.",
    "a blank image.",
    "a blurry abstract texture.",
    "a retinal fundus image.",
    "a dermoscopy image.",
)
