"""The top of the report, in plain words: the result, what set the threshold, and what the attacks were."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from padflow.evaluation.audit.findings import EXPECTED, FLAGGED, PASSED, TOO_LITTLE_DATA, Finding
from padflow.evaluation.choice import BEST_OF_EACH_FOLD
from padflow.evaluation.results import Counts, Estimate, Experiment
from padflow.evaluation.runs import REAL, SIMULATED
from padflow.models.evidence import learns_from_simulation, on_real_attacks
from padflow.report import words
from padflow.settings import Settings


@dataclass(frozen=True)
class Tile:
    value: str
    label: str
    note: str


@dataclass(frozen=True)
class Headline:
    sentence: str
    tiles: list[Tile] = field(default_factory=list)


def headline(experiment: Experiment) -> Headline:
    if not experiment.models:
        return Headline("No model was trained. This report covers the videos and their audit.")
    model = experiment.best_on_dev
    if model is None or experiment.models[model].metrics["acer"].mean is None:
        return Headline("There is no result: a split lacks one of the two classes.")
    result = experiment.models[model]
    metrics, types = result.metrics, result.apcer_by_type
    worst = ""
    if len({estimate.mean for estimate in types.values()}) > 1:
        # Over several runs the worst type may change, and then no one type has this rate.
        named = [name for name, estimate in types.items() if estimate.mean == metrics["apcer"].mean]
        worst = " of the worst type" + (f" ({words.listed(named)})" if named else "")
    simulated = experiment.attacks == SIMULATED
    rejected = f"{words.percent(metrics['bpcer'].mean)} of {'their shams' if simulated else 'bona fide videos'}"
    if simulated:
        rejected += f" and {words.percent(metrics['raw_bpcer'].mean)} of raw bona fide videos"
    accepted = f"{words.percent(metrics['apcer'].mean)} of {experiment.attacks} attacks{worst}"
    who = "The model that each fold chose on dev" if model == BEST_OF_EACH_FOLD else model
    sentence = f"{who} accepts {accepted}{',' * simulated} and rejects {rejected}."
    tiles = [
        _tile(metrics["acer"], "ACER (mean of APCER and BPCER)"),
        _tile(metrics["apcer"], "APCER (attacks accepted)"),
        _tile(metrics["bpcer"], f"BPCER ({'shams' if simulated else 'bona fide'} rejected)"),
    ]
    if simulated:
        tiles.append(Tile(words.percent(metrics["raw_bpcer"].mean), "BPCER on raw videos", "at the same threshold"))
    else:
        tiles.append(_tile(metrics["hter"], "HTER (all attacks pooled)"))
    return Headline(sentence, tiles)


def experiment_facts(experiment: Experiment, settings: Settings) -> dict[str, str]:
    """The facts behind one experiment's numbers: its attacks, threshold, test set and choice of model."""
    train, test = experiment.splits["train"], experiment.splits["test"]
    attacks = (
        "Real, from the dataset."
        if experiment.attacks == REAL
        else "Simulated from the bona fide videos, and tested against shams: the same simulated camera with no screen. "
        "A good score here does not show that a detector stops real attacks."
    )
    if train.attacks != experiment.attacks:
        attacks += f" Training used {train.attacks} attacks."
    folds = len(experiment.folds)
    seeds = max((len({run.seed for run in result.runs}) for result in experiment.models.values()), default=1)
    repeats = [words.count(amount, noun) for amount, noun in ((folds, "fold"), (seeds, "seed")) if amount > 1]
    facts = {
        "Attacks": attacks,
        "Threshold": _thresholds(experiment),
        "Tested on": f"{_sized(test)}." + bool(repeats) * f" Figures are means over {words.listed(repeats)}.",
    }
    if not experiment.models:
        del facts["Threshold"]
    if experiment.best_on_dev and len(experiment.models) > 1:
        facts["Model"] = _choice(experiment)
    models = (name for name in experiment.models if name != BEST_OF_EACH_FOLD)
    if untaught := [name for name in models if learns_from_simulation(name, train.attacks == SIMULATED)]:
        facts["On real attacks"] = " ".join(on_real_attacks(name, settings) for name in untaught)
    return facts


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


def _thresholds(experiment: Experiment) -> str:
    dev, models = experiment.splits["dev"], [name for name in experiment.models if name != BEST_OF_EACH_FOLD]
    own = [name for name in models if experiment.models[name].brings_threshold]
    sentences = []
    if own:
        verb = "brings its" if len(own) == 1 else "bring their"
        sentences.append(f"{words.listed(own)} {verb} own, which was set on simulated live scenes of other people.")
    if len(own) < len(models):
        sentences.append(
            f"{'The others are set' if own else 'Set'} at the equal error rate of the dev split"
            f"{' of each fold' * (len(experiment.folds) > 1)}: {_sized(dev)}, with {dev.attacks} attacks."
        )
    return " ".join([*sentences, "Test videos played no part."])


def _choice(experiment: Experiment) -> str:
    models = len(experiment.models.keys() - {BEST_OF_EACH_FOLD})
    if experiment.best_on_dev != BEST_OF_EACH_FOLD:
        in_any_fold = " in any fold" * (len(experiment.folds) > 1)
        return f"Of {models} models, none has a lower EER on dev than {experiment.best_on_dev}{in_any_fold}."
    wins = Counter(experiment.chosen.values()).most_common()
    return (
        f"Of {models} models, each fold takes the one with the lowest EER on its own dev split: "
        f"{words.listed([f'{model} in {amount}' for model, amount in wins])}. "
        f"The tables call that “{BEST_OF_EACH_FOLD}”."
    )


def _tile(estimate: Estimate, label: str) -> Tile:
    span = words.interval(estimate)
    return Tile(
        words.percent(estimate.mean), label, f"95% interval {span}" if span else "too few subjects for an interval"
    )


def _sized(counts: Counts) -> str:
    origin = f" in {words.listed([f'“{name}”' for name in counts.datasets])}" if counts.datasets else ""
    return (
        f"{counts.bona_fide:,} bona fide and {words.count(counts.attack, 'attack video')} "
        f"of {words.count(counts.subjects, 'subject')}{origin}"
    )
