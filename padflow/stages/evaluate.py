"""Evaluate: score dev and test, set each threshold on dev, measure on test, and audit the result."""

import hashlib
from functools import partial
from urllib.parse import quote

import pandas as pd

from padflow.core.keys import key_of
from padflow.core.project import MAIN_METRICS, METRICS, PLOTS, SCORES
from padflow.core.records import SAMPLE_SUBJECT_PREFIX
from padflow.core.versions import ALGORITHMS
from padflow.evaluation.audit.findings import FLAGGED, read_findings
from padflow.evaluation.heads import head_table
from padflow.evaluation.metrics_file import main_metrics_bytes, metrics_bytes
from padflow.evaluation.results import (
    AUDIT_OF_DATA,
    AUDIT_OF_MODELS,
    DECISIONS,
    HEADS,
    RESULTS,
    THRESHOLDS,
    VIDEO_SCORES,
    Results,
    read_results,
)
from padflow.settings import Settings
from padflow.stages.audit import audit_models, audit_videos
from padflow.stages.context import Job, StageContext, StageOutput, once_per_stage
from padflow.stages.outputs import Files, files_job
from padflow.stages.score import ScoreTables, outside_scores, score_tables
from padflow.stages.train import store_of
from padflow.store import tables
from padflow.store.parquet import read_table, table_bytes
from padflow.store.reader import Store

DATA_TABLES = (tables.DECODED_VIDEOS, tables.FOLDS, tables.FEATURE_FILES)


def plan_metrics(context: StageContext) -> list[Job]:
    store, (data, scores), size = store_of(context), _input_keys(context), _base_seconds(context)
    history = context.digests.of(context.project / tables.HISTORY)
    measure = partial(_measure, store, context.settings, score_tables(context))
    return [
        *files_job(
            context, "metrics", key_of("metrics", scores, context.settings.evaluation.bootstrap, history), measure, size
        ),
        *files_job(context, "head sizes", key_of("heads", data), partial(_heads, store), 2 * size),
    ]


def plan_audit(context: StageContext) -> list[Job]:
    store, settings, (data, scores) = store_of(context), context.settings, _input_keys(context)
    of_videos = partial(audit_videos, store, settings)
    of_models = partial(audit_models, store, settings, score_tables(context), _results(context).experiments[0])
    return [
        *files_job(
            context,
            "audit of the videos",
            key_of("audit", data, settings.training.robust.backbone),
            of_videos,
            3 * _base_seconds(context),
        ),
        *files_job(
            context, "audit of the models", key_of("audit", scores, settings.evaluation.permuted_labels), of_models, 5
        ),
    ]


def output(context: StageContext) -> StageOutput:
    results = _results(context)
    findings = read_findings([context.project / AUDIT_OF_DATA, context.project / AUDIT_OF_MODELS])
    notices = [notice for matched in outside_scores(context).values() for notice in matched.notices]
    notices += [message for experiment in results.experiments for message in experiment.messages]
    notices += [f"Audit: {finding.text}" for finding in findings if finding.verdict == FLAGGED]
    metrics = {METRICS: metrics_bytes(results, findings), MAIN_METRICS: main_metrics_bytes(results)}
    return StageOutput(_score_files(context) | metrics, notices)


@once_per_stage
def _score_files(context: StageContext) -> dict[str, bytes]:
    scored = score_tables(context)
    return {VIDEO_SCORES: table_bytes(scored.videos), DECISIONS: table_bytes(scored.decisions)}


def _input_keys(context: StageContext) -> tuple[str, str]:
    """A key of the data, and one of the data with its scores."""
    digests = [context.digests.of(context.project / path) for path in DATA_TABLES]
    data = key_of(ALGORITHMS["evaluation"], context.settings.seed, digests)
    scores = [hashlib.sha256(content).hexdigest() for content in _score_files(context).values()]
    return data, key_of(data, context.settings.models, scores)


def _base_seconds(context: StageContext) -> float:
    """A rough cost of one pass over the videos' tables."""
    return 1 + len(store_of(context).videos) / 2500


def _results(context: StageContext) -> Results:
    return read_results(context.project / RESULTS)


def _measure(store: Store, settings: Settings, scored: ScoreTables) -> Files:
    from padflow.evaluation import plot_files
    from padflow.evaluation.csv_text import csv_bytes
    from padflow.evaluation.experiments import experiments_of
    from padflow.evaluation.runs import RUN_KEY, SIMULATED, runs_of
    from padflow.evaluation.score_files import bob_bytes

    runs = runs_of(store.splits, scored.videos, settings.models)
    resamples = settings.evaluation.bootstrap
    experiments = experiments_of(store.splits, runs, scored.decisions, resamples=resamples, seed=settings.seed)
    samples = bool(store.videos["subject"].str.startswith(SAMPLE_SUBJECT_PREFIX).any())
    thresholds = pd.DataFrame(
        [(run.model, run.protocol, run.fold, run.seed, run.threshold, run.dev_attacks == SIMULATED) for run in runs],
        columns=[*RUN_KEY, "threshold", "simulated"],
    ).astype(dict.fromkeys(RUN_KEY, str) | {"seed": int, "threshold": float, "simulated": bool})
    files = {
        RESULTS: Results(sample_clips=samples, resamples=resamples, experiments=experiments).to_bytes(),
        THRESHOLDS: table_bytes(thresholds),
        f"{PLOTS}/roc.csv": csv_bytes(plot_files.roc_table(experiments, runs)),
        f"{PLOTS}/bitrate.csv": csv_bytes(plot_files.bitrate_table(experiments)),
        f"{PLOTS}/training.csv": csv_bytes(
            plot_files.training_table(read_table(store.project / tables.HISTORY).to_pandas())
        ),
    }
    for run in runs:
        model, protocol, fold = (quote(name, safe="@") for name in (run.model, run.protocol, run.fold))
        stem = f"{SCORES}/bob/{model}/{protocol}.{fold}.seed{run.seed}"
        if not run.dev.empty:
            files[f"{stem}.dev.{run.dev_attacks}.csv"] = bob_bytes(run.dev)
        files[f"{stem}.test.{run.test_attacks}.csv"] = bob_bytes(run.test)
    return files


def _heads(store: Store) -> Files:
    return {HEADS: table_bytes(head_table(store))}
