import shutil

from skimage.data import astronaut

from padflow.core.project import CLIPS, GALLERY_PAGE, REPORT_PAGE
from tests.clips import write_clip
from tests.stages import make_project, run_stages


def test_the_gallery_shows_the_videos_while_they_are_here_and_their_features_after(tmp_path):
    project = make_project(tmp_path, "models=[]", "variants.replay.per_video=1", "variants.bitrate.kbps=[15]")
    for n in range(3):
        write_clip(
            project / f"data/bona_fide/p{n}/clip.mp4", [astronaut()[n * 8 : n * 8 + 288 : 2, 40:424:2].copy()] * 3
        )
    run_stages(project, "ingest", "variants", "features", "train", "evaluate", "report")
    report, gallery = ((project / page).read_text() for page in (REPORT_PAGE, GALLERY_PAGE))
    titles = (
        "Raw video",
        "Simulated replay",
        "Sham",
        "Copy at 15 kbit/s",
        "Weight of the mean frame",
        "Fused summary",
    )
    assert all(f'alt="{title}' in gallery for title in titles)
    assert "is not here" not in gallery

    shutil.rmtree(project / "data")
    shutil.rmtree(project / CLIPS)
    assert run_stages(project, "evaluate", "report") == {"evaluate": [], "report": ["gallery"]}
    assert (project / REPORT_PAGE).read_text() == report
    without = (project / GALLERY_PAGE).read_text()
    assert "is not here" in without
    assert without.count("<img") == gallery.count("<img")
