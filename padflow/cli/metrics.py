"""`padflow metrics`: error rates of anyone's score files."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from padflow.core.errors import PadflowError

if TYPE_CHECKING:
    from padflow.evaluation.score_files import Labelled, ScoreFile

app = typer.Typer()


@app.command()
def metrics(
    dev: Annotated[Path, typer.Option(metavar="CSV", help="The scores that set the threshold.")],
    test: Annotated[Path | None, typer.Option(metavar="CSV", help="The scores to judge at that threshold.")] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="PATH", help="For `padflow score`'s table: a dataset's folder or videos.csv.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with rates as fractions.")] = False,
) -> None:
    """Metrics of score files, at the dev file's EER threshold. No project needed.

    A file is the table of `padflow score`, Bob's CSV (claimed_id,test_label,is_bonafide,attack_type,score), or lines
    of "label score" with 1 for bona fide and -1 for attack. A higher score means bona fide.
    """
    from padflow.evaluation.advice import missing_class
    from padflow.evaluation.metrics import eer_threshold, measure
    from padflow.evaluation.score_files import read_score_file

    def labeller(paths: Sequence[str]) -> Sequence[Labelled]:
        from padflow.datasets.listing.labels import entries_of

        return entries_of(paths, labels)

    files = {name: read_score_file(path, labeller) for name, path in (("dev", dev), ("test", test)) if path}
    if problem := missing_class(files["dev"].scores):
        raise PadflowError(f"{dev.name} {problem}, and a threshold needs both classes. Add scores of that class to it.")
    threshold = eer_threshold(files["dev"].scores)
    if as_json:
        measured = {name: _without_nan(asdict(measure(file.scores, threshold))) for name, file in files.items()}
        for name, file in files.items():
            if rates := _by_own_verdicts(file):
                measured[name]["by_own_verdicts"] = _without_nan(rates)
        print(json.dumps({"threshold": threshold, "dev": None, "test": None} | measured, indent=2, allow_nan=False))
    else:
        print("\n".join(_table(files, threshold)))
    for warning in _warnings(files, unscored=as_json):
        print(f"Warning: {warning}", file=sys.stderr)


def _without_nan(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: None if isinstance(value, float) and math.isnan(value) else value for name, value in values.items()}


def _by_own_verdicts(file: ScoreFile) -> dict[str, float]:
    """The rates of the file's own verdicts, where a file with no score is rejected. Empty if it has none."""
    from padflow.evaluation.metrics import measure

    if file.accepted is None:
        return {}
    measured = measure(replace(file.scores, values=file.accepted.astype(float)), 0.5)
    return {"apcer": measured.apcer, "bpcer": measured.bpcer}


def _table(files: Mapping[str, ScoreFile], threshold: float) -> Iterator[str]:
    from padflow.evaluation.metrics import APCER_LIMITS_PERCENT, bpcer_at_apcer, measure, too_few_attacks

    def shown(value: float, form: str = ".2%") -> str:
        return "-" if math.isnan(value) else f"{value:{form}}"

    types = sorted({name for file in files.values() for name in file.scores.by_type})
    columns = []
    for name, file in files.items():
        scores = file.scores
        measured = measure(scores, threshold)
        column = {"": name, "APCER, worst type": shown(measured.apcer)}
        column |= {f"  {kind}": shown(measured.apcer_by_type.get(kind, math.nan)) for kind in types if len(types) > 1}
        column |= {"BPCER": shown(measured.bpcer), "ACER": shown(measured.acer), "HTER": shown(measured.hter)}
        column |= {"EER, on its own curve": shown(measured.eer), "AUC": shown(measured.auc, ".4f")}
        for percent in APCER_LIMITS_PERCENT:
            mark = "*" * too_few_attacks(scores, percent)
            column[f"BPCER at APCER {percent}%"] = mark + shown(bpcer_at_apcer(scores, percent))
        column["Bona fide / attacks"] = f"{len(scores.bona_fide)} / {len(scores.attacks)}"
        column["  with no score, left out"] = " / ".join(map(str, scores.unscored.values()))
        for metric, rate in _by_own_verdicts(file).items():
            column[f"{metric.upper()} by the file's own verdicts"] = shown(rate)
        columns.append(column)
    yield f"Threshold {threshold:.7g}, set at the equal error rate of dev. A score at or above it is accepted.\n"
    rows = list(dict.fromkeys(row for column in columns for row in column))
    for row in rows:
        yield row.ljust(max(map(len, rows))) + "".join(f" {column.get(row, '-'):>15}" for column in columns)
    if any(cell.startswith("*") for column in columns for cell in column.values()):
        yield "\n* Too few attacks to tell this limit from zero."


def _warnings(files: Mapping[str, ScoreFile], *, unscored: bool) -> Iterator[str]:
    from padflow.evaluation import advice
    from padflow.evaluation.metrics import auc

    dev = files["dev"]
    if advice.looks_reversed(dev.scores):
        step = "Check the labels, and if yours are attack scores, negate them in both files."
        yield advice.reversed_scores("The detector", auc(dev.scores), step)
    if test := files.get("test"):
        if problem := advice.missing_class(test.scores):
            yield f"The test file {problem}, so rates that need that class are left out. Add its scores to get them."
        if lost_types := advice.lost_types(test.scores):
            yield f"The test file {lost_types}"
        if shared := sorted(dev.subjects & test.subjects):
            yield (
                f'claimed_id "{shared[0]}" is in both files ({len(shared)} in all), so the threshold has seen test '
                "subjects. Put all of one person's videos in one split."
            )
    for name, file in files.items() if unscored else ():
        if any((lost := file.scores.unscored).values()):
            yield f"Left out of {name} for having no score: {lost['bona_fide']} bona fide, {lost['attack']} attacks."
