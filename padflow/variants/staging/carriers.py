"""What carries an attack's picture: a device or a sheet, with its holder and a place around it."""

import cv2
import numpy as np

from padflow.variants.simulator import props, rooms
from padflow.variants.simulator.dice import Dice
from padflow.variants.simulator.light import cast, light_of
from padflow.variants.simulator.planes import Array, Window, soften, warp
from padflow.variants.simulator.take import Paper, Screen
from padflow.variants.staging.portraits import Layout, Portrait
from padflow.variants.staging.scenes import askew, backdrop, over, scene, tinted

SKIN = np.array([0.78, 0.58, 0.48])


def carried(
    picture: Array, medium: Screen | Paper, portrait: Portrait, layout: Layout, dice: Dice, *, backlit: bool
) -> Array:
    """`picture` fills the view. What lies beyond the screen or the sheet is replaced."""
    reach = int(np.hypot(*layout.size))
    window = Window(-reach, -reach, reach, reach)
    body, shown = props.Canvas(window, 0.75), props.Canvas(window, 0.75)
    panel = _panel(medium, layout, dice)
    skin = SKIN * dice.between(0.5, 1.15) * cast(dice.around(0.12))
    if isinstance(medium, Screen):
        _device(body, shown, panel, medium, skin, dice)
    else:
        _sheet(body, shown, panel, skin, dice)
    to_view = layout.to_view @ askew(dice, 1.5 * layout.face_px, 0.1) @ np.linalg.inv(body.from_source)
    drawn, inside = (warp(canvas.pixels, to_view, layout.size) for canvas in (body, shown))

    around = _surround(portrait, layout, dice, backlit=backlit)
    room_light = dice.ratio(0.15, 0.7) if backlit else dice.ratio(0.5, 1.2)
    shade = room_light * np.exp(0.3 * rooms.mottle(dice, layout.size, 4))
    thing = light_of(drawn[..., :3]) * shade[..., None]
    if isinstance(medium, Screen):
        thing += backdrop(layout.size, dice) * np.float32(dice.ratio(0.004, 0.06))  # the bezel is glass too
        if not backlit:
            around = tinted(around, dice.ratio(0.3, 1.2) * cast(dice.between(-0.1, 0.4)))
    elif backlit:
        picture = picture * np.float32(room_light)
    around = over(thing, soften(around, dice.ratio(0.3, 2)), drawn[..., 3])
    return over(picture, around, inside[..., 0])


def _panel(medium: Screen | Paper, layout: Layout, dice: Dice) -> Array:
    """(top left, bottom right) from the middle of the face. At least one upright or level edge is in view."""
    aspect = 1 / medium.aspect if dice.chance(0.12) else medium.aspect
    view = np.array([[-layout.x, -layout.y], np.subtract(layout.size, (layout.x, layout.y))]) / layout.face_px
    height = max(1.35, 1.05 / aspect) * dice.ratio(1, 2.1)
    half = np.array([height * aspect, height]) / 2
    spare = np.minimum(half - 0.55, 1.2).clip(0)
    middle = spare * (dice.around(0.45), dice.between(-0.25, 0.5))
    panel = np.array([middle - half, middle + half])
    gaps = (view - panel) * [[-1], [1]]
    if gaps.max() < 0.15:
        end, axis = np.unravel_index(gaps.argmax(), gaps.shape)
        panel[end, axis] = (2 * end - 1) * max(0.5, abs(view[end, axis]) - dice.between(0.12, 0.4))
    return panel * layout.face_px


def _device(body: props.Canvas, shown: props.Canvas, panel: Array, screen: Screen, skin: Array, dice: Dice) -> None:
    side = float(np.min(panel[1] - panel[0]))
    radius = side * dice.sometimes(0.5, 0.03, 0.1) * (screen.form == "phone")
    if dice.chance(0.5):
        props.draw_device(body, dice, panel, screen, skin)
    else:  # with no drawn hand or stand to give it away
        chin = side * dice.sometimes(0.5, 0.03, 0.25) * (screen.form == "phone")
        outer = np.reshape(props.grown(panel, screen.bezel * side), (2, 2)) + np.array([[0, -chin], [0, chin]])
        corner = side * dice.between(0.05, 0.16) * (screen.form in ("phone", "tablet"))
        body.box(props.grown(outer, side * dice.ratio(0.004, 0.04)), rooms.paint(dice, 0.05, 0.7), 1.1 * corner)
        body.box(outer.ravel().tolist(), props.WHITE * (dice.between(0.7, 0.95) if dice.chance(0.2) else 0.08), corner)
        body.box(props.grown(panel, 0.005 * side), props.DARK, radius)
    picture = panel.copy()
    if dice.chance(0.35):  # a picture of another shape leaves bars, black or a page's white
        axis = int(np.argmax(panel[1] - panel[0]))
        picture[:, axis] = np.clip(panel[:, axis], *(side * dice.between(0.45, 0.8) * np.array([-1, 1])))
        body.box(panel.ravel().tolist(), props.WHITE * (dice.between(0.8, 1) if dice.chance(0.3) else 0.06), radius)
    shown.box(picture.ravel().tolist(), props.WHITE, radius)
    if screen.interface:
        controls = props.Canvas(body.window, body.factor)
        props.draw_interface(controls, dice, panel)
        covered = (controls.pixels[..., 3] > 127).view(np.uint8)
        cv2.copyTo(cv2.max(controls.pixels, (0, 0, 0, 255)), covered, body.pixels)
        cv2.copyTo(np.zeros_like(shown.pixels), covered, shown.pixels)


def _sheet(body: props.Canvas, shown: props.Canvas, panel: Array, skin: Array, dice: Dice) -> None:
    side = float(np.min(panel[1] - panel[0]))
    margins = side * dice.sometimes(0.55, 0.02, 0.14) * dice.rng.uniform(1, 3 if dice.chance(0.3) else 1, (2, 2))
    sheet = panel + margins * [[-1], [1]]
    bow = side * dice.sometimes(0.5, -0.09, 0.09), side * dice.sometimes(0.25, -0.05, 0.05)
    held = dice.chance(0.5)
    if held and dice.chance(0.5):
        props.draw_holder(body, dice, sheet, skin, small=False)
    body.shape(_bowed(sheet, *bow), dice.between(0.75, 1) * cast(dice.around(0.1)))
    shown.shape(_bowed(panel, *bow), props.WHITE)
    if held:
        seed, reach = dice.count(0, 1 << 30), side * dice.between(0.03, 0.15)
        for canvas, colour in ((body, skin), (shown, props.DARK)):
            props.draw_fingertips(canvas, Dice(seed, "fingers"), sheet, colour, reach=reach)


def _bowed(bounds: Array, rows: float, columns: float) -> Array:
    """The outline of a curled sheet."""
    run, ones = np.linspace(-1, 1, 13), np.ones(13)
    x, y = np.concatenate([run, ones, -run, -ones]), np.concatenate([-ones, run, ones, -run])
    points = bounds.mean(axis=0) + np.column_stack([x, y]) * (bounds[1] - bounds[0]) / 2
    return points + np.column_stack([columns * (1 - y**2), rows * (1 - x**2)])


def _surround(portrait: Portrait, layout: Layout, dice: Dice, *, backlit: bool) -> Array:
    """The same kinds of place as live people stand in, mostly with the person behind what they hold."""
    if not backlit and dice.chance(0.25):
        return backdrop(layout.size, dice)
    unit = layout.face_px
    x, y = layout.x + unit * dice.around(1.8 if dice.chance(0.4) else 0.4), layout.y - unit * dice.between(-0.2, 1.8)
    holder = Layout(layout.size, x, y, unit * dice.ratio(0.7, 2), dice.around(6))
    return scene(portrait, holder, dice, backlit=backlit)
