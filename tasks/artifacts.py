"""What Prefect's UI shows of a run: its log lines, and tables of its work, metrics and problems."""

import json
from contextlib import suppress
from typing import Any

from prefect import get_run_logger
from prefect.artifacts import create_table_artifact
from prefect.exceptions import MissingContextError

from padflow.core.project import METRICS, Project
from padflow.project.session import FlowResult

DESCRIPTIONS = {
    "work": "How many jobs each stage ran.",
    "problems": "The videos that failed, were cut short or have no face.",
    "metrics": "Each model's test results. The column `attacks` says whether the attacks were simulated.",
}


def log_to_prefect(level: int, line: str) -> None:
    with suppress(MissingContextError):  # a thread that is in no flow run or task run
        get_run_logger().log(level, line)


def create_artifacts(project: Project, result: FlowResult) -> None:
    """Tables rather than Markdown, so that a file's name stays text. Metrics are left out unless they are current."""
    tables: dict[str, list[dict[str, Any]]] = {
        "work": [{"stage": stage, "jobs": count} for stage, count in result.jobs.items()],
        "problems": [{"status": status, "video": line} for status, lines in result.problems.items() for line in lines],
    }
    if result.jobs.keys() & {"evaluate", "report"} and (project / METRICS).exists():
        tables["metrics"] = [
            {"protocol": protocol, "attacks": attacks, "model": model}
            | {name: figures.get(name) for name in ("acer", "hter", "auc")}
            for protocol, by_attacks in json.loads((project / METRICS).read_bytes())["results"].items()
            for attacks, experiment in by_attacks.items()
            for model, figures in experiment["models"].items()
        ]
    for name, rows in tables.items():
        create_table_artifact(rows, key=f"padflow-{name}", description=DESCRIPTIONS[name])
