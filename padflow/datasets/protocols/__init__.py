"""Which videos train, which set the threshold and which test, with no subject in two of the three."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from padflow.core.errors import some, suggest
from padflow.core.project import SPLITS
from padflow.core.real_attacks import has_enough_real_attacks
from padflow.core.records import ATTACK, BONA_FIDE, SPLIT_NAMES, UNUSED, Fold, Video
from padflow.core.spelling import name_key
from padflow.datasets.listing.names import require_file_names
from padflow.datasets.protocols.draws import Draws
from padflow.datasets.protocols.folds import Planner, Splits
from padflow.datasets.protocols.frame_limits import frame_limits, shortened
from padflow.datasets.protocols.split_table import SplitRow
from padflow.datasets.protocols.twin_groups import require_together, twin_groups
from padflow.settings import Settings
from padflow.settings.datasets import TEST_ONLY
from padflow.store.twins import find_twins, named_datasets

FEW = "too few real attacks"


@dataclass(frozen=True)
class Assignment:
    videos: list[Video]
    """in the order given, each with its split in the first fold that has it"""
    folds: list[Fold]
    table: bytes
    """the new content of store/splits.csv"""
    notices: list[str]


def assign(
    videos: Sequence[Video],
    settings: Settings,
    typed: Sequence[SplitRow] = (),
    published: Sequence[SplitRow] = (),
    project_root: Path | None = None,
) -> Assignment:
    """Split raw videos by every protocol. Subjects stay where `typed`, the rows of store/splits.csv, has them.

    `published` are the rows as padflow last wrote them, which are used to detect typos.
    `project_root` is needed only for the official protocols of a project's own plug-in.
    """
    require_file_names("protocols", settings.protocols)
    by_id = {video.video_id: video for video in sorted(videos, key=lambda video: (video.dataset, video.path))}
    by_dataset: dict[str, list[Video]] = {}
    for video in by_id.values():
        by_dataset.setdefault(video.dataset, []).append(video)
    twins = list(find_twins(by_id.values(), named_datasets(settings)))
    draws = Draws(settings.seed, typed, published, twin_groups(twins))
    folds: list[Fold] = []
    notices: list[str] = []
    for name in settings.protocols:
        planner = Planner(name, settings, by_dataset, draws, notices, project_root)
        own = [Fold(name, fold, _filtered(splits, by_id, planner)) for fold, splits in planner.folds().items()]
        for fold in own:
            where = f'protocol "{name}"' + (f", fold {fold.name}" if len(own) > 1 else "")
            require_together(twins, fold.splits, planner.targets(fold.name), where)
        if planner.protocol.kind != TEST_ONLY:
            notices += _shortages(name, own, by_id, remembered=bool(typed))
        folds += own
    draws.require_no_typos()
    notices += draws.notices()
    first = {video_id: split for fold in reversed(folds) for video_id, split in fold.splits.items()}
    limits = frame_limits(by_id, folds, settings, project_root)
    videos = [shortened(video, limits[video.video_id]) if video.video_id in limits else video for video in videos]
    placed = [_placed(video, first.get(video.video_id, "")) for video in videos]
    if unused := sum(video.status == UNUSED for video in placed):
        notices.append(f"No protocol uses {unused} of the {len(placed)} videos, so nothing is computed from them.")
    return Assignment(placed, folds, draws.table(), list(dict.fromkeys(notices)))


def _placed(video: Video, split: str) -> Video:
    if video.usable and not split:
        return replace(video, split="", status=UNUSED, reason="no fold of any protocol has it")
    return video if video.split == split else replace(video, split=split)


def _filtered(splits: Splits, videos: Mapping[str, Video], planner: Planner) -> Splits:
    """Without the attack types that the protocol leaves out, and in the order of `videos`."""
    splits = {video_id: splits[video_id] for video_id in videos if video_id in splits}
    for key, where in (("train_attacks", ("train", "dev")), ("test_attacks", ("test",))):
        if not (wanted := getattr(planner.protocol, key)):
            continue
        attacks = {
            video_id: name_key(videos[video_id].attack_type)
            for video_id, split in splits.items()
            if split in where and videos[video_id].label == ATTACK
        }
        known = {name_key(video.attack_type) for video in videos.values()} - {""}
        for name in wanted:
            if name_key(name) not in known:
                hint = suggest(name, known) if known else "Add a column attack_type to videos.csv."
                raise planner.error(f'{key}: no real attack has the type "{name}". {hint}')
        kept = set(map(name_key, wanted))
        if kept.isdisjoint(attacks.values()):  # the simulator would stand in, which is not what was asked for
            found = ", ".join(sorted(set(attacks.values()) - {""})) or "none"
            raise planner.error(f"{key} leaves no attack in {' and '.join(where)}. The types there: {found}.")
        splits = {i: split for i, split in splits.items() if i not in attacks or attacks[i] in kept}
    return splits


def _shortages(protocol: str, folds: Sequence[Fold], videos: Mapping[str, Video], *, remembered: bool) -> list[str]:
    """What the splits lack. Only a notice here, since the stages before training work on any number of videos."""
    lacking: dict[str, list[str]] = {"no usable video": [], "no bona fide video": [], "no real attack": [], FEW: []}
    for fold in folds:
        found = {(split, video.label) for i, split in fold.splits.items() if (video := videos[i]).usable}
        some_attack = any(label == ATTACK for _, label in found)
        for split in SPLIT_NAMES:
            where = split if len(folds) == 1 else f"{split} of fold {fold.name}"
            if (split, BONA_FIDE) not in found:
                lacking["no bona fide video" if (split, ATTACK) in found else "no usable video"].append(where)
            elif some_attack and not has_enough_real_attacks(split, (videos[i] for i in fold.members(split))):
                lacking[FEW if (split, ATTACK) in found else "no real attack"].append(where)
    afresh = f" Subjects keep their splits; delete the rows of {SPLITS} to draw them afresh." if remembered else ""
    outcomes = {
        "no usable video": "Training needs a subject in each of train, dev and test: add subjects.",
        "no bona fide video": "Training needs some in each split: add bona fide videos of more subjects.",
        "no real attack": "Simulated attacks stand in there; add attacks on more subjects to avoid that.",
        FEW: "Simulated attacks stand in there, if any are made; add attacks on more subjects to avoid that.",
    }
    return [
        f'Protocol "{protocol}" has {what} in {some(where)}. {outcomes[what]}{afresh}'
        for what, where in lacking.items()
        if where
    ]
