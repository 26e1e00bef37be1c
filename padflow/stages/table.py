"""The stages, in the order in which they run.

`dvc.yaml`, the stage commands, the flows and the files that `forget` removes all come from this table. Each entry
imports its module only when it is asked for its steps, so that `padflow --help` can read the table and stay quick.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from padflow.core import project as paths
from padflow.core.errors import PadflowError, suggest
from padflow.core.keys import GROUP_MARK
from padflow.core.project import Out

if TYPE_CHECKING:
    from padflow.core.plugins import Kind
    from padflow.settings import Settings
    from padflow.stages.context import Job, StageContext, StageOutput


class Step(NamedTuple):
    task: str
    """the name of the Prefect task that runs its jobs"""
    plan: Callable[[StageContext], list[Job]]
    """gives a job for each result that the stage's cache lacks, once the earlier steps have run; it writes nothing"""


class StageCode(NamedTuple):
    steps: Sequence[Step]
    output: Callable[[StageContext], StageOutput]
    """gives the stage's tables, once every step has run; it writes nothing"""


@dataclass(frozen=True, kw_only=True)
class Stage:
    name: str
    summary: str
    code: Callable[[], StageCode]
    params: Sequence[str]
    """the settings that it reads"""
    outs: Sequence[Out]
    """the first is the folder that holds its `receipts.parquet`"""
    deps: Sequence[str] = ()
    """the outputs of other stages that it reads"""
    plugins: Sequence[Kind] = ()
    """the kinds of plug-in that it calls"""
    per_video: bool = False
    """True if each of its results comes from one video. `forget` then keeps those of other people."""


STAGES: dict[str, Stage] = {}

KEY = "?" * 24
PER_VIDEO = f"{'?' * 16}_{KEY}"
PER_GROUP = PER_VIDEO + GROUP_MARK
GROUP_PASSES = 2
"""The second pass takes the stills of a group that failed one by one."""
EMBEDDINGS = f"embeddings/*/??-{KEY}.parquet"
TABLE_NAMES = ("*-real-*", "*-simulated-*", "audit", "audit-duplicates", "videos", "failed-videos", "protocols")


def stage(**fields: Any) -> Callable[[Callable[[], StageCode]], None]:
    def register(code: Callable[[], StageCode]) -> None:
        STAGES[code.__name__] = Stage(name=code.__name__, summary=code.__doc__ or "", code=code, **fields)

    return register


@stage(
    params=["seed", "datasets", "ingest", "protocols", "features.detector", "received", "plugins"],
    outs=[
        Out(paths.MANIFEST, [paths.RECEIPTS, "videos.parquet", "folds.parquet", "splits.csv"]),
        Out(paths.THUMBNAILS, [f"{PER_VIDEO}.jpg", f"{PER_GROUP}.jpg"], kept_by="dvc, not pushed"),
        Out(paths.SPLITS),
        Out(paths.INVENTORY_PAGE, kept_by="nobody"),
    ],
    plugins=["datasets"],
    per_video=True,
)
def ingest() -> StageCode:
    """List, check and split the raw videos."""
    from padflow.stages import ingest

    return StageCode([Step("probe_video", ingest.plan)] * GROUP_PASSES, ingest.output)


@stage(
    params=["seed", "ingest", "variants", "features.detector", "plugins"],
    deps=[paths.MANIFEST],
    outs=[
        Out(paths.VARIANTS, [paths.RECEIPTS, "videos.parquet"]),
        Out(paths.CLIPS, [f"{PER_VIDEO}*"], kept_by="dvc, not pushed"),
    ],
    plugins=["variants"],
    per_video=True,
)
def variants() -> StageCode:
    """Simulate attacks and make bitrate copies."""
    from padflow.stages import variants

    steps = [Step("render_variants", variants.plan_simulated), Step("compress_video", variants.plan_compressed)]
    return StageCode(steps, variants.output)


@stage(
    params=["seed", "ingest", "features", "models", "external", "plugins"],
    deps=[paths.VARIANTS],
    outs=[
        Out(
            paths.FEATURES,
            [paths.RECEIPTS, "videos.parquet", "files.parquet", f"*/{PER_VIDEO}.parquet", f"*/{PER_GROUP}.parquet"],
        )
    ],
    plugins=["features", "models"],
    per_video=True,
)
def features() -> StageCode:
    """Cache summaries and head crops."""
    from padflow.stages import features

    return StageCode([Step("extract_features", features.plan)] * GROUP_PASSES, features.output)


@stage(
    params=["seed", "variants", "models", "external", "training", "plugins"],
    deps=[paths.MANIFEST, paths.FEATURES],
    outs=[
        Out(
            paths.MODELS,
            [paths.RECEIPTS, "runs.parquet", "history.parquet", f"*/{KEY}/**", f"*/{PER_VIDEO}.parquet", EMBEDDINGS],
        )
    ],
    plugins=["models"],
)
def train() -> StageCode:
    """Train the detectors."""
    from padflow.stages import train

    return StageCode([Step("embed_pictures", train.plan_embeddings), Step("train_model", train.plan)], train.output)


@stage(
    params=["seed", "variants", "models", "external", "training", "evaluation", "plugins"],
    deps=[paths.MANIFEST, paths.FEATURES, paths.MODELS],
    outs=[
        Out(
            paths.SCORES,
            [
                *(paths.RECEIPTS, "scores.parquet", "decisions.parquet", "thresholds.parquet", "heads.parquet"),
                *("results.json", "audit-data.json", "audit-models.json", "bob/*/*.seed*.csv", EMBEDDINGS),
            ],
        ),
        Out(paths.PLOTS, ["roc.csv", "bitrate.csv", "training.csv"]),
        Out(paths.METRICS, kept_by="git"),
        Out(paths.MAIN_METRICS, kept_by="git"),
    ],
    plugins=["models"],
)
def evaluate() -> StageCode:
    """Score dev and test, compute the metrics, and audit them."""
    from padflow.stages import evaluate, score

    steps = [
        Step("embed_pictures", score.plan_embeddings),
        Step("score_model", score.plan),
        Step("compute_metrics", evaluate.plan_metrics),
        Step("audit_results", evaluate.plan_audit),
    ]
    return StageCode(steps, evaluate.output)


@stage(
    params=[
        *("seed", "datasets", "ingest", "protocols", "variants", "features", "models", "training", "evaluation"),
        *("external", "received", "plugins"),
    ],
    deps=[paths.FEATURES, paths.MODELS, paths.SCORES],
    outs=[
        Out(paths.REPORT, [paths.RECEIPTS]),
        Out(paths.TABLES, [f"{name}.{suffix}" for name in TABLE_NAMES for suffix in ("csv", "tex")]),
        Out(paths.REPORT_PAGE),
        Out(paths.GALLERY_PAGE, kept_by="dvc, not pushed"),
    ],
)
def report() -> StageCode:
    """Write the report and the gallery."""
    from padflow.stages import report

    return StageCode([Step("write_report", report.plan)], report.output)


def stages_of(settings: Settings, until: str | None = None) -> list[Stage]:
    """A project that starts from a package's features has none of the stages that read videos."""
    own = [stage for stage in STAGES.values() if not (stage.per_video and settings.received == "features")]
    if until is None:
        return own
    if until not in STAGES:
        raise PadflowError(f'"{until}" is not a stage. {suggest(until, STAGES)}')
    if STAGES[until] not in own:
        raise PadflowError(f"This project starts from a package's features, so it has no {until} stage.")
    return own[: own.index(STAGES[until]) + 1]
