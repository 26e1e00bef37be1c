"""The bitrate ladder: copies of a video that differ from it only by compression."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from padflow.core.records import BITRATE, Source, Video
from padflow.core.versions import ALGORITHMS
from padflow.media.encode import encoder_id
from padflow.media.two_pass import Copy, TwoPass
from padflow.media.user_ffmpeg import UserFfmpeg, ffmpeg_id
from padflow.media.video_info import probe
from padflow.settings import Settings
from padflow.settings.bitrate import BitrateSettings
from padflow.variants import Planned, Rendered

TOLERANCE = 0.05
"""A copy further than this from its target is flagged."""
_CLOSE_ENOUGH = 0.03
_TRIES = 4


def create(settings: Settings) -> "BitrateLadder":
    return BitrateLadder(settings.variants.bitrate)


def rates_below(video: Video, rates: Sequence[int]) -> list[int]:
    """A copy at or above its source's rate would pass for more than it holds. A still has no bits per second."""
    return [kbps for kbps in rates if not video.is_still and not 0 < video.bitrate_kbps <= kbps]


class BitrateLadder:
    def __init__(self, settings: BitrateSettings) -> None:
        self._settings = settings

    def plan(self, parent: Video) -> Sequence[Planned]:
        return [
            Planned(
                tag=f"{kbps}kbps",
                variant=BITRATE,
                label=parent.label,
                attack_type=parent.attack_type,
                recipe={**self._recipe, "kbps": kbps},
                suffix=self._settings.ffmpeg.suffix if self._settings.encoder == "ffmpeg" else ".mp4",
                target_kbps=kbps,
            )
            for kbps in rates_below(parent, self._settings.kbps)
        ]

    @cached_property
    def _recipe(self) -> dict[str, Any]:
        recipe = {"bitrate": ALGORITHMS["bitrate"], "encoder": encoder_id(), "preset": self._settings.preset}
        if self._settings.encoder == "ffmpeg":
            return recipe | {"ffmpeg": self._settings.ffmpeg.recipe(), "version": ffmpeg_id(self._settings.ffmpeg)}
        return recipe

    def render(self, source: Source, outputs: Sequence[tuple[Planned, Path]]) -> Sequence[Rendered]:
        paths = {plan.recipe["kbps"]: path for plan, path in outputs}
        with TemporaryDirectory(prefix="padflow-") as scratch:
            if self._settings.encoder == "ffmpeg":
                encode = UserFfmpeg(source, Path(scratch), self._settings.preset, self._settings.ffmpeg).encode
            else:
                encode = TwoPass(source, Path(scratch), self._settings.preset).encode
            # Attempts are written beside the outputs, so that a killed run leaves no face outside the project.
            tries = [Copy(path.with_stem(f"{path.stem}-try"), kbps, kbps) for kbps, path in paths.items()]
            try:
                achieved = _hit_targets(encode, tries, paths)
            finally:
                for copy in tries:
                    copy.path.unlink(missing_ok=True)
        return [Rendered(remark=_remark(kbps, achieved[kbps])) for kbps in paths]


def _hit_targets(
    encode: Callable[[Sequence[Copy]], None], copies: Sequence[Copy], paths: Mapping[int, Path]
) -> dict[int, float]:
    """Encode every rate, retry those that miss for as long as they improve, and keep the closest attempt of each."""
    achieved: dict[int, float] = {}
    for _ in range(_TRIES):
        encode(copies)
        again = []
        for copy in copies:
            target, kbps = copy.target_kbps, probe(Source(copy.path)).bitrate_kbps
            miss = abs(kbps - target)
            progress = abs(achieved.get(target, math.inf) - target) - miss
            if progress > 0:
                achieved[target] = kbps
                copy.path.replace(paths[target])
            if miss > _CLOSE_ENOUGH * target and progress > miss / 10:
                correction = min(max(target / kbps, 0.5), 2)
                again.append(copy._replace(request_kbps=max(1, round(copy.request_kbps * correction))))
        copies = again
    return achieved


def _remark(target_kbps: int, achieved_kbps: float) -> str:
    if abs(achieved_kbps / target_kbps - 1) <= TOLERANCE:
        return ""
    return f"cannot reach {target_kbps} kbps: the nearest that this clip gives is {achieved_kbps:.0f} kbps"
