"""A run with default settings from raw videos to the report, against padflow 0.1.0 with the same three models."""

import tempfile
from pathlib import Path

from benchmarks.projects import SHARED_FACES, bring_up_to_date, ffmpeg, new_project, released_code
from benchmarks.timing import SHARED, Comparison

MODELS = "models=[robust, summary-gru, em]"
PEOPLE, FRAMES = 20, 150
HAND_HELD = "crop=1280:720:40+30*sin(t*1.3):300+25*sin(t*0.9),noise=alls=5:allf=t"


def run() -> list[Comparison]:
    with tempfile.TemporaryDirectory() as scratch:
        faces = Path(scratch, "faces/data")
        faces.parent.mkdir()
        faces.symlink_to(SHARED / "data/faces")
        portraits = filmed_portraits(Path(scratch, "portraits/data"))
        return [
            compare("the shared faces", faces, *SHARED_FACES),
            compare(f"{PEOPLE} portraits as 720p clips of {FRAMES} frames", portraits),
        ]


def filmed_portraits(folder: Path) -> Path:
    """Clips that had no part in any choice of design: open portraits under a moving, noisy camera."""
    for portrait in sorted((SHARED / "data/open/portraits").glob("stock-*.jpg"))[:PEOPLE]:
        clip = folder / "bona_fide" / portrait.stem / "clip.mp4"
        clip.parent.mkdir(parents=True)
        picture = f"scale=760:760,pad=1360:1320:300:280,fillborders=300:300:280:280:smear,{HAND_HELD},format=yuv420p"
        ffmpeg(
            "-loop", 1, "-i", portrait, "-vf", picture, "-frames:v", FRAMES, "-preset", "ultrafast", "-b:v", "4M", clip
        )
    return folder


def compare(name: str, data: Path, *settings: str) -> Comparison:
    with released_code(data.with_name("released")):
        released = bring_up_to_date(new_project(data, MODELS, *settings), "report")
    ours = bring_up_to_date(new_project(data, MODELS, *settings), "report")
    return Comparison(f"a default run on {name}", "padflow 0.1.0", ours.timing, released.timing, "2x")
