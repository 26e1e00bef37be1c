"""The table that cross-dataset papers print: methods as rows, and HTER, AUC and TPR for each target."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from padflow.evaluation import metrics
from padflow.evaluation.runs import REAL, SIMULATED, Run
from padflow.evaluation.scores import Scores
from padflow.report import words
from padflow.report.table import TOO_FEW_ATTACKS, Cell, Table
from padflow.settings.datasets import ProtocolSettings

FPR_PERCENT = 1
SHOWN = {"hter": "HTER", "auc": "AUC", "tpr_at_1_fpr": "TPR@1%"}
MEAN = "Mean"


def cross_dataset_tables(runs: Sequence[Run], protocols: Mapping[str, ProtocolSettings]) -> Iterator[Table]:
    """One for real attacks and one for simulated ones, since the two are never averaged."""
    across = [run for run in runs if run.protocol in protocols and protocols[run.protocol].is_cross_dataset]
    for attacks in (REAL, SIMULATED):
        if rows := [row for run in across if run.test_attacks == attacks for row in _by_target(run)]:
            yield _table(pd.DataFrame(rows), attacks)


def _by_target(run: Run) -> Iterator[dict[str, object]]:
    for target, rows in run.test.groupby("dataset"):
        scores = Scores.of(rows.assign(attack_type=""))  # these papers pool the attack types
        found = metrics.measure(scores, run.threshold)
        yield {
            "model": run.model,
            "protocol": run.protocol,
            "target": target,
            "hter": found.hter,
            "auc": found.auc,
            "tpr_at_1_fpr": 1 - metrics.bpcer_at_apcer(scores, FPR_PERCENT),
            "test_eer": found.eer,
            "too_few_attacks": metrics.too_few_attacks(scores, FPR_PERCENT),
        }


def _table(measured: pd.DataFrame, attacks: str) -> Table:
    figures, where = [*SHOWN, "test_eer"], ["protocol", "target"]
    by_run = measured.groupby(["model", *where], sort=False)
    each = by_run[figures].mean().join(by_run["too_few_attacks"].any()).reset_index()
    targets = list(each[where].drop_duplicates().itertuples(index=False))
    by_model = each.groupby("model", sort=False)[figures]
    means = by_model.mean().where(by_model.count() == len(targets)).reset_index()  # NaN if a target is missing
    data = pd.concat([each, means.assign(protocol="", target=MEAN, too_few_attacks=False)], ignore_index=True)
    found = data.set_index(["model", *where]).to_dict("index")
    columns = [*targets, ("", MEAN)] if len(targets) > 1 else targets
    rows = [
        [Cell(model), *(_cell(found.get((model, *column), {}), metric) for column in columns for metric in SHOWN)]
        for model in means["model"]
    ]
    several = each["protocol"].nunique() > 1
    title_form = "{protocol}: → {target}" if several else "→ {target}"
    titles = [title_form.format(protocol=protocol, target=target) if protocol else MEAN for protocol, target in columns]
    footnote = f" {TOO_FEW_ATTACKS}" if each["too_few_attacks"].any() else ""
    return Table(
        name=f"cross-dataset-{attacks}-targets",
        title="Across datasets",
        caption=f"On {attacks} attacks, in percent, as means over the seeds. HTER is at a threshold that the target "
        "had no part in. Many papers set it on the target instead; for that figure, see test_eer in the CSV. "
        f"TPR@1% is the share of bona fide videos accepted where 1% of attacks are.{footnote}",
        groups=[("", 1), *((title, len(SHOWN)) for title in titles)],
        head=["Method", *(heading for _ in columns for heading in SHOWN.values())],
        rows=rows,
        data=data.assign(attacks=attacks),
    )


def _cell(row: Mapping[str, float], metric: str) -> Cell:
    return Cell(words.number(row.get(metric)) + "†" * bool(metric.startswith("tpr") and row.get("too_few_attacks")))
