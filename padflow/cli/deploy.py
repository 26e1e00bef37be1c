"""`padflow calibrate` and `serve`."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from padflow.cli.model_choice import ModelChoice, bundle_folder, choose, find_servable
from padflow.cli.options import (
    BackboneOption,
    DetectorOption,
    FoldOption,
    ModelArgument,
    NamedProject,
    PretrainedDetectorOption,
    ProtocolOption,
    SeedOption,
    WorkersOption,
    say,
)
from padflow.core.errors import PadflowError

app = typer.Typer()


def _rate(text: str) -> float:
    with suppress(ValueError):
        if 0 < (rate := float(text[:-1]) / 100 if text.endswith("%") else float(text)) < 1:
            return rate
    raise typer.BadParameter(f'"{text}" is not a rate between 0 and 1. For five per cent, write 0.05 or 5%.')


@app.command()
def calibrate(
    model: ModelArgument,
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A folder dataset: <label>/<subject>/, or videos.csv.")],
    destination: Annotated[Path, typer.Argument(metavar="DEST", help="The new bundle's folder.")],
    apcer: Annotated[
        float | None, typer.Option(parser=_rate, metavar="X", help="Accept at most this share of each attack type.")
    ] = None,
    bpcer: Annotated[
        float | None, typer.Option(parser=_rate, metavar="X", help="Reject at most this share of live faces.")
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="How to read DATA, such as datasets.main.table=index.csv."),
    ] = None,
    workers: WorkersOption = None,
    project: NamedProject = None,
    protocol: ProtocolOption = None,
    fold: FoldOption = None,
    seed: SeedOption = None,
    detector: PretrainedDetectorOption = None,
    backbone: BackboneOption = None,
) -> None:
    """Write a bundle whose threshold is set on your own files. Without a target, both error rates are made equal."""
    if apcer and bpcer:
        raise PadflowError("One threshold meets one target. Give --apcer or --bpcer, not both.")
    if others := [one for one in assignments or () if not one.startswith("datasets.main.")]:
        raise PadflowError(f"--set {others[0]}: calibrate reads only the settings under datasets.main.")
    from padflow.live import calibration
    from padflow.live.calibration.operating_point import Target
    from padflow.project.progress_bar import progress_bar
    from padflow.settings import Settings
    from padflow.settings.file import with_overrides

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    choice = ModelChoice(model, project, protocol, fold, seed, detector, backbone)
    if folder := bundle_folder(choice):
        choice.refuse(("detector",), "is for pretrained. A threshold holds for the bundle's own face detector.")
    with progress_bar("calibrate"):
        found = calibration.calibrate(
            folder or find_servable(choice, current=True),
            data,
            destination,
            Target("APCER", apcer) if apcer else Target("BPCER", bpcer) if bpcer else Target(),
            dataset=with_overrides(Settings(), assignments or ()).datasets["main"],
            workers=workers,
            plugin_project=choice.plugin_project,
        )
    typer.echo(f"{found.text()}\nThe bundle is in {destination}.")


@app.command()
def serve(
    model: ModelArgument,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 picks a free port.")] = 8000,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="A non-loopback address needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, typer.Option(envvar="PADFLOW_TOKEN", metavar="SECRET", help="Clients send it as a bearer token.")
    ] = None,
    max_mb: Annotated[float, typer.Option(min=0.001, metavar="MB", help="The largest upload.")] = 50,
    queue: Annotated[int, typer.Option(min=0, metavar="N", help="Requests that may wait for a worker.")] = 32,
    timeout: Annotated[float, typer.Option(min=1, metavar="S", help="The longest time for scoring one file.")] = 60,
    ssl_certfile: Annotated[Path | None, typer.Option(metavar="PEM", help="Serve HTTPS with this certificate.")] = None,
    ssl_keyfile: Annotated[Path | None, typer.Option(metavar="PEM", help="The certificate's key.")] = None,
    workers: WorkersOption = None,
    project: NamedProject = None,
    protocol: ProtocolOption = None,
    fold: FoldOption = None,
    seed: SeedOption = None,
    detector: DetectorOption = None,
    backbone: BackboneOption = None,
) -> None:
    """Score over HTTP: POST /score takes a file as its body, and GET / is a page for trying it with a camera."""
    if ssl_keyfile and not ssl_certfile:
        raise PadflowError("--ssl-keyfile needs --ssl-certfile.")
    from padflow.live import service
    from padflow.live.service.uploads import Limits

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    chosen = choose(ModelChoice(model, project, protocol, fold, seed, detector, backbone))
    if chosen.caveat:
        say(chosen.caveat)
    with suppress(KeyboardInterrupt):
        service.serve(
            chosen.load,
            host=host,
            port=port,
            token=token,
            limits=Limits(round(max_mb * 1e6), queue, timeout),
            workers=workers,
            certificate=(ssl_certfile, ssl_keyfile) if ssl_certfile else None,
            say=say,
        )
