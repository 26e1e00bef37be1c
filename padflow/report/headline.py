"""The top of the report, in plain words: the result, and how the audit went."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from padflow.evaluation.audit.findings import EXPECTED, FLAGGED, PASSED, TOO_LITTLE_DATA, Finding
from padflow.evaluation.choice import BEST_OF_EACH_FOLD
from padflow.evaluation.results import Estimate, Experiment, Results
from padflow.evaluation.runs import SIMULATED
from padflow.report import words


@dataclass(frozen=True)
class Tile:
    value: str
    label: str
    note: str


@dataclass(frozen=True)
class Headline:
    sentence: str
    tiles: list[Tile] = field(default_factory=list)
    caveat: str = ""


def headline(experiment: Experiment) -> Headline:
    if not experiment.models:
        return Headline("No model was trained. This report covers the videos and their audit.")
    model = experiment.headline_model
    if model and experiment.is_test_only and experiment.models[model].runs[0].threshold is None:
        auc = words.number(experiment.models[model].metrics["auc"].mean, "auc")
        return Headline(
            f"{model} has an AUC of {auc} on {experiment.attacks} attacks. It has no threshold, so no error rate."
        )
    if model is None or experiment.models[model].metrics["acer"].mean is None:
        return Headline("There is no result: a split lacks one of the two classes.")
    result = experiment.models[model]
    metrics, types = result.metrics, result.apcer_by_type
    worst = ""
    if len({estimate.mean for estimate in types.values()}) > 1:
        # Over several runs the worst type may change, and then no one type has this rate.
        named = [name for name, estimate in types.items() if estimate.mean == metrics["apcer"].mean]
        worst = f" of the worst type ({words.listed(named)})" if named else " of each run's worst type"
    simulated = experiment.attacks == SIMULATED
    rejected = f"{words.percent(metrics['bpcer'].mean)} of {'their shams' if simulated else 'bona fide videos'}"
    if simulated:
        rejected += f" and {words.percent(metrics['raw_bpcer'].mean)} of raw bona fide videos"
    accepted = f"{words.percent(metrics['apcer'].mean)} of {experiment.attacks} attacks{worst}"
    who = "The model that each fold chose on dev" if model == BEST_OF_EACH_FOLD else model
    averaged = f", on average over {len(result.runs)} runs" * (len(result.runs) > 1)
    sentence = f"{who} accepts {accepted}{',' * simulated} and rejects {rejected}{averaged}."
    caveat = ""
    if not (test := experiment.splits["test"]).all_scored:
        apcer, bpcer = (words.percent(metrics[f"{name}_with_unscored"].mean) for name in ("apcer", "bpcer"))
        caveat = (
            f"Those rates are of the {words.scored(test)} that were scored. With the others counted as rejected, "
            f"it accepts {apcer} and rejects {bpcer}."
        )
    tiles = [
        _tile(metrics["acer"], "ACER (mean of APCER and BPCER)"),
        _tile(metrics["apcer"], "APCER (attacks accepted)"),
        _tile(metrics["bpcer"], f"BPCER ({'shams' if simulated else 'bona fide'} rejected)"),
    ]
    if simulated:
        tiles.append(Tile(words.percent(metrics["raw_bpcer"].mean), "BPCER on raw videos", "at the same threshold"))
    else:
        tiles.append(_tile(metrics["hter"], "HTER (all attacks pooled)"))
    return Headline(sentence, tiles, caveat)


def headline_text(results: Results) -> str:
    """For the end of a run."""
    top = headline(results.experiments[0])
    samples = "These are sample clips, which show only that the pipeline works." * results.sample_clips
    return " ".join(filter(None, (top.sentence, top.caveat, samples)))


def audit_summary(findings: Sequence[Finding]) -> str:
    phrases = {
        FLAGGED: "flagged a problem",
        EXPECTED: "found a cue that the simulator makes on purpose",
        TOO_LITTLE_DATA: "had too little data to tell",
        PASSED: "passed",
    }
    amounts = {phrase: sum(finding.verdict == verdict for finding in findings) for verdict, phrase in phrases.items()}
    parts = [f"{amount} {phrase}" for phrase, amount in amounts.items() if amount]
    return f"Of {words.count(sum(amounts.values()), 'check')}, {words.listed(parts)}."


def _tile(estimate: Estimate, label: str) -> Tile:
    span = words.interval(estimate)
    return Tile(
        words.percent(estimate.mean), label, f"95% interval {span}" if span else "too few subjects for an interval"
    )
