"""`reports/metrics.json`. It goes into git, so it names no subject and no file.

It contains no lists, because DVC shows only nested numbers and strings.
"""

import json
from collections.abc import Sequence
from typing import Any

from padflow.evaluation.audit.findings import Finding
from padflow.evaluation.results import Experiment, ModelResult, Results

DIGITS = 6


def metrics_bytes(results: Results, findings: Sequence[Finding]) -> bytes:
    by_protocol: dict[str, dict[str, Any]] = {}
    for experiment in results.experiments:
        by_protocol.setdefault(experiment.protocol, {})[experiment.attacks] = _experiment(experiment)
    audit = {finding.name: {"verdict": finding.verdict, **finding.figures} for finding in findings}
    document = {"sample_clips": results.sample_clips, "results": by_protocol, "audit": audit}
    return json.dumps(_rounded(document), indent=2, allow_nan=False).encode() + b"\n"


def main_metrics_bytes(results: Results) -> bytes:
    """`reports/summary.json`, the headline experiment in few enough columns for `dvc exp show`."""
    headline = results.experiments[0]
    models = {name: {m: result.metrics[m].mean for m in ("acer", "auc")} for name, result in headline.models.items()}
    return json.dumps(_rounded({headline.attacks: models}), indent=2, allow_nan=False).encode() + b"\n"


def _experiment(experiment: Experiment) -> dict[str, Any]:
    test = experiment.splits["test"]
    return {
        "trained_on": experiment.splits["train"].attacks,
        "threshold_from": experiment.splits["dev"].attacks,
        "folds": len(experiment.folds),
        "test": {"subjects": test.subjects, "bona_fide": test.bona_fide, "attack": test.attack},
        "scored": {"bona_fide": test.scored_bona_fide, "attack": test.scored_attack},
        "best_on_dev": experiment.best_on_dev,
        "tie_on_dev": any(choice.tied for choice in experiment.choices.values()),
        **({"chosen": experiment.chosen} if len(experiment.folds) > 1 else {}),
        "models": {name: _model(result) for name, result in experiment.models.items()},
    }


def _model(result: ModelResult) -> dict[str, Any]:
    entries: dict[str, Any] = {"threshold": result.runs[0].threshold} if len(result.runs) == 1 else {}
    entries |= {"own_threshold": True} if result.brings_threshold else {}
    for name, estimate in result.metrics.items():
        entries |= estimate.flat(name)
    entries |= {f"bpcer_at_apcer_{percent}_too_few_attacks": True for percent in result.too_few_attacks}
    by_type = {name: estimate.mean for name, estimate in result.apcer_by_type.items()}
    return entries | {"apcer_by_type": by_type, "unscored": result.unscored, "runs": len(result.runs)}


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        # Scores can lie very close to 0 and 1, where rounding the threshold would change verdicts.
        return {key: item if key == "threshold" else _rounded(item) for key, item in value.items()}
    return round(value, DIGITS) if isinstance(value, float) else value
