"""The store as its readers see it: with the summaries of stills, which are stored only if a model reads them."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from padflow.core.errors import PadflowError
from padflow.core.keys import seed_of
from padflow.core.records import Image, Source, Video
from padflow.settings import Settings
from padflow.settings.file import load_settings
from padflow.stages.sources import has_bytes_of, source_of
from padflow.store import tables
from padflow.store.reader import Store

SUMMARY = "summary"


class StoreWithSources(Store):
    def stream_images(self, video_id: str, feature: str) -> Iterator[Image]:
        if feature == SUMMARY and (still := self._without_summary(video_id)):
            return iter([self._computed(still, SUMMARY)])
        return super().stream_images(video_id, feature)

    def overview(self, video_id: str) -> Image:
        """Of a still, its plain picture. Fusing it with itself takes ten times as long, and changes little."""
        still = self._without_summary(video_id)
        return self._computed(still, f"{SUMMARY}@first") if still else super().overview(video_id)

    def overview_key(self, video_id: str) -> object:
        still = self._without_summary(video_id)
        return [still.digest, still.rotation] if still else super().overview_key(video_id)

    def has_overview(self, video_id: str) -> bool:
        still = self._without_summary(video_id)
        return self._source(still) is not None if still else super().has_overview(video_id)

    def _without_summary(self, video_id: str) -> Video | None:
        return None if self.has(video_id, SUMMARY) else self._stills.get(video_id)

    @cached_property
    def _stills(self) -> dict[str, Video]:
        videos = tables.videos_of(tables.current_videos(self.project))
        return {video.video_id: video for video in videos if video.is_still and self.has(video.video_id, "crops")}

    @cached_property
    def _settings(self) -> Settings:
        return load_settings(self.project.params)

    def _source(self, still: Video) -> Source | None:
        """None if the file is not here as it was ingested."""
        source = source_of(self.project, self._settings, still) if still.dataset in self._settings.datasets else None
        return source if source and has_bytes_of(source, still) else None

    def _computed(self, still: Video, feature: str) -> Image:
        """The same pixels that the features stage would store."""
        from padflow.features import Clip, load_feature
        from padflow.media.decode import Decoding

        if not (source := self._source(still)):
            raise PadflowError(
                f"The summary of {still.path} is computed from that file, which is absent here or has changed. "
                "To store the summaries of stills, add summary to features.extra and run where the files are."
            )
        rows: list[Mapping[str, Any]] = []
        clip = Clip(seed_of(self._settings.seed, still.digest))
        extractor = load_feature(feature, self._settings, self.project.root).start(clip, rows.append)
        for frame in Decoding(source):
            extractor.add(frame)
        extractor.finish()
        return rows[0]["pixels"]
