import re
from dataclasses import asdict, replace

import PIL.Image
import pytest

from padflow.core.errors import PadflowError, VideoError
from padflow.core.records import ATTACK, BONA_FIDE, Source, Video
from padflow.media.decode import Decoding
from padflow.media.faces import load_detector
from padflow.media.video_info import probe
from padflow.settings import Settings
from padflow.settings.file import with_overrides
from padflow.variants import replay
from padflow.variants.simulator import clips
from padflow.variants.simulator.subject import centre, find_subject
from tests.clips import moving, write_clip
from tests.variants.simulator.benches import FACE, grey, portrait

PARENT = Video(video_id="v", path="a.mp4", dataset="d", subject="s", label=BONA_FIDE, digest="0", frames=6)


def variant(*assignments):
    return replay.create(with_overrides(Settings(), assignments))


def render(source, folder, *assignments, parent=PARENT):
    folder.mkdir(exist_ok=True)
    made = variant("variants.replay.per_video=1", *assignments)
    outputs = [(plan, folder / f"{plan.tag}{plan.suffix}") for plan in made.plan(parent)]
    made.render(source, outputs)
    return [path for _, path in outputs]


def test_each_replay_comes_with_a_bona_fide_sham():
    plans = [(plan.tag, plan.variant, plan.label, plan.attack_type) for plan in variant().plan(PARENT)]
    assert plans[:2] == [("replay0", "replay", ATTACK, "replay"), ("sham0", "sham", BONA_FIDE, "")]
    assert len(plans) == 4


def test_an_attack_gets_no_variants():
    assert variant().plan(replace(PARENT, label=ATTACK)) == []


def test_more_per_video_keeps_the_earlier_draws():
    assert variant("variants.replay.per_video=3").plan(PARENT)[:4] == variant().plan(PARENT)


def test_the_recipe_follows_the_seed_the_content_and_the_settings_but_not_the_name():
    first = variant().plan(PARENT)[0]
    assert first == variant().plan(replace(PARENT, video_id="w", path="b.mp4"))[0]
    assert first != variant().plan(replace(PARENT, digest="1"))[0]
    for assignment in ("seed=1", "variants.replay.effects.moire=false", "variants.replay.devices=[phone]"):
        assert first != variant(assignment).plan(PARENT)[0]


@pytest.mark.parametrize("size", [(96, 64), (97, 63)])
@pytest.mark.parametrize("seed", [0, 1])
def test_container_facts_cannot_tell_a_replay_from_its_sham(tmp_path, size, seed):
    times = [0, 0.04, 0.05, 0.2, 0.24, 0.4]
    source = Source(write_clip(tmp_path / "in.mp4", moving(6, *size), times=times))

    def facts(path):
        probed = {k: v for k, v in asdict(probe(Source(path))).items() if k not in ("size_bytes", "bitrate_kbps")}
        return probed, re.search(rb"x264 - core[^\0]+", path.read_bytes())[0]

    attack, sham = render(source, tmp_path, f"seed={seed}")
    assert facts(attack) == facts(sham)
    assert attack.read_bytes() != sham.read_bytes()
    for path in (attack, sham):
        frames = list(Decoding(Source(path)))
        assert [frame.time_seconds for frame in frames] == pytest.approx(times, abs=1e-4)
        assert (frames[0].width, frames[0].height) == size


def test_outputs_that_take_a_second_decode_are_the_same(tmp_path, monkeypatch):
    source = Source(write_clip(tmp_path / "in.mp4", frames=4))
    at_once = render(source, tmp_path / "a")
    monkeypatch.setattr(clips, "PIXELS_AT_ONCE", 1)
    assert [path.read_bytes() for path in render(source, tmp_path / "b")] == [path.read_bytes() for path in at_once]


def test_a_still_gives_stills_of_one_quality(tmp_path):
    PIL.Image.fromarray(portrait()).save(tmp_path / "in.png")
    paths = render(Source(tmp_path / "in.png"), tmp_path, parent=replace(PARENT, path="in.PNG", frames=1))
    with PIL.Image.open(paths[0]) as attack, PIL.Image.open(paths[1]) as sham:
        assert (attack.format, attack.size, attack.quantization) == ("JPEG", (256, 192), sham.quantization)


@pytest.mark.parametrize(
    "name", ["nasa_13013_rotated.mp4", "bear-vp9-odd-dimensions.webm", "h264_10bits.mp4", "100_0306.AVI"]
)
def test_awkward_files_keep_their_displayed_size_and_frames(shared, tmp_path, name):
    source = Source(shared / "data/formats" / name, max_seconds=0.3)
    original, made = probe(source), probe(Source(render(source, tmp_path)[0]))
    assert (made.width, made.height, made.frames) == (original.width, original.height, original.frames)


def test_a_face_that_shows_only_between_the_sampled_frames_is_found(tmp_path):
    frames = [portrait() if 14 <= index <= 16 else grey(256, 192) for index in range(90)]
    subject = find_subject(Source(write_clip(tmp_path / "late.mp4", frames)), load_detector("auto"))
    assert centre(subject.face) == pytest.approx(centre(FACE), abs=8)


@pytest.mark.parametrize(("faceless", "start"), [(0, 0), (20, 30), (60, 0)])
def test_a_long_video_is_simulated_from_its_first_face_on(tmp_path, faceless, start):
    frames = [grey(256, 192) if index < faceless else portrait() for index in range(60)]
    source, parent = Source(write_clip(tmp_path / "in.mp4", frames)), replace(PARENT, frames=60)
    made = variant("variants.replay.per_video=1", "variants.max_simulated_frames=8")
    outputs = [(plan, tmp_path / f"{plan.tag}.mp4") for plan in made.plan(parent)]
    assert [own.drawn["first_frame"] for own in made.render(source, outputs)] == [start, start]
    for _, path in outputs:
        clip = list(Decoding(Source(path)))
        assert [frame.time_seconds for frame in clip] == pytest.approx([n / 25 for n in range(8)], abs=1e-4)
        assert bool(load_detector("auto").detect(clip[0].rgb())) == (faceless < 60)


@pytest.mark.parametrize(("name", "frames"), [("in.mp4", 2), ("in.png", 1)])
def test_a_large_source_is_simulated_smaller(tmp_path, name, frames):
    PIL.Image.fromarray(portrait()).save(tmp_path / "in.png")
    write_clip(tmp_path / "in.mp4", [portrait()] * 2)
    parent = replace(PARENT, path=name, frames=frames, width=256, height=192)
    for path in render(Source(tmp_path / name), tmp_path, "variants.max_simulated_side=130", parent=parent):
        made = probe(Source(path))
        assert (made.width, made.height, made.frames) == (128, 96, frames)


def test_a_limit_changes_only_the_clips_that_it_cuts():
    unlimited = variant("variants.max_simulated_frames=null", "variants.max_simulated_side=null")
    within = replace(PARENT, frames=75, width=1080, height=1920)
    assert variant().plan(within) == unlimited.plan(within)
    for beyond in (replace(within, frames=76), replace(within, height=1922)):
        assert variant().plan(beyond) != unlimited.plan(beyond) == unlimited.plan(within)


def test_a_file_that_is_no_video_is_that_videos_error(tmp_path):
    (tmp_path / "in.mp4").write_text("not a video")
    with pytest.raises(VideoError):
        render(Source(tmp_path / "in.mp4"), tmp_path)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("devices=[fone]", 'Did you mean "phone"'),
        ("effects.moiree=false", 'Did you mean "moire"'),
        ("scenes={fill: 0, room: 0}", "both 0"),
        ("own_devices.phone={}", "built-in device"),
        ("own_devices.kiosk.gamma=[2.4, 2.0]", r"should be \[low, high\]"),
    ],
)
def test_a_bad_setting_is_explained(assignment, message):
    with pytest.raises(PadflowError, match=message):
        variant(f"variants.replay.{assignment}")
