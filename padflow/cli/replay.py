"""`padflow replay`: one simulated replay, with no project."""

from pathlib import Path
from typing import Annotated

import typer

from padflow.cli.options import AutoDetectorOption
from padflow.core.errors import PadflowError, VideoError, suggest

app = typer.Typer()

CLIP_SUFFIXES = (".mp4", ".mov", ".mkv")
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png")


@app.command()
def replay(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A video, a still or a folder of frames.")],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A clip (.mp4, .mov, .mkv) or one frame (.jpg, .png).")],
    device: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="monitor-4k, laptop-fhd, laptop-retina, tablet, phone, phone-sideways or television. "
            "Default: by seed.",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Decides every random choice.")] = 0,
    sham: Annotated[bool, typer.Option("--sham", help="The same camera with no screen.")] = False,
    detector: AutoDetectorOption = "auto",
) -> None:
    """Simulate a replay attack on one video, and print the values drawn as JSON."""
    import json

    import cv2

    from padflow.core.files import atomic
    from padflow.core.outputs import is_signed, require_replaceable, signature
    from padflow.core.records import Source
    from padflow.settings.simulator import DEVICES, ReplaySettings
    from padflow.variants.simulator.clips import simulate_clips
    from padflow.variants.simulator.draws import draw

    if device is not None and device.lower() not in DEVICES:
        raise PadflowError(f'--device "{device}" is not a device. {suggest(device, DEVICES)}')
    if not source.exists():
        raise PadflowError(f"{source} does not exist.")
    if out.is_dir() or out.suffix.lower() not in CLIP_SUFFIXES + PICTURE_SUFFIXES:
        raise PadflowError(f"{out} should name a file that ends in {', '.join(CLIP_SUFFIXES + PICTURE_SUFFIXES)}.")
    require_replaceable(out, [source], is_signed("replay"))
    cv2.setNumThreads(1)
    params = draw(ReplaySettings(devices=(device.lower(),)) if device else ReplaySettings(), seed, sham=sham)
    try:
        with atomic(out) as draft:
            (drawn,) = simulate_clips(Source(source), [(params, draft)], detector, signature("replay"))
    except VideoError as error:
        raise PadflowError(f"{source}: {error}") from None
    except OSError as error:
        raise PadflowError(f"{out} cannot be written: {error.strerror}.") from None
    print(json.dumps(drawn))
