import csv
import os
import re
import shutil
import time

import numpy as np
import pytest

from padflow.live import batch, pool
from padflow.live.batch import score_files
from padflow.live.bundle import open_bundle
from padflow.live.inputs import listed
from padflow.live.result import Scored
from padflow.live.verdict import judge
from padflow.media.pictures import jpeg_bytes, save_picture
from tests.clips import write_clip
from tests.live.projects import grey_is_attack, person
from tests.projects import call, padflow


def rows_of(path):
    return list(csv.reader(path.open(encoding="utf-8", newline="")))


def test_every_file_gets_a_row_in_order(bundle, clip, tmp_path):
    shutil.copy(clip, tmp_path / "=1+1.mp4")
    write_clip(tmp_path / "more" / "nobody.MP4")
    (tmp_path / "more" / "bad, é.mp4").write_text("not a video")
    save_picture(person(0, 1)[0], tmp_path / "more" / "still.png")
    (tmp_path / "more" / "notes.txt").touch()
    (tmp_path / "more" / "photo.HEIC").touch()
    (tmp_path / "more" / "loop").symlink_to(tmp_path / "more")
    (tmp_path / "empty").mkdir()
    files = ["=1+1.mp4", "more", "absent.mp4", "empty", "rtsp://me:hunter2@127.0.0.1/a"]
    said = padflow("score", bundle, *files, "--out", "out/scores.csv", "--workers", 2, cwd=tmp_path)
    header, *rows = rows_of(tmp_path / "out/scores.csv")
    assert header == ["path", "score", "verdict", "reason", "from_seconds", "to_seconds", "rotation"]
    assert [(path, verdict if not score else "scored") for path, score, verdict, *_ in rows] == [
        ("'=1+1.mp4", "scored"),
        ("more/bad, é.mp4", "error"),
        ("more/nobody.MP4", "no_face"),
        ("more/photo.HEIC", "error"),
        ("more/still.png", "scored"),
        ("absent.mp4", "error"),
        ("empty", "error"),
        ("rtsp://127.0.0.1", "error"),
    ]
    assert float(rows[0][1]) == judge(open_bundle(bundle), clip).score
    assert "more/bad, é.mp4: is not a video" in said
    assert "em was trained on simulated attacks alone" in said
    assert "hunter2" not in said


def test_a_projects_model_is_named_and_reads_whole_videos_unless_told(project, clip, tmp_path):
    scores = []
    for options in ([], ["--no-whole"]):
        said = padflow("score", "lbp", clip, "--out", tmp_path / "scores.csv", *options, cwd=project.root)
        assert ("Only the first 2.6 s" in said) == bool(options)
        scores.append(float(rows_of(tmp_path / "scores.csv")[1][1]))
    assert scores[0] != scores[1]


@pytest.mark.parametrize("out", ["clip", "link.csv", "other.mp4", "bundle/bundle.json"])
def test_no_input_is_overwritten(bundle, clip, tmp_path, out):
    shutil.copy(clip, tmp_path / "clip")
    shutil.copy(clip, tmp_path / "other.mp4")
    (tmp_path / "link.csv").symlink_to("clip")
    before = (tmp_path / out).read_bytes()
    assert "is an input" in call("padflow", "score", bundle, "clip", "--out", out, cwd=tmp_path, ok=False).stdout
    assert (tmp_path / out).read_bytes() == before


def test_frames_makes_one_video_of_a_folders_stills(tmp_path):
    for name in ("a/1.png", "a/2.png", "a/b.mp4", "a/._c.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert listed([str(tmp_path)], frames=True, skipped=print) == [str(tmp_path / "a/b.mp4"), str(tmp_path / "a")]


def test_a_folder_is_listed_by_content_and_what_is_skipped_is_named(tmp_path):
    (tmp_path / "upload").write_bytes(jpeg_bytes(person(0, 1)[0]))
    write_clip(tmp_path / "clip.mp4").rename(tmp_path / "clip.download")
    for name in ("camera.raw", "notes.txt"):
        (tmp_path / name).write_bytes(b"neither")
    skipped = []
    names = listed([str(tmp_path)], frames=False, skipped=skipped.append)
    assert [os.path.basename(name) for name in (*names, *skipped)] == ["clip.download", "upload", "camera.raw"]  # noqa: PTH119


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_file_scores_as_the_upright_one_and_says_so(bundle, tmp_path, quarters):
    save_picture(still := person(0, 1)[0], tmp_path / "upright.png")
    save_picture(np.rot90(still, quarters), tmp_path / "turned.png")
    upright, turned = (judge(open_bundle(bundle), tmp_path / name) for name in ("upright.png", "turned.png"))
    assert (turned.score, turned.rotation, upright.rotation) == (upright.score, 90 * quarters, 0)


def misbehaving(scorer, path, whole):
    if path.name == "crash":
        os._exit(1)
    if path.name == "hang":
        re.fullmatch("(a*)*b", "a" * 99)  # which never lets go of the interpreter's lock
    if path.name == "long":
        for _ in range(8):
            time.sleep(0.2)
            scorer.checked(np.zeros((1, 8, 8, 3)))
    return Scored(1.0, "bona_fide")


def with_bad_decoder():
    batch.judge = misbehaving
    return grey_is_attack()


def test_a_crash_or_a_hang_costs_one_row_and_a_long_file_none(monkeypatch):
    from tests.live.test_batch import with_bad_decoder  # under the name by which a worker can import it

    monkeypatch.setattr(pool, "HANG_SECONDS", 1.2)
    rows = list(score_files(with_bad_decoder, ["a", "crash", "b", "hang", "long"], 1, whole=True))
    assert [row.verdict for row in rows] == ["bona_fide", "error", "bona_fide", "error", "bona_fide"]
    assert "hung" in rows[3].remark
