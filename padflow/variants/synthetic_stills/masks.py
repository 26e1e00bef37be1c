"""A printed face that is cut out, and held up or worn."""

from dataclasses import replace

from padflow.variants.simulator.canvas import Canvas
from padflow.variants.simulator.cutouts import draw_cutout, eyes_of
from padflow.variants.simulator.planes import Array
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.synthetic_stills.backdrops import backdrop
from padflow.variants.synthetic_stills.compositing import image_of, painted
from padflow.variants.synthetic_stills.portraits import FacePlacement, Material, Portrait
from padflow.variants.synthetic_stills.scenes import scene


def as_mask(
    printed: Array, portrait: Portrait, material: Material, place: FacePlacement, rand: Sampler, worn_share: float
) -> tuple[Array, Array]:
    """The view, and where the paper is in it. `printed` fills the view."""
    worn, wearer = rand.chance(worn_share), rand.choice(material.portraits)
    if worn or rand.chance(0.7):
        behind = scene(wearer, material, _behind(place, rand, worn=worn), rand, backlit=False)
    else:
        behind = backdrop(material, place.size, rand)
    canvas, matte = Canvas(place.size, place.to_view), portrait.placed(place)[1] if rand.chance(0.6) else None
    eyes = eyes_of(portrait.face, portrait.eyes) * (-1 if place.mirrored else 1, 1)
    cover = draw_cutout(canvas, image_of(printed), rand, eyes=eyes, skin=wearer.skin, worn=worn, matte=matte)
    return painted(canvas, behind), cover


def _behind(place: FacePlacement, rand: Sampler, *, worn: bool) -> FacePlacement:
    slack = place.face_px * (0.04 if worn else 0.2)
    return replace(
        place,
        x=place.x + rand.symmetric(slack),
        y=place.y + rand.symmetric(slack),
        face_px=place.face_px * (rand.uniform(0.85, 1.1) if worn else rand.uniform(0.6, 1)),
        roll_degrees=place.roll_degrees + rand.symmetric(5),
    )
