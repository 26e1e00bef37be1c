"""Evaluate: score dev and test, set each threshold on dev, measure on test, and audit the result."""

import hashlib
from functools import partial
from urllib.parse import quote

import pandas as pd

from padflow.core.keys import key_of
from padflow.core.project import METRICS, PLOTS, SCORES
from padflow.core.records import SAMPLE_SUBJECT_PREFIX
from padflow.core.versions import ALGORITHMS
from padflow.evaluation import results as kept
from padflow.evaluation.audit.findings import FLAGGED, read_findings
from padflow.evaluation.heads import head_table
from padflow.evaluation.metrics_file import metrics_bytes
from padflow.settings import Settings
from padflow.store import tables
from padflow.store.parquet import read_table, table_bytes
from padflow.store.reader import Store
from padflow.tasks.audit import audit_models, audit_videos
from padflow.tasks.outputs import Files, Output, ensure_files
from padflow.tasks.score import ScoreTables, score_videos
from padflow.tasks.stage import Publication, Steps, Workbench

DATA_TABLES = (tables.DECODED_VIDEOS, tables.FOLDS, tables.FEATURE_FILES)


def evaluate(work: Workbench) -> Steps[Publication]:
    project, settings, store = work.project, work.settings, Store(work.project)
    scored = yield from score_videos(work, store)
    published = {kept.VIDEO_SCORES: table_bytes(scored.videos), kept.DECISIONS: table_bytes(scored.decisions)}
    data = key_of(ALGORITHMS["evaluation"], settings.seed, [work.digests.of(project / path) for path in DATA_TABLES])
    scores = key_of(data, settings.models, [hashlib.sha256(content).hexdigest() for content in published.values()])
    size = 1 + len(store.videos) / 2500
    measured = key_of("metrics", scores, settings.evaluation.bootstrap, work.digests.of(project / tables.HISTORY))
    yield from ensure_files(
        work,
        Output("metrics", measured, partial(_measure, store, settings, scored), size),
        Output("head sizes", key_of("heads", data), partial(_heads, store), 2 * size),
    )
    results = kept.read_results(project / kept.RESULTS)
    audited = key_of("audit", scores, settings.evaluation.permuted_labels)
    call = partial(audit_models, store, settings, scored, results.experiments[0])
    yield from ensure_files(
        work,
        Output("audit of the videos", key_of("audit", data), partial(audit_videos, store, settings), 3 * size),
        Output("audit of the models", audited, call, 5),
    )

    findings = read_findings([project / kept.AUDIT_OF_DATA, project / kept.AUDIT_OF_MODELS])
    notices = [message for experiment in results.experiments for message in experiment.messages]
    notices += [f"Audit: {finding.text}" for finding in findings if finding.verdict == FLAGGED]
    return Publication(published | {METRICS: metrics_bytes(results, findings)}, notices)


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
        kept.RESULTS: kept.Results(sample_clips=samples, resamples=resamples, experiments=experiments).to_bytes(),
        kept.THRESHOLDS: table_bytes(thresholds),
        f"{PLOTS}/roc.csv": csv_bytes(plot_files.roc_table(experiments, runs)),
        f"{PLOTS}/bitrate.csv": csv_bytes(plot_files.bitrate_table(experiments)),
        f"{PLOTS}/training.csv": csv_bytes(
            plot_files.training_table(read_table(store.project / tables.HISTORY).to_pandas())
        ),
    }
    for run in runs:
        model, protocol, fold = (quote(name, safe="@") for name in (run.model, run.protocol, run.fold))
        stem = f"{SCORES}/bob/{model}/{protocol}.{fold}.seed{run.seed}"
        files[f"{stem}.dev.{run.dev_attacks}.csv"] = bob_bytes(run.dev)
        files[f"{stem}.test.{run.test_attacks}.csv"] = bob_bytes(run.test)
    return files


def _heads(store: Store) -> Files:
    return {kept.HEADS: table_bytes(head_table(store))}
