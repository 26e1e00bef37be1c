"""The folds of each kind of protocol."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from padflow.core.errors import PadflowError, some, suggest
from padflow.core.records import Video
from padflow.core.spelling import person
from padflow.datasets.listing.names import require_file_names
from padflow.datasets.listing.plugin import WithProtocols, load_dataset
from padflow.datasets.protocols.draws import Draws
from padflow.datasets.protocols.twin_groups import Who, who_is
from padflow.settings import Settings
from padflow.settings.datasets import ProtocolSettings

ONLY_FOLD = "all"

Splits = dict[str, str]
"""video_id -> train, dev or test"""


@dataclass(frozen=True)
class Planner:
    """Makes the folds of the protocol `name`. Each dataset is split by itself, so adding one moves nobody.

    The exception is a newcomer who has a twin in another dataset, and joins them.
    """

    name: str
    settings: Settings
    videos: Mapping[str, Sequence[Video]]
    """by dataset"""
    draws: Draws
    notices: list[str]
    project_root: Path | None
    _places: dict[str, dict[Who, str]] = field(default_factory=dict)
    """the subjects placed so far, kept separately for each fold that draws its own dev split"""

    @property
    def protocol(self) -> ProtocolSettings:
        return self.settings.protocols[self.name]

    def error(self, sentence: str) -> PadflowError:
        return PadflowError(f"protocols.{self.name}: {sentence}")

    def targets(self, fold: str) -> Sequence[str]:
        """The datasets that this fold only tests on."""
        return [fold] if self.protocol.kind == "leave-one-out" else self.protocol.targets

    def folds(self) -> dict[str, Splits]:
        protocol = self.protocol
        for dataset in (*protocol.datasets, *protocol.targets):
            if dataset not in self.videos:
                raise self.error(f'there is no dataset "{dataset}". {suggest(dataset, self.videos)}')
        datasets = [d for d in dict.fromkeys(protocol.datasets or sorted(self.videos)) if d not in protocol.targets]
        if protocol.kind not in ("holdout", "kfold"):
            given = (video for dataset in datasets for video in self.videos[dataset] if video.split)
            self._places[""] = {who_is(video.dataset, video.subject): video.split for video in given}
        match protocol.kind:
            case "auto":
                tested = any(video.split == "test" for dataset in datasets for video in self.videos[dataset])
                return {ONLY_FOLD: _joined(self._natural(dataset, draw_test=not tested) for dataset in datasets)}
            case "holdout":
                return {ONLY_FOLD: _joined(self._holdout(dataset) for dataset in datasets)}
            case "kfold":
                each = [self._kfold(dataset) for dataset in datasets]
                return {str(i + 1): _joined(folds[i] for folds in each) for i in range(protocol.folds)}
            case "official":
                return self._official(datasets)
            case "leave-one-out":
                return {target: self._cross([d for d in datasets if d != target], [target]) for target in datasets}
            case "test-only":
                return {ONLY_FOLD: {video.video_id: "test" for name in datasets for video in self.videos[name]}}
            case "cross":
                return {ONLY_FOLD: self._cross(datasets, protocol.targets)}

    def _holdout(self, dataset: str) -> Splits:
        return self._divided(dataset, self.videos[dataset], test=True, dev=True)

    def _natural(self, dataset: str, *, draw_test: bool = False) -> Splits:
        """The splits that the data gives, completed from train, or a hold-out where it gives none."""
        videos = self.videos[dataset]
        given = _given(dataset, videos)
        if not given:
            return self._holdout(dataset)
        if unplaced := sorted({video.subject for video in videos if video.video_id not in given}):
            self.notices.append(f'Dataset "{dataset}": subjects with no split count as train: {some(unplaced)}.')
        train = [video for video in videos if given.get(video.video_id, "train") == "train"]
        draw_dev = "dev" not in given.values()
        if not train or not (draw_dev or draw_test):
            return dict.fromkeys((video.video_id for video in train), "train") | given
        absent = " or ".join(["dev"] * draw_dev + ["test"] * draw_test)
        self.notices.append(f'Dataset "{dataset}" gives no {absent} split, so padflow takes it from train, by subject.')
        return given | self._divided(dataset, train, test=draw_test, dev=draw_dev)

    def _divided(self, dataset: str, videos: Sequence[Video], *, test: bool, dev: bool, within: str = "") -> Splits:
        test_share, dev_share = self.protocol.test_share * test, self.protocol.dev_share * dev
        shares = {"test": test_share, "train": (1 - test_share) * (1 - dev_share), "dev": (1 - test_share) * dev_share}
        rule = " ".join(filter(None, [within, f"test={test_share}" * test, f"dev={dev_share}" * dev]))
        return self._dealt(dataset, rule, videos, {split: share for split, share in shares.items() if share}, within)

    def _dealt(
        self, dataset: str, rule: str, videos: Sequence[Video], shares: Mapping[str, float], within: str = ""
    ) -> Splits:
        subjects: dict[str, set[str]] = {video.subject: set() for video in videos}
        for video in videos:
            if video.usable:
                subjects[video.subject].add(video.label)
        own = {who_is(dataset, subject) for subject in subjects}
        known = {who: place for who, place in self._places.get(within, {}).items() if who not in own}
        places = self.draws.deal(dataset, rule, subjects, shares, known)
        self._places[within] = known | {who_is(dataset, subject): place for subject, place in places.items()}
        return {video.video_id: places[video.subject] for video in videos}

    def _kfold(self, dataset: str) -> list[Splits]:
        videos, count = self.videos[dataset], self.protocol.folds
        shares = {f"fold{i + 1}": 1 / count for i in range(count)}
        groups = self._dealt(dataset, f"folds={count}", videos, shares)
        folds = []
        for group in shares:
            rest = [video for video in videos if groups[video.video_id] != group]
            divided = self._divided(dataset, rest, test=False, dev=True, within=f"folds={count} {group}")
            folds.append(dict.fromkeys(groups, "test") | divided)
        return folds

    def _official(self, datasets: Sequence[str]) -> dict[str, Splits]:
        if len(datasets) != 1:
            raise self.error(f"kind: official takes one dataset. Name it, such as datasets: [{datasets[0]}].")
        dataset, wanted = datasets[0], self.protocol.official
        self._require_given(dataset, "Give it a split column, or use kind: holdout.")
        splits = self._natural(dataset)
        if wanted is None:
            return {ONLY_FOLD: splits}
        plugin = load_dataset(self.settings.datasets[dataset], self.project_root)
        if not isinstance(plugin, WithProtocols):
            raise self.error(f'dataset "{dataset}" has only one official protocol. Set official to null.')
        if wanted not in plugin.protocols:
            raise self.error(f'dataset "{dataset}" has no protocol "{wanted}". {suggest(wanted, plugin.protocols)}')
        require_file_names(f"the folds of {dataset}", plugin.protocols[wanted])
        return {
            fold: {v.video_id: splits[v.video_id] for v in self.videos[dataset] if plugin.takes_part(v, wanted, fold)}
            for fold in plugin.protocols[wanted]
        }

    def _cross(self, sources: Sequence[str], targets: Sequence[str]) -> Splits:
        """Nothing of a target is in train or dev, so the sources alone set the threshold."""
        if not sources:
            raise self.error(f"kind: {self.protocol.kind} needs a dataset to train on besides {some(targets)}.")
        splits = {}
        for video_id, split in _joined(self._natural(source) for source in sources).items():
            if split != "test" or self.protocol.source_test == "train":
                splits[video_id] = "train" if split == "test" else split
        for target in targets:
            tested = [video.video_id for video in self.videos[target]]
            if self.protocol.target_videos == "test":
                self._require_given(target, "Give it a split column, or set target_videos to all.")
                tested = [i for i, split in _given(target, self.videos[target]).items() if split == "test"]
            splits |= dict.fromkeys(tested, "test")
        return splits

    def _require_given(self, dataset: str, remedy: str) -> None:
        if not any(video.split for video in self.videos[dataset]):
            raise self.error(f'dataset "{dataset}" gives no splits. {remedy}')


def _given(dataset: str, videos: Sequence[Video]) -> Splits:
    """The data's own splits. A video with none follows its subject's other videos."""
    people = {subject: person(subject) for subject in {video.subject for video in videos}}
    first: dict[str, Video] = {}
    for video in videos:
        if video.split and (other := first.setdefault(people[video.subject], video)).split != video.split:
            names = '" or "'.join(dict.fromkeys([other.subject, video.subject]))
            hint = (
                " If they are two people, give them names that differ more." if other.subject != video.subject else ""
            )
            raise PadflowError(
                f'Subject "{names}" of dataset "{dataset}" is in both {other.split} ({other.path}) and {video.split} '
                f"({video.path}). Put all of one person's videos in one split, or set the protocol's kind to holdout."
                + hint
            )
    return {video.video_id: first[who].split for video in videos if (who := people[video.subject]) in first}


def _joined(parts: Iterable[Splits]) -> Splits:
    return {video_id: split for part in parts for video_id, split in part.items()}
