"""What each further 1080p clip costs, without start-up: the difference between a larger set and a small one."""

import tempfile
from dataclasses import astuple
from pathlib import Path

from benchmarks.pipeline import HEADLINE, LIGHT, ours, theirs
from benchmarks.projects import make_clips
from benchmarks.timing import Comparison, Timing

FEW, MANY = 4, 24


def run() -> list[Comparison]:
    found = []
    for clips in (HEADLINE, LIGHT):
        with tempfile.TemporaryDirectory() as scratch:
            sets = [make_clips(Path(scratch, str(count)), clips._replace(number=count)) for count in (FEW, MANY)]
            padflow = _per_clip(*(ours(data).timing for data in sets))
            script, decoding = (_per_clip(*(theirs(data, *own) for data in sets)) for own in ([], ["--only", "decode"]))
        title = f"ingest + features, each added clip, {clips.name}"
        found += [
            Comparison(title, "the plain script", padflow, script, "5x"),
            Comparison(title, "decoding alone", padflow, decoding, "0.83x"),
        ]
    return found


def _per_clip(few: Timing, many: Timing) -> Timing:
    return Timing(*((b - a) / (MANY - FEW) for a, b in zip(astuple(few), astuple(many), strict=True)))
