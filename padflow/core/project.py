"""Where things are in a project folder."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

from padflow.core.errors import PadflowError

STAGES = ("ingest", "variants", "features", "train", "evaluate", "report")

# Paths relative to the project. A stage owns its folders: it deletes whatever it did not put there.
MANIFEST = "store/manifest"
THUMBNAILS = "store/thumbnails"
VARIANTS = "store/variants"
CLIPS = "store/clips"
FEATURES = "store/features"
MODELS = "store/models"
SCORES = "store/scores"
REPORT = "store/report"
SPLITS = "store/splits.csv"
SPLITS_COPY = f"{MANIFEST}/splits.csv"
RECEIVED = "received"
FORGOTTEN = "forgotten.txt"
REPORT_PAGE = "reports/index.html"
GALLERY_PAGE = "reports/gallery.html"
INVENTORY_PAGE = "reports/inventory.html"
METRICS = "reports/metrics.json"
PLOTS = "reports/plots"
TABLES = "reports/tables"

FOLDERS = {
    "ingest": (MANIFEST, THUMBNAILS),
    "variants": (VARIANTS, CLIPS),
    "features": (FEATURES,),
    "train": (MODELS,),
    "evaluate": (SCORES, PLOTS),
    "report": (REPORT, TABLES),
}


@dataclass(frozen=True)
class Project:
    """A folder with `params.yaml`. `project / "store"` is a path inside it."""

    root: Path

    @classmethod
    def at(cls, folder: str | PathLike[str]) -> Self:
        project = cls(Path(folder).expanduser().resolve())
        if not project.params.is_file():
            raise PadflowError(
                f"{project.root} is not a padflow project: it has no params.yaml. "
                "Name one with --project, or make one with `padflow init`."
            )
        return project

    def __truediv__(self, relative: str) -> Path:
        return self.root / relative

    @property
    def params(self) -> Path:
        return self.root / "params.yaml"

    @property
    def scratch(self) -> Path:
        """State that belongs to this machine and is never versioned."""
        return self.root / ".padflow"
