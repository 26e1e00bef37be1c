"""The 1080p sets of `pipeline` at four times the size, where start-up counts for less. It runs only when named."""

import tempfile
from pathlib import Path

from benchmarks.pipeline import HEADLINE, LIGHT, compare
from benchmarks.projects import make_clips
from benchmarks.timing import Comparison


def run() -> list[Comparison]:
    with tempfile.TemporaryDirectory() as scratch:
        sets = [clips._replace(number=4 * clips.number) for clips in (HEADLINE, LIGHT)]
        return [found for clips in sets for found in compare(clips, make_clips(Path(scratch, str(clips.kbps)), clips))]
