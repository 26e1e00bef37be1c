"""The verdict on a whole file, with a model that calls a blue face an attack."""

import json
from dataclasses import replace

import numpy as np
import pytest

from padflow.core.records import Source
from padflow.features import load_feature
from padflow.live.scorer import Scorer
from padflow.live.verdict import Evidence, judge
from padflow.media.pictures import png_bytes, save_picture
from padflow.models.serving.decisions import Sliding, WholeVideo
from padflow.settings import Settings
from tests.clips import write_clip
from tests.features.scenes import scene
from tests.projects import padflow

FPS = 25


def scorer(feature="crops", scheme=None, max_seconds=None):
    def predict(window):
        red, _, blue = window[:, *(slice(side // 3, 2 * side // 3) for side in window.shape[1:3])].mean((0, 1, 2))
        return 0.9 if red > blue else 0.1

    return Scorer(
        feature=load_feature(feature, Settings()),
        scheme=scheme or Sliding(),
        predict=predict,
        threshold=0.5,
        detector="auto",
        seed=0,
        max_seconds=max_seconds,
    )


LIVE = scene(("collins", 64, 56, 64), size=(128, 112))
REPLAY = np.ascontiguousarray(LIVE[..., ::-1])
DARK = np.zeros_like(LIVE)


def why(scored):
    return scored.verdict, scored.remark, scored.reason


def clip(folder, *parts):
    return write_clip(folder / "clip.mp4", [frame for frame, s in parts for _ in range(round(s * FPS))], fps=FPS)


@pytest.mark.parametrize("model", [{}, {"feature": "summary", "scheme": WholeVideo()}])
def test_three_seconds_of_replay_make_an_attack_although_the_mean_is_bona_fide(tmp_path, model):
    scored = judge(scorer(**model), clip(tmp_path, (LIVE, 7), (REPLAY, 3)))
    assert (scored.verdict, scored.reason) == ("attack", "part_of_video")
    assert scored.score >= 0.5
    assert (scored.from_seconds, scored.to_seconds) == pytest.approx((7.2, 10), abs=1.25)


def test_a_moment_of_doubt_and_a_fade_in_do_not(tmp_path):
    path = clip(tmp_path, (DARK, 0.6), (LIVE, 2.5), (REPLAY, 1), (LIVE, 2.5))
    assert why(judge(scorer(max_seconds=0.5), path)) == ("bona_fide", "", "")


def test_the_whole_file_is_read_unless_asked_otherwise(tmp_path):
    path, model = clip(tmp_path, (LIVE, 0.5), (REPLAY, 3)), scorer(max_seconds=0.5)
    assert why(judge(model, path)) == ("attack", "", "low_score")
    assert judge(model, path, whole=False).verdict == "bona_fide"


@pytest.mark.parametrize(("side", "verdict"), [(80, "attack"), (44, "bona_fide")])
def test_another_face_counts_from_half_the_size(tmp_path, side, verdict):
    picture = scene(("collins", 90, 90, 110), ("collins", 250, 90, side), size=(320, 180))
    picture[:, 180:] = picture[:, 180:, ::-1]
    save_picture(picture, tmp_path / "two.png")
    scored = judge(scorer(), tmp_path / "two.png")
    assert (scored.score, scored.verdict, scored.reason) == (0.9, verdict, "other_face" * (verdict == "attack"))


@pytest.mark.parametrize("model", [{}, {"feature": "summary", "scheme": WholeVideo()}])
@pytest.mark.parametrize("replay_seconds", [0, 1, 4])
def test_the_critical_threshold_is_where_the_verdict_turns(tmp_path, model, replay_seconds):
    path = clip(tmp_path, (LIVE, 3), (REPLAY, replay_seconds), (LIVE, 2))
    critical = Evidence(scorer(**model), Source(path)).critical_threshold()
    at, above = (judge(replace(scorer(**model), threshold=t), path) for t in (critical, np.nextafter(critical, 1)))
    assert (at.verdict, above.verdict) == ("bona_fide", "attack")
    assert (critical < 0.2) == (replay_seconds == 4)


@pytest.mark.parametrize("quarters", [0, 1, 2, 3])
def test_every_face_has_its_verdict_and_its_box_in_the_picture_as_given(quarters):
    picture = scene(("collins", 90, 90, 110), ("collins", 250, 90, 80), size=(320, 180))
    picture[:, 180:] = picture[:, 180:, ::-1]
    centres = np.zeros((180, 320), int)
    centres[90, 90], centres[90, 250] = 1, 2
    faces = judge(scorer(), png_bytes(np.ascontiguousarray(np.rot90(picture, quarters)))).faces
    assert [(face.main, face.score, face.verdict) for face in faces] == [
        (True, 0.9, "bona_fide"),
        (False, 0.1, "attack"),
    ]
    boxes = (face.box for face in faces)
    assert [np.rot90(centres, quarters)[y : y + h, x : x + w].sum() for x, y, w, h in boxes] == [1, 2]


@pytest.mark.parametrize("main_px", [140, 180, 400])
def test_a_large_still_is_searched_for_faces_of_half_the_size(main_px):
    picture = scene(("collins", 400, 400, main_px), ("collins", 1200, 400, 0.55 * main_px), size=(1600, 900))
    picture[:, 800:] = picture[:, 800:, ::-1]
    assert judge(scorer(), png_bytes(picture)).reason == "other_face"


@pytest.mark.parametrize("labelled_by", ["folders", "table", "option"])
def test_metrics_reads_the_table_of_score(tmp_path, labelled_by):
    rows = [("live", 0.9, "bona_fide"), ("live", 0.8, "attack"), ("live", "", "no_face"), ("spoof", 0.1, "attack")]
    names = [f"{label}/ann/{n}.mp4" if labelled_by == "folders" else f"{n}.mp4" for n, (label, *_) in enumerate(rows)]
    lines = [f"data/{name},{score},{verdict},,," for name, (_, score, verdict) in zip(names, rows, strict=True)]
    (tmp_path / "scores.csv").write_text("\n".join(["path,score,verdict,reason,from_seconds,to_seconds", *lines]))
    if labelled_by != "folders":
        (folder := tmp_path / ("data" if labelled_by == "table" else "elsewhere")).mkdir()
        listed = [f"{name},ann,{label}" for name, (label, *_) in zip(names, rows, strict=True)]
        (folder / "videos.csv").write_text("\n".join(["path,subject,label", *listed]))
    option = ["--labels", "elsewhere/videos.csv"] * (labelled_by == "option")
    printed = padflow("metrics", "--dev", "scores.csv", "--json", *option, cwd=tmp_path)
    dev = json.JSONDecoder().raw_decode(printed[printed.index("{") :])[0]["dev"]
    assert (dev["auc"], dev["bpcer"]) == (1, 0)
    assert dev["by_own_verdicts"] == {"apcer": 0, "bpcer": pytest.approx(2 / 3)}


def test_metrics_refuses_a_verdict_that_it_does_not_know(tmp_path):
    (tmp_path / "scores.csv").write_text("path,score,verdict\nlive/a.mp4,0.9,ok\nspoof/b.mp4,0.1,attack\n")
    assert 'line 2: the verdict is "ok"' in padflow("metrics", "--dev", "scores.csv", cwd=tmp_path, ok=False)
