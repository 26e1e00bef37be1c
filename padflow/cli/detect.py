"""`padflow score`, `watch` and `export`."""

import os
import signal
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

import typer

from padflow.cli.model_choice import ModelChoice, choose, find_servable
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


@app.command()
def score(
    model: ModelArgument,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Videos, stills, or folders of them.")],
    out: Annotated[Path, typer.Option(metavar="CSV", help="The table to write; - is standard output.")] = Path("-"),
    frames: Annotated[bool, typer.Option("--frames", help="A folder's stills are the frames of one video.")] = False,
    whole: Annotated[bool, typer.Option(help="--no-whole reads only the model's ingest.max_seconds.")] = True,
    workers: WorkersOption = None,
    project: NamedProject = None,
    protocol: ProtocolOption = None,
    fold: FoldOption = None,
    seed: SeedOption = None,
    detector: DetectorOption = None,
    backbone: BackboneOption = None,
) -> None:
    """Score videos and stills into a table: path, score, verdict, and why and when a file is an attack."""
    from padflow.live.addresses import row_name
    from padflow.live.batch import score_files
    from padflow.live.inputs import listed
    from padflow.live.score_table import score_table

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    chosen = choose(ModelChoice(model, project, protocol, fold, seed, detector, backbone))
    names = listed(files, frames=frames, skipped=lambda name: say(f"{name}: skipped, as it is no video or picture"))
    verdicts = Counter[str]()
    if chosen.caveat:
        say(chosen.caveat)
    if chosen.max_seconds and not whole:
        say(f"Only the first {chosen.max_seconds:g} s of each video count, as in the evaluation.")
    results = score_files(chosen.load, names, workers, whole=whole)
    with score_table(out, [*names, *chosen.files]) as add, closing(results):
        for name, scored in zip(names, results, strict=True):
            add(name, scored)
            verdicts[scored.verdict] += 1
            if scored.remark:
                say(f"{row_name(name)}: {scored.remark}")
    say(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))


@app.command(context_settings={"allow_extra_args": True})  # Typer's error would quote them, and any password
def watch(
    context: typer.Context,
    model: ModelArgument,
    source: Annotated[
        str,
        typer.Argument(metavar="SOURCE", envvar="PADFLOW_SOURCE", help="A file, a camera's number or a stream URL."),
    ],
    annotate: Annotated[Path | None, typer.Option(metavar="OUT.mp4", help="Also write an annotated video.")] = None,
    clip_seconds: Annotated[
        float | None, typer.Option(min=0.1, metavar="S", help="Seconds of video per decision of a summary model.")
    ] = None,
    give_up_after: Annotated[
        float | None, typer.Option(min=0, metavar="S", help="Stop when a stream is gone this long. Default: never.")
    ] = None,
    project: NamedProject = None,
    protocol: ProtocolOption = None,
    fold: FoldOption = None,
    seed: SeedOption = None,
    detector: DetectorOption = None,
    backbone: BackboneOption = None,
) -> None:
    """Judge everyone in a file, a camera or a stream: a JSON line per decision."""
    if context.args:
        raise PadflowError("watch takes one MODEL and one SOURCE. Put quotes around a URL or a name with spaces.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # before NumPy is imported, whose idle threads would spin
    lines, sys.stdout = sys.stdout, sys.stderr  # keeps what libraries and plug-ins print out of the JSON lines
    try:
        import cv2

        from padflow.live.watching import watch

        cv2.setNumThreads(1)
        chosen = choose(ModelChoice(model, project, protocol, fold, seed, detector, backbone))
        watch(
            chosen.load(),
            source,
            write=lambda line: print(line, file=lines, flush=True),
            say=say,
            annotate=annotate,
            clip_seconds=clip_seconds,
            give_up_seconds=give_up_after,
        )
    except KeyboardInterrupt:
        pass
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), lines.fileno())  # or Python's last flush would complain
    finally:
        sys.stdout = lines


@app.command()
def export(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="pretrained, or a model of the project.")],
    destination: Annotated[Path, typer.Argument(metavar="DEST", help="The bundle's folder.")],
    format: Annotated[Literal["onnx", "coreml"], typer.Option(help="coreml adds a Core ML package.")] = "onnx",
    project: NamedProject = None,
    protocol: ProtocolOption = None,
    fold: FoldOption = None,
    seed: SeedOption = None,
    detector: PretrainedDetectorOption = None,
    backbone: BackboneOption = None,
) -> None:
    """Write a self-contained bundle: the network, its preprocessing, its threshold and a model card."""
    from padflow.live.export import export

    servable = find_servable(ModelChoice(model, project, protocol, fold, seed, detector, backbone), current=True)
    manifest = export(servable, destination, coreml=format == "coreml")
    if manifest.simulated_attacks:
        say("Its attacks were simulated, as its card says. Test it on real ones before you rely on it.")
    for kind in manifest.plugins:
        say(f"A bundle carries no code, and this one needs your plug-in under {kind}: install that where it runs.")
    typer.echo(destination)
