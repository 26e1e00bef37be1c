import json
import shutil

import numpy as np
import pytest

import padflow as library
from padflow.core.errors import PadflowError
from padflow.evaluation.scores import Scores
from padflow.live.bundle import CARD, MANIFEST
from padflow.live.calibration.operating_point import Target
from padflow.media.pictures import save_picture
from tests.clips import scene
from tests.live.projects import in_grey, person
from tests.projects import digests, padflow


def scores(live=(), **attacks):
    types = [""] * len(live) + [name for name, own in attacks.items() for _ in own]
    return Scores(np.concatenate([live, *attacks.values()]), np.array(types) == "", np.array(types, object))


@pytest.mark.parametrize(("files", "rate"), [(10, 0.1), (25, 0.1), (100, 0.05), (39, 0.05)])
def test_new_files_keep_to_the_target_on_average(files, rate):
    """With uniform scores, the threshold itself is the share of new files below it."""
    draws = np.random.default_rng(0).random((2000, files))
    bpcer = np.mean([Target("BPCER", rate).threshold(scores(live)) for live in draws])
    apcer = 1 - np.mean([Target("APCER", rate).threshold(scores(replay=own)) for own in draws])
    for achieved in (bpcer, apcer):
        assert rate - 1 / (files + 1) < achieved < rate + 0.003


def test_apcer_holds_for_the_worst_type_even_where_scores_tie():
    own = scores(replay=np.linspace(0, 0.2, 30), print=np.full(10, 0.7))
    assert 0.7 < Target("APCER", 0.1).threshold(own) < 0.7001


@pytest.mark.parametrize(
    ("target", "given", "message"),
    [
        (Target("BPCER", 0.01), scores(np.ones(40)), "needs 100 live files with a face, and there are 40.* 0.025 or"),
        (Target("BPCER", 0.1), scores(replay=np.ones(40)), "there are 0"),
        (Target("APCER", 0.1), scores(np.ones(40)), "needs 10 attacks with a face, and there are 0"),
        (Target("APCER", 0.1), scores(replay=np.ones(40), mask=np.ones(9)), 'of the type "mask"'),
        (Target(), scores(np.ones(40)), "--bpcer"),
    ],
)
def test_a_target_that_the_files_cannot_support_is_refused(target, given, message):
    with pytest.raises(PadflowError, match=message):
        target.threshold(given)


@pytest.fixture
def data(tmp_path):
    """Twenty live stills of five people, a copy, one with nobody, and a broken one."""
    for number in range(5):
        (tmp_path / f"data/live/someone{number}").mkdir(parents=True)
        for frame, picture in enumerate(person(number, 28)[::7]):
            save_picture(picture, tmp_path / f"data/live/someone{number}/{'abcd'[frame]}.png")
    shutil.copy(tmp_path / "data/live/someone0/a.png", tmp_path / "data/live/someone0/copy.png")
    save_picture(scene(), tmp_path / "data/live/someone0/nobody.png")
    (tmp_path / "data/live/someone0/broken.png").write_text("broken")
    return tmp_path / "data"


def test_live_faces_alone_set_a_bpcer(data, pretrained_bundle, tmp_path):
    said = padflow("calibrate", "pretrained", data, tmp_path / "mine", "--bpcer", "20%")
    detector = library.Detector(tmp_path / "mine")
    assert [detector.score(path).verdict for path in data.glob("*/*/?.png")].count("attack") == 3
    card = (tmp_path / "mine" / CARD).read_text()
    for text in (said, card):
        assert f"**{detector.threshold:.6g}**" in text
        assert "| BPCER | calibration | 20 | 5 |" in text
        assert "| 15.0% |" in text
        assert "No attack had a part" in text
    assert all(name in said for name in ("copy.png", "nobody.png", "broken.png"))
    assert "someone" not in card
    assert "Credits and terms" in card
    changed = digests(tmp_path / "mine").items() - digests(pretrained_bundle).items()
    assert {name for name, _ in changed} == {CARD, MANIFEST}


def test_a_bundle_is_calibrated_again_in_place_and_a_refusal_leaves_it(data, bundle):
    for rate in (0.1, 0.5):
        padflow("calibrate", bundle, data, bundle, "--bpcer", rate)
    card, before = (bundle / CARD).read_text(), digests(bundle)
    assert (card.count("## Calibration"), card.count("## Before calibration"), card.count("## Limits")) == (1, 1, 1)
    assert "at most 50%" in card
    for options, message in [
        (["--bpcer", 0.001], "needs 1,000 live files"),
        (["--bpcer", 0.046], "there are 20"),  # known only once the faces are found
        (["--bpcer", 5], "0.05 or 5%"),
        (["--bpcer", 0.1, "--apcer", 0.1], "not both"),
    ]:
        assert message in padflow("calibrate", bundle, data, bundle, *options, ok=False)
    assert "something other than a bundle" in padflow("calibrate", bundle, data, data, "--bpcer", 0.1, ok=False)
    assert digests(bundle) == before


def test_test_files_are_measured_but_set_nothing(data, bundle, tmp_path):
    for number in range(5):
        (data / f"spoof/someone{number}").mkdir(parents=True)
        save_picture(in_grey(person(number, 1))[0], data / f"spoof/someone{number}/a.png")
    rows = [
        f"{path.relative_to(data)},{path.parent.name},{path.parts[-3]},{'test' * (path.parent.name == 'someone4')}"
        for path in data.glob("*/*/?.png")
    ]
    thresholds = []
    for name, own in (("all", rows), ("without-test", [row for row in rows if not row.endswith("test")])):
        (data / "list.csv").write_text("\n".join(["path,subject,label,split", *own]))
        said = padflow("calibrate", bundle, data, tmp_path / name, "--set", "datasets.main.table=list.csv")
        assert ("| APCER, attack | test | 1 | 1 |" in said) == (name == "all")
        thresholds.append(json.loads((tmp_path / name / MANIFEST).read_text())["threshold"])
    assert thresholds[0] == thresholds[1] != json.loads((bundle / MANIFEST).read_text())["threshold"]
