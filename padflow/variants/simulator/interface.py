"""What a screen shows besides the picture: a player, a social feed, a broadcast's captions, a web page or a desktop.

`panel` and `picture` are each (top left, bottom right).
"""

import numpy as np

from padflow.variants.simulator.canvas import DARK, WHITE, Canvas
from padflow.variants.simulator.params import Screen
from padflow.variants.simulator.planes import Array
from padflow.variants.simulator.rooms import indoor_colour
from padflow.variants.simulator.sampler import Sampler


def draw_interface(canvas: Canvas, rand: Sampler, panel: Array, screen: Screen) -> None:
    unit = 0.03 * float(np.min(panel[1] - panel[0]))
    if screen.aspect < 1:
        _status_bar(canvas, rand, panel, unit)
        rand.choice((_player, _feed))(canvas, rand, panel, unit)
    else:
        desk = screen.form in ("monitor", "laptop")
        rand.choice((_player, _broadcast, _desktop) if desk else (_player, _broadcast))(canvas, rand, panel, unit)


def draw_page(canvas: Canvas, rand: Sampler, panel: Array, picture: Array, paper: Array) -> None:
    """Rows of text, buttons and thumbnails in the parts of the panel that the picture leaves free."""
    (left, top), (right, bottom) = panel
    unit = 0.03 * min(right - left, bottom - top)
    ink = WHITE * (0.15 if paper.mean() > 0.5 else 0.8)
    above, below = (left, top, right, picture[0, 1]), (left, picture[1, 1], right, bottom)
    before, after = (left, top, picture[0, 0], bottom), (picture[1, 0], top, right, bottom)
    for start, y, end, last in (above, below, before, after):
        while (y := y + unit * rand.uniform(2.5, 5)) < last - 3 * unit and end - start > 8 * unit:
            width = (end - start - 4 * unit) * rand.uniform(0.3, 1)
            if rand.chance(0.3):
                height = min(unit * rand.log_uniform(2.5, 12), last - y)
                canvas.box((start + 2 * unit, y, start + 2 * unit + width, y + height), _accent(rand), unit)
                y += height - 2 * unit
            else:
                canvas.text(rand, start + 2 * unit, y, width, unit * rand.uniform(1.3, 2.2), ink)


def _accent(rand: Sampler) -> Array:
    return rand.rng.uniform(0.05, 1, 3) if rand.chance(0.5) else indoor_colour(rand, 0.2, 1)


def _status_bar(canvas: Canvas, rand: Sampler, panel: Array, unit: float) -> None:
    (left, top), (right, _) = panel
    canvas.box((left, top, right, top + 3 * unit), DARK, opacity=rand.uniform(0.4, 1))
    for x in (*(left + unit * np.arange(3, 6.5, 0.9)), *(right - unit * np.arange(4, 8.5, 1.5))):
        canvas.box((x, top + unit * rand.uniform(1, 1.4), x + 0.65 * unit, top + 2.1 * unit), WHITE, 0.15 * unit)


def _player(canvas: Canvas, rand: Sampler, panel: Array, unit: float) -> None:
    (left, _), (right, bottom) = panel
    canvas.box((left, bottom - 6 * unit, right, bottom), DARK, opacity=rand.uniform(0.4, 1))
    y, start, end = bottom - 4.8 * unit, left + 2 * unit, right - 2 * unit
    played = rand.uniform(start, end)
    canvas.box((start, y - 0.12 * unit, end, y + 0.12 * unit), WHITE * 0.55)
    canvas.box((start, y - 0.12 * unit, played, y + 0.12 * unit), rand.choice((WHITE, np.array([1, 0.1, 0.1]))))
    canvas.disc(played, y, 0.45 * unit, WHITE)
    for step in (-5, 0, 5):
        arrow = np.array([(-0.7, -0.8), (0.7, 0), (-0.7, 0.8)]) * (-1 if step < 0 else 1) + (step, -2.4)
        canvas.shape(arrow * unit + ((left + right) / 2, bottom), WHITE)


def _feed(canvas: Canvas, rand: Sampler, panel: Array, unit: float) -> None:
    (left, _), (right, bottom) = panel
    for row in range(rand.integer(3, 6)):
        canvas.disc(right - 3 * unit, bottom - unit * (9 + 5 * row), unit * rand.uniform(0.7, 1.2), WHITE)
    for row in range(rand.integer(1, 3)):
        width = (right - left) * rand.uniform(0.3, 0.75)
        canvas.text(rand, left + 2 * unit, bottom - unit * (7 + 2.5 * row), width, 1.8 * unit, WHITE)


def _broadcast(canvas: Canvas, rand: Sampler, panel: Array, unit: float) -> None:
    (left, top), (right, bottom) = panel
    x = rand.choice((left + 2 * unit, right - 10 * unit))
    canvas.box((x, top + 2 * unit, x + 8 * unit, top + 5.5 * unit), _accent(rand), unit * rand.uniform(0, 1.7))
    canvas.text(rand, x + unit, top + 2.5 * unit, 6 * unit, 2.5 * unit, WHITE)
    height, inset, band = unit * rand.uniform(2, 4), unit * rand.uniform(0, 8), _accent(rand)
    y = bottom - height - unit * rand.uniform(0.5, 3)
    if rand.chance(0.7):
        canvas.box((left + inset, y, right - inset, y + height), band)
    canvas.text(rand, left + inset, y, right - left - 2 * inset, height, DARK if band.mean() > 0.6 else WHITE)


def _desktop(canvas: Canvas, rand: Sampler, panel: Array, unit: float) -> None:
    (left, top), (right, bottom) = panel
    bar = WHITE * rand.choice((0.15, 0.9))
    canvas.box((left, top, right, top + 2 * unit), bar)
    canvas.text(rand, left + unit, top + 0.4 * unit, (right - left) / 3, 1.2 * unit, 1 - bar)
    canvas.box((left, bottom - 2.4 * unit, right, bottom), bar)
    for x in rand.uniform(left, (left + right) / 2) + 2.3 * unit * np.arange(rand.integer(4, 11)):
        canvas.box((x, bottom - 1.9 * unit, x + 1.4 * unit, bottom - 0.5 * unit), _accent(rand), 0.3 * unit)
