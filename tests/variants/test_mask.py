import numpy as np
import pytest

from padflow.settings.simulator import MaskEffects, MaskSettings
from padflow.variants.simulator.draws import draw
from padflow.variants.simulator.planes import Planes
from padflow.variants.simulator.renderer import Renderer
from padflow.variants.simulator.subject import Subject, union
from tests.features.scenes import face_box, scene

SIZE, START, END = (320, 240), 120, 180
ONLY_PAPER = dict.fromkeys(MaskEffects.model_fields, False) | {"tone": True}


def frame_at(x):
    return scene(("collins", x, 100, 70), size=SIZE)


def filmed(worn_share, seed, *, sham):
    """The first and the last frame, while the person walks to the right."""
    boxes = [face_box(x, 100, 70) for x in (START, END)]
    subject = Subject(frame_at(START), boxes[0], union(boxes), boxes)
    renderer = Renderer(draw(MaskSettings(worn_share=worn_share, effects=ONLY_PAPER), seed, sham=sham), subject)
    places = [*range(START, END, 10), *[END] * 8]
    frames = [renderer.render(Planes.of(frame_at(x)), n / 30).rgb(SIZE).astype(int) for n, x in enumerate(places)]
    return frames[0], frames[-1]


@pytest.mark.parametrize("worn_share", [0, 1])
@pytest.mark.parametrize("seed", range(3))
def test_the_paper_covers_the_face_and_moves_with_it(worn_share, seed):
    attacks, shams = (filmed(worn_share, seed, sham=sham) for sham in (False, True))
    middles = []
    for attack, sham in zip(attacks, shams, strict=True):
        # The camera meters the face, so the wall's brightness may differ.
        gap = np.abs(attack - sham - np.median(attack - sham, axis=(0, 1))).max(axis=2)[60:140]
        middles.append(np.median(np.nonzero(gap > 12)[1]))
    assert middles[0] == pytest.approx(START, abs=20)
    assert middles[1] - middles[0] == pytest.approx(END - START, abs=6)


def test_the_share_decides_which_masks_are_worn():
    worn = [[draw(MaskSettings(worn_share=share), seed).medium.worn for seed in range(20)] for share in (0, 0.5, 1)]
    assert [set(drawn) for drawn in worn] == [{False}, {False, True}, {True}]
