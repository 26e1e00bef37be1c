"""Single frames with no encoder, cheap enough to draw while training."""

from typing import Any, NamedTuple

from padflow.core.records import Box, Image
from padflow.settings.simulator import AttackSettings
from padflow.variants.simulator.draws import draw
from padflow.variants.simulator.planes import Planes, project, scaled
from padflow.variants.simulator.renderer import Renderer
from padflow.variants.simulator.subject import Subject, centre


class Still(NamedTuple):
    image: Image
    face: Box
    """where the face now is"""
    drawn: dict[str, Any]


def simulate_still(
    image: Image,
    seed: int,
    settings: AttackSettings,
    *,
    sham: bool = False,
    face: Box | None = None,
    longest_px: int | None = None,
) -> Still:
    """A photograph of `image` on a screen, on paper or as a mask, by the type of `settings`, or else its sham.

    `face` is in `image`; without it the face is taken to be near the middle. A picture larger than `longest_px` is
    shrunk first. The same seed gives an attack and a sham with the same camera and the face in the same place.
    """
    factor = min(1.0, (longest_px or max(image.shape)) / max(image.shape[:2]))
    image = scaled(image, factor)
    subject = Subject.at(image, Box(*(factor * value for value in face)) if face else None)
    renderer = Renderer(draw(settings, seed, sham=sham), subject)
    filmed = renderer.render(Planes.of(image), 0.0).rgb(subject.size)
    x, y = project(renderer.framing.shake(0.0) @ renderer.framing.rest, [centre(subject.face)])[0].tolist()
    width, height = (renderer.framing.zoom * side for side in subject.face[2:])
    return Still(filmed, Box(x - width / 2, y - height / 2, width, height), renderer.drawn())
