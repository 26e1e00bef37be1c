"""The plug-in behind `replay`, `print` and `mask`: each draw gives an attack and its sham."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from padflow.core.keys import key_of, seed_of
from padflow.core.records import ATTACK, BONA_FIDE, SHAM, Source, Video
from padflow.core.versions import ALGORITHMS
from padflow.media.encode import encoder_id
from padflow.media.faces import detector_id
from padflow.media.suffixes import VIDEO_SUFFIXES
from padflow.settings import Settings
from padflow.settings.simulator import AttackSettings
from padflow.variants import Planned, Rendered
from padflow.variants.simulator.clips import simulate_clips
from padflow.variants.simulator.draws import draw
from padflow.variants.simulator.excerpt import as_simulated


class AttackShamPairs:
    def __init__(self, kind: str, own: AttackSettings, settings: Settings, *, sham_tag: str) -> None:
        self._kind, self._settings, self._sham_tag = kind, own, sham_tag
        self._seed, self._detector = settings.seed, settings.features.detector
        self._variants = settings.variants
        # per_video is left out of the key, so that raising it keeps the earlier draws.
        chosen = own.model_dump(mode="json", exclude={"per_video"})
        tools = (ALGORITHMS["simulator"], encoder_id(), detector_id(self._detector)) if own.per_video else ()
        self._setup = key_of(kind, chosen, *tools)

    def plan(self, parent: Video) -> Sequence[Planned]:
        if parent.label != BONA_FIDE:
            return []
        kind = self._kind
        suffix = ".jpg" if parent.is_still and Path(parent.path).suffix.lower() not in VIDEO_SUFFIXES else ".mp4"
        plans, limits = [], self._limits(parent)
        for number in range(self._settings.per_video):
            recipe = {"setup": self._setup, "seed": seed_of(self._seed, parent.digest, kind, number), "suffix": suffix}
            attack, sham = recipe | limits | {"sham": False}, recipe | limits | {"sham": True}
            plans += [
                Planned(
                    tag=f"{kind}{number}", variant=kind, label=ATTACK, attack_type=kind, recipe=attack, suffix=suffix
                ),
                Planned(tag=f"{self._sham_tag}{number}", variant=SHAM, label=BONA_FIDE, recipe=sham, suffix=suffix),
            ]
        return plans

    def render(self, source: Source, outputs: Sequence[tuple[Planned, Path]]) -> Sequence[Rendered]:
        jobs = [(draw(self._settings, plan.recipe["seed"], sham=plan.recipe["sham"]), path) for plan, path in outputs]
        shared = outputs[0][0].recipe
        made = simulate_clips(source, jobs, self._detector, max_frames=shared.get("frames"), size=shared.get("size"))
        return [Rendered(drawn) for drawn in made]

    def _limits(self, parent: Video) -> dict[str, Any]:
        """Only those that cut this video, so that changing a limit keeps the clips that it does not reach."""
        clip = as_simulated(parent, self._variants)
        length = {"frames": clip.frames} if clip.frames < parent.frames else {}
        size = clip.width, clip.height
        return length | ({"size": size} if size != (parent.width, parent.height) else {})
