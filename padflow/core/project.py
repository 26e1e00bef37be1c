"""Where things are in a project folder."""

import shutil
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from padflow.core.errors import PadflowError

STAGES = ("ingest", "variants", "features", "train", "evaluate", "report")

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
PLOTS = "reports/plots"
TABLES = "reports/tables"
LAST_RUN = ".padflow/last-run.json"
TEMPORARY_PREFIX = "padflow-tmp-"

FOLDERS = {
    "ingest": (MANIFEST, THUMBNAILS),
    "variants": (VARIANTS, CLIPS),
    "features": (FEATURES,),
    "train": (MODELS,),
    "evaluate": (SCORES, PLOTS),
    "report": (REPORT, TABLES),
}
FILES = {"ingest": (SPLITS, INVENTORY_PAGE), "evaluate": (METRICS,), "report": (REPORT_PAGE, GALLERY_PAGE)}

_KEY = "?" * 24
_PER_VIDEO = f"{'?' * 16}_{_KEY}"
# What padflow's own files are called in each folder. DVC is told to ignore the rest, which is the user's.
FILE_PATTERNS = {
    MANIFEST: ("receipts.parquet", "videos.parquet", "folds.parquet", "splits.csv"),
    THUMBNAILS: (f"{_PER_VIDEO}.jpg",),
    VARIANTS: ("receipts.parquet", "videos.parquet"),
    CLIPS: (f"{_PER_VIDEO}*",),
    FEATURES: ("receipts.parquet", "videos.parquet", "files.parquet", f"*/{_PER_VIDEO}.parquet"),
    MODELS: (
        *("receipts.parquet", "runs.parquet", "history.parquet"),
        *(f"*/{_KEY}/**", f"embeddings/*/??-{_KEY}.parquet", f"stills/{_PER_VIDEO}.parquet"),
    ),
    SCORES: (
        *("receipts.parquet", "scores.parquet", "decisions.parquet", "thresholds.parquet", "heads.parquet"),
        *("results.json", "audit-data.json", "audit-models.json"),
        *("bob/*/*.seed*.csv", f"embeddings/*/??-{_KEY}.parquet"),
    ),
    REPORT: ("receipts.parquet",),
    PLOTS: ("roc.csv", "bitrate.csv", "training.csv"),
    TABLES: tuple(
        f"{stem}.{suffix}"
        for stem in ("*-real-*", "*-simulated-*", "audit", "audit-*", "videos", "failed-videos", "protocols")
        for suffix in ("csv", "tex")
    ),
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
        """Those that a killed run left. Only the holder of the project's lock may call this."""
        for folder in self.tmp_dir.glob(f"{TEMPORARY_PREFIX}*"):
            shutil.rmtree(folder, ignore_errors=True)
