"""The facts behind one experiment's numbers, in sentences: its attacks, threshold, test set and choice of model."""

from collections import Counter
from collections.abc import Mapping, Sequence

from padflow.evaluation.choice import BEST_OF_EACH_FOLD
from padflow.evaluation.results import Counts, Experiment
from padflow.evaluation.runs import REAL, SIMULATED
from padflow.models.serving.evidence import learns_from_simulation, on_real_attacks, trained_elsewhere
from padflow.report import words
from padflow.settings import Settings


def experiment_facts(experiment: Experiment, settings: Settings, pooling: Mapping[str, str]) -> dict[str, str]:
    """`pooling` says, by model, how frames become a video's score."""
    models = [name for name in experiment.models if name != BEST_OF_EACH_FOLD]
    seeds = max((len({run.seed for run in result.runs}) for result in experiment.models.values()), default=1)
    repeats = [words.count(n, noun) for n, noun in ((len(experiment.folds), "fold"), (seeds, "seed")) if n > 1]
    simulated = experiment.splits["train"].attacks == SIMULATED
    outside = words.listed([name for name in models if name in settings.external])
    facts = {
        "Attacks": _attacks(experiment),
        "Threshold": _thresholds(experiment, models, settings),
        "Tested on": f"{_sized(experiment.splits['test'])}{', over all folds' * (len(experiment.folds) > 1)}."
        + bool(repeats) * f" Figures are means over {words.listed(repeats)}.",
        "Model": _choice(experiment, len(models)) if experiment.headline_model and len(models) > 1 else "",
        "Trained elsewhere": trained_elsewhere(outside) if outside else "",
        "A video's score": _pooling({name: pooling[name] for name in models if name in pooling}),
        "On real attacks": " ".join(
            on_real_attacks(n, settings)
            for n in models
            if n not in settings.external and learns_from_simulation(n, simulated)
        ),
        "Compression": _left_out_of_compression(experiment, settings),
    }
    return {name: text for name, text in facts.items() if text}


def _attacks(experiment: Experiment) -> str:
    text = (
        "Real, from the dataset."
        if experiment.attacks == REAL
        else "Simulated from the bona fide videos, and tested against shams: the same simulated camera with no screen. "
        "A good score here does not show that a detector stops real attacks."
    )
    trained_on = experiment.splits["train"].attacks
    if trained_on != experiment.attacks and not experiment.is_test_only:
        text += f" Training used {trained_on} attacks."
    return text


def _thresholds(experiment: Experiment, models: Sequence[str], settings: Settings) -> str:
    dev, own = experiment.splits["dev"], [name for name in models if experiment.models[name].brings_threshold]
    sentences = []
    for is_given, origin in ((False, "was set on simulated live scenes of other people"), (True, "the settings give")):
        if names := [name for name in own if (name in settings.external) == is_given]:
            verb = "brings its" if len(names) == 1 else "bring their"
            sentences.append(f"{words.listed(names)} {verb} own, which {origin}.")
    if len(own) < len(models) and not experiment.is_test_only:
        # The union of several dev splits holds test subjects of other folds, and no threshold was set on it.
        where = f"the dev split: {_sized(dev)}" if len(experiment.folds) == 1 else "each fold's own dev split"
        start = "The others are set" if own else "Set"
        sentences.append(f"{start} at the equal error rate of {where}, with {dev.attacks} attacks.")
        if len(experiment.folds) > 1:
            sentences.append("The table “Folds” describes each one.")
    if not sentences:
        return ""
    whose = "A fold's test videos" if len(experiment.folds) > 1 else "Test videos"
    if any(name in settings.external for name in own):
        sentences += [
            f"{whose} played no part here.",
            "padflow cannot tell how a threshold in the settings was chosen.",
        ]
    else:
        sentences.append(f"{whose} played no part.")
    return " ".join(sentences)


def _choice(experiment: Experiment, models: int) -> str:
    choices, several = experiment.choices.values(), len(experiment.folds) > 1
    if experiment.is_test_only:
        return f"There is no dev split to choose among the {models} models, so the headline is that of the first."
    if experiment.best_on_dev != BEST_OF_EACH_FOLD:
        text = (
            f"Of {models} models, none has a lower EER on dev than {experiment.best_on_dev}{' in any fold' * several}."
        )
    else:
        wins = sorted(Counter(experiment.chosen.values()).items())
        text = (
            f"Of {models} models, each fold takes the one with the lowest EER on its own dev split: "
            f"{words.listed([f'{model} in {amount}' for model, amount in wins])}. "
            f"The tables call that “{BEST_OF_EACH_FOLD}”."
        )
    if ties := [choice for choice in choices if choice.tied]:
        tied = words.listed(sorted({name for choice in ties for name in (choice.model, *choice.tied)}))
        text += (
            f" There was a tie on dev{f' in {_folds(ties)}' * several}: {tied} had the same EER and "
            "AUC, and the one whose dev scores separate the classes most (d\N{PRIME}) was taken."
        )
    if close := [choice for choice in choices if choice.too_close]:
        names = words.listed(sorted({name for choice in close for name in (choice.model, *choice.too_close)}))
        text += (
            f" Dev is too small to choose between {names}{f' in {_folds(close)}' * several}, "
            "so read the results of each in the table."
        )
    return text


def _pooling(by_model: Mapping[str, str]) -> str:
    alike: dict[str, list[str]] = {}
    for model, how in by_model.items():
        alike.setdefault(how, []).append(model)
    return " ".join(f"For {words.listed(models)}, it is {how}." for how, models in alike.items())


def _left_out_of_compression(experiment: Experiment, settings: Settings) -> str:
    ladder = settings.variants.bitrate
    if not (experiment.models and ladder.kbps and "test" in ladder.splits) or settings.received:
        return ""
    test = experiment.splits["test"]
    wanted = (test.bona_fide + test.attack) * len(ladder.kbps)
    points = max((result.bitrate for result in experiment.models.values()), key=len)
    left_out = wanted - sum(point.videos + point.unscored for point in points)
    if not left_out:
        return ""
    return (
        f"{left_out:,} of {wanted:,} bitrate copies of test videos were left out. No copy is made at or above its "
        "source's own bitrate, of a still, or of a video that failed."
    )


def _sized(counts: Counts) -> str:
    origin = f" in {words.listed([f'“{name}”' for name in counts.datasets])}" if counts.datasets else ""
    people = f"of {words.count(counts.subjects, 'subject')}{origin}"
    if counts.all_scored:
        return f"{counts.bona_fide:,} bona fide and {words.count(counts.attack, 'attack video')} {people}"
    return f"{words.scored(counts)} that were scored, {people}"


def _folds(choices: Sequence[object]) -> str:
    return words.count(len(choices), "fold")
