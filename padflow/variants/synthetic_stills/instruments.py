"""The presentation attack instrument: a device or a sheet, with its holder and its surroundings."""

import cv2
import numpy as np

from padflow.variants.simulator import props, rooms
from padflow.variants.simulator.light import cast, light_of
from padflow.variants.simulator.params import Paper, Screen
from padflow.variants.simulator.planes import Array, Window, soften, warp
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.synthetic_stills.portraits import FacePlacement, Portrait
from padflow.variants.synthetic_stills.scenes import backdrop, over, random_perspective, scene, tinted

SKIN = np.array([0.78, 0.58, 0.48])


def on_instrument(
    picture: Array, medium: Screen | Paper, portrait: Portrait, place: FacePlacement, rand: Sampler, *, backlit: bool
) -> Array:
    """Show `picture`, which fills the view, on a device or a sheet, and replace everything outside it."""
    reach = int(np.hypot(*place.size))
    window = Window(-reach, -reach, reach, reach)
    body, shown = props.Canvas(window, 0.75), props.Canvas(window, 0.75)
    panel = _panel(medium, place, rand)
    skin = SKIN * rand.uniform(0.5, 1.15) * cast(rand.symmetric(0.12))
    if isinstance(medium, Screen):
        _device(body, shown, panel, medium, skin, rand)
    else:
        _sheet(body, shown, panel, skin, rand)
    to_view = place.to_view @ random_perspective(rand, 1.5 * place.face_px, 0.1) @ np.linalg.inv(body.from_source)
    drawn, inside = (warp(canvas.pixels, to_view, place.size) for canvas in (body, shown))

    around = _surround(portrait, place, rand, backlit=backlit)
    room_light = rand.log_uniform(0.15, 0.7) if backlit else rand.log_uniform(0.5, 1.2)
    shade = room_light * np.exp(0.3 * rooms.smooth_noise(rand, place.size, 4))
    thing = light_of(drawn[..., :3]) * shade[..., None]
    if isinstance(medium, Screen):
        thing += backdrop(place.size, rand) * np.float32(rand.log_uniform(0.004, 0.06))  # the bezel is glass too
        if not backlit:
            around = tinted(around, rand.log_uniform(0.3, 1.2) * cast(rand.uniform(-0.1, 0.4)))
    elif backlit:
        picture = picture * np.float32(room_light)
    around = over(thing, soften(around, rand.log_uniform(0.3, 2)), drawn[..., 3])
    return over(picture, around, inside[..., 0])


def _panel(medium: Screen | Paper, place: FacePlacement, rand: Sampler) -> Array:
    """(top left, bottom right) from the middle of the face. At least one upright or level edge is in view."""
    aspect = 1 / medium.aspect if rand.chance(0.12) else medium.aspect
    view = np.array([[-place.x, -place.y], np.subtract(place.size, (place.x, place.y))]) / place.face_px
    height = max(1.35, 1.05 / aspect) * rand.log_uniform(1, 2.1)
    half = np.array([height * aspect, height]) / 2
    spare = np.minimum(half - 0.55, 1.2).clip(0)
    middle = spare * (rand.symmetric(0.45), rand.uniform(-0.25, 0.5))
    panel = np.array([middle - half, middle + half])
    gaps = (view - panel) * [[-1], [1]]
    if gaps.max() < 0.15:
        end, axis = np.unravel_index(gaps.argmax(), gaps.shape)
        panel[end, axis] = (2 * end - 1) * max(0.5, abs(view[end, axis]) - rand.uniform(0.12, 0.4))
    return panel * place.face_px


def _device(body: props.Canvas, shown: props.Canvas, panel: Array, screen: Screen, skin: Array, rand: Sampler) -> None:
    side = float(np.min(panel[1] - panel[0]))
    radius = side * rand.sometimes(0.5, 0.03, 0.1) * (screen.form == "phone")
    if rand.chance(0.5):
        props.draw_device(body, rand, panel, screen, skin)
    else:  # with no drawn hand or stand to give it away
        chin = side * rand.sometimes(0.5, 0.03, 0.25) * (screen.form == "phone")
        outer = np.reshape(props.grown(panel, screen.bezel * side), (2, 2)) + np.array([[0, -chin], [0, chin]])
        corner = side * rand.uniform(0.05, 0.16) * (screen.form in ("phone", "tablet"))
        body.box(
            props.grown(outer, side * rand.log_uniform(0.004, 0.04)), rooms.indoor_colour(rand, 0.05, 0.7), 1.1 * corner
        )
        body.box(outer.ravel().tolist(), props.WHITE * (rand.uniform(0.7, 0.95) if rand.chance(0.2) else 0.08), corner)
        body.box(props.grown(panel, 0.005 * side), props.DARK, radius)
    picture = panel.copy()
    if rand.chance(0.35):  # a picture of another shape leaves bars, black or a page's white
        axis = int(np.argmax(panel[1] - panel[0]))
        picture[:, axis] = np.clip(panel[:, axis], *(side * rand.uniform(0.45, 0.8) * np.array([-1, 1])))
        body.box(panel.ravel().tolist(), props.WHITE * (rand.uniform(0.8, 1) if rand.chance(0.3) else 0.06), radius)
    shown.box(picture.ravel().tolist(), props.WHITE, radius)
    if screen.interface:
        controls = props.Canvas(body.window, body.factor)
        props.draw_interface(controls, rand, panel)
        covered = (controls.pixels[..., 3] > 127).view(np.uint8)
        cv2.copyTo(cv2.max(controls.pixels, (0, 0, 0, 255)), covered, body.pixels)
        cv2.copyTo(np.zeros_like(shown.pixels), covered, shown.pixels)


def _sheet(body: props.Canvas, shown: props.Canvas, panel: Array, skin: Array, rand: Sampler) -> None:
    side = float(np.min(panel[1] - panel[0]))
    margins = side * rand.sometimes(0.55, 0.02, 0.14) * rand.rng.uniform(1, 3 if rand.chance(0.3) else 1, (2, 2))
    sheet = panel + margins * [[-1], [1]]
    bow = side * rand.sometimes(0.5, -0.09, 0.09), side * rand.sometimes(0.25, -0.05, 0.05)
    held = rand.chance(0.5)
    if held and rand.chance(0.5):
        props.draw_holder(body, rand, sheet, skin, small=False)
    body.shape(_bowed(sheet, *bow), rand.uniform(0.75, 1) * cast(rand.symmetric(0.1)))
    shown.shape(_bowed(panel, *bow), props.WHITE)
    if held:
        seed, reach = rand.integer(0, 1 << 30), side * rand.uniform(0.03, 0.15)
        for canvas, colour in ((body, skin), (shown, props.DARK)):
            props.draw_fingertips(canvas, Sampler(seed, "fingers"), sheet, colour, reach=reach)


def _bowed(bounds: Array, rows: float, columns: float) -> Array:
    """The outline of a curled sheet."""
    run, ones = np.linspace(-1, 1, 13), np.ones(13)
    x, y = np.concatenate([run, ones, -run, -ones]), np.concatenate([-ones, run, ones, -run])
    points = bounds.mean(axis=0) + np.column_stack([x, y]) * (bounds[1] - bounds[0]) / 2
    return points + np.column_stack([columns * (1 - y**2), rows * (1 - x**2)])


def _surround(portrait: Portrait, place: FacePlacement, rand: Sampler, *, backlit: bool) -> Array:
    """The background, drawn from the same scenes as for live people. It usually shows the holder."""
    if not backlit and rand.chance(0.25):
        return backdrop(place.size, rand)
    unit = place.face_px
    x, y = (place.x + unit * rand.symmetric(1.8 if rand.chance(0.4) else 0.4), place.y - unit * rand.uniform(-0.2, 1.8))
    holder = FacePlacement(place.size, x, y, unit * rand.log_uniform(0.7, 2), rand.symmetric(6))
    return scene(portrait, holder, rand, backlit=backlit)
