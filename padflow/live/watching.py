"""`padflow watch`: passes a source's frames to a watcher and writes its decisions as JSON lines."""

import json
import os
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path

from padflow.core.errors import PadflowError, VideoError
from padflow.core.records import NO_FACE, Source
from padflow.live.addresses import shown
from padflow.live.annotate import Annotation
from padflow.live.feed import Feed
from padflow.live.scorer import Scorer
from padflow.live.streams import is_live
from padflow.live.watcher import TrackDecision, Watcher
from padflow.media.decode import Decoding
from padflow.media.faces import load_detector
from padflow.media.preview import turn_remark, upright


def watch(
    scorer: Scorer,
    source: str,
    *,
    write: Callable[[str], None],
    say: Callable[[str], None],
    annotate: Path | None = None,
    clip_seconds: float | None = None,
    give_up_seconds: float | None = None,
) -> None:
    """Watch until the source ends. `write` receives the JSON lines, and `say` the messages for the operator."""
    file = None if is_live(source) else Path(source)
    if file and not os.path.exists(file):  # noqa: PTH110 (Path.exists may raise, and quote it)
        raise PadflowError(f"{shown(source)}: there is no such file. A stream's URL starts with rtsp:// or the like.")
    try:
        reader = upright(Source(file), load_detector(scorer.detector)) if file else Feed(source, say, give_up_seconds)
    except VideoError as error:
        raise PadflowError(f"{shown(source)}: {error}") from None
    if isinstance(reader, Decoding) and reader.source.rotation:
        say(f"{source}: {turn_remark(reader.source.rotation)}.")
    watcher, seen, decided = Watcher(scorer, file=file, clip_seconds=clip_seconds), 0, False

    def tell(decisions: list[TrackDecision]) -> None:
        nonlocal decided
        for decision in decisions:
            decided = True
            write(json.dumps(asdict(decision) | {"box": [round(value) for value in decision.box]}))
            if decision.alert:
                say(f"Alert: track {decision.track} is an attack at frame {decision.frame}.")

    with ExitStack() as stack:
        annotation = stack.enter_context(Annotation(annotate, file)) if annotate else None
        try:
            for frame in stack.enter_context(closing(iter(reader))):
                tell(watcher.push_frame(frame) if frame else watcher.finish())
                if frame and annotation:
                    annotation.write(frame, watcher.people, reader.fps)
                seen = frame.index + 1 if frame else seen
        except VideoError as error:
            raise PadflowError(f"{shown(source)}: {error}") from None
        finally:
            if isinstance(reader, Feed) and reader.dropped:
                say(f"{reader.dropped} frames were dropped to keep up.")
    tell(watcher.finish())
    if not decided:
        write(json.dumps({"frame": seen, "track": None, "score": None, "verdict": NO_FACE}))
    if isinstance(reader, Decoding) and reader.damage:
        say(f"{source}: {reader.damage}.")
