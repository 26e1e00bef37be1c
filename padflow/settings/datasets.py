"""Settings of the ingest stage: where the videos are, and how they are split."""

from pydantic import PositiveFloat

from padflow.settings.section import Section


class DatasetSettings(Section):
    kind: str = "folder"
    path: str = "data"
    """relative to the project, or absolute; only ever read"""


class IngestSettings(Section):
    max_seconds: PositiveFloat | None = None
    """use only the start of each video"""


class ProtocolSettings(Section):
    kind: str = "holdout"
