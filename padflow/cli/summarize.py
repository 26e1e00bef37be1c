"""`padflow summarize`."""

from pathlib import Path
from typing import Annotated

import typer

from padflow.core.errors import PadflowError, VideoError

NOISE_SIGMA = 0.005  # a project's default, repeated because the settings take longer to import than a short clip does

app = typer.Typer()


@app.command()
def summarize(
    video: Annotated[Path, typer.Argument(metavar="IN", exists=True, help="A video, a still or a folder of frames.")],
    out: Annotated[Path, typer.Argument(metavar="OUT.png", dir_okay=False, help="The picture to write.")],
    noise_sigma: Annotated[
        float, typer.Option(metavar="S", help="The standard deviation of the noise before the Wiener filter; 0 is off.")
    ] = NOISE_SIGMA,
) -> None:
    """Write one video's fused summary at full size. Needs no project."""
    from padflow.core.files import atomic
    from padflow.core.keys import digest_of, seed_of
    from padflow.core.outputs import is_signed, require_replaceable, signature
    from padflow.core.records import Source
    from padflow.features.fusion import fuse
    from padflow.features.fusion.span import Span
    from padflow.media.decode import Decoding
    from padflow.media.pictures import save_picture

    if not 0 <= noise_sigma <= 1:
        raise PadflowError(f"--noise-sigma is {noise_sigma}. Give a number from 0 to 1, where 1 is white.")
    if out.suffix.lower() != ".png":
        raise PadflowError(f"{out}: the summary is a PNG file. Give a name that ends in .png.")
    require_replaceable(out, [video], is_signed("summarize"))

    decoding = Decoding(Source(video))
    try:
        frames = iter(decoding)
        span = Span(next(frames))
        for frame in frames:
            span.add(frame)
    except VideoError as error:
        raise PadflowError(f"{video}: {error}") from error
    seed = seed_of(0, digest_of(video))  # as in a project whose seed is 0
    summary = fuse(span.first.rgb(), span.mean(), noise_sigma=noise_sigma, seed=seed)
    try:
        with atomic(out) as draft:
            save_picture(summary, draft, comment=signature("summarize"))
    except OSError as error:
        raise PadflowError(f"{out} cannot be written: {error.strerror}.") from error
    if decoding.damage:
        typer.echo(f"{video}: {decoding.damage}. The summary is of the {span.frames} frames that decoded.", err=True)
    typer.echo(out)
