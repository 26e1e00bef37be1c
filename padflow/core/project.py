"""Where things are in a project folder."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, Self

from padflow.core.errors import PadflowError

RECEIPTS = "receipts.parquet"

# Paths relative to the project.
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
MAIN_METRICS = "reports/summary.json"
PLOTS = "reports/plots"
TABLES = "reports/tables"
LAST_RUN = ".padflow/last-run.json"
TEMPORARY_PREFIX = "padflow-tmp-"


@dataclass(frozen=True)
class Out:
    """A file or a folder that a stage writes."""

    path: str
    patterns: Sequence[str] = ()
    """for a folder, what padflow's own files in it are called. DVC is told to ignore the rest, which is the user's."""
    kept_by: Literal["dvc", "dvc, not pushed", "git", "nobody"] = "dvc"
    """who keeps its versions"""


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
    def state_dir(self) -> Path:
        """Records that belong to this machine and are never versioned."""
        return self.root / ".padflow"

    @property
    def tmp_dir(self) -> Path:
        """For what is too large or too private for the system's temporary folder."""
        return self.state_dir / "tmp"

    def temporary_folder(self) -> TemporaryDirectory[str]:
        self.tmp_dir.mkdir(parents=True, exist_ok=True)
        return TemporaryDirectory(prefix=TEMPORARY_PREFIX, dir=self.tmp_dir)

    def remove_temporary_folders(self) -> None:
        """Remove the folders that a killed run left. Only the holder of the project's lock may call this."""
        for folder in self.tmp_dir.glob(f"{TEMPORARY_PREFIX}*"):
            shutil.rmtree(folder, ignore_errors=True)
