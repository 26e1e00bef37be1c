"""Turns each dataset's entries into checked `Video` rows. What holds for every kind of dataset is here."""

import os
import stat
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, fields, replace
from fnmatch import fnmatchcase
from pathlib import Path

from padflow.core import plugins
from padflow.core.errors import PadflowError, some
from padflow.core.project import CLIPS, THUMBNAILS, Project
from padflow.core.records import ATTACK, FAILED, OK, Box, Video, raw_video_id
from padflow.core.spelling import composed, name_key
from padflow.datasets.corpus import Corpus
from padflow.datasets.corpus.boxes import placed
from padflow.datasets.listing.names import require_file_names
from padflow.datasets.listing.plugin import Dataset, Entry, WithBoxes, load_dataset
from padflow.datasets.listing.table_files import tables_named_videos
from padflow.datasets.listing.tree import Tree
from padflow.media.kinds import STILL
from padflow.media.suffixes import SIDE_SUFFIXES, suffix
from padflow.settings import Settings
from padflow.settings.datasets import DatasetSettings

# The manifest's columns, and those of the tables that are joined to it.
RESERVED_COLUMNS = frozenset({f.name for f in fields(Video)} | {"model", "protocol", "fold", "seed", "score", "frame"})
BOX_FALLBACK = "box_fallback"


@dataclass(frozen=True)
class Listing:
    videos: list[Video]
    """sorted by dataset and path"""
    notices: list[str]


def list_videos(project: Project, settings: Settings) -> Listing:
    """The raw videos of every dataset. No video is opened, and the project need not exist yet."""
    require_file_names("datasets", settings.datasets)
    videos, notices = [], []
    for name, own in sorted(settings.datasets.items()):
        _require_apart(project, name, project / own.path)
        dataset = load_dataset(own, project.root)
        tree = Tree(name, project / own.path)
        videos += _videos(dataset, tree, own)
        notices += tree.notices
    return Listing(_with_shared_types(videos), notices)


def list_folder(folder: Path, settings: DatasetSettings) -> Listing:
    """One dataset that belongs to no project."""
    tree = Tree("main", folder)
    return Listing(_videos(load_dataset(settings), tree, settings), tree.notices)


def read_boxes(project: Project, settings: Settings, video: Video) -> Mapping[int, Box] | None:
    """The dataset's own face boxes for a raw video or a plain copy of one. Some frames may have none."""
    if not video.boxes:
        return None
    own = settings.datasets[video.dataset]
    dataset, path = load_dataset(own, project.root), project / own.path / video.boxes
    try:
        boxes = _boxes_in(path, dataset)
    except OSError as error:
        raise PadflowError(f"The box file {path} cannot be read: {error.strerror}. Run ingest again.") from None
    grid = getattr(dataset, "box_grid", None)
    return {frame: placed(box, video, grid) for frame, box in boxes.items()} or None


def recognise(folder: Path) -> str:
    """The kind of the research set that most of the videos in `folder` are named after, or else `folder`."""
    default = DatasetSettings()
    tree = Tree("main", Path(folder))
    for kind in () if tables_named_videos(tree) else plugins.built_in("datasets"):
        dataset = load_dataset(DatasetSettings(kind=kind))
        if isinstance(dataset, Corpus) and dataset.recognises(tree):
            return kind
    return default.kind


def _require_apart(project: Project, name: str, root: Path) -> None:
    real = Path(os.path.realpath(root))
    for output in (project / name for name in ("store", "reports", THUMBNAILS, CLIPS)):
        owned = Path(os.path.realpath(output))
        # A stage's folder may be a link to the disk that also holds the videos.
        if owned.is_relative_to(real) or (real.is_relative_to(owned) and not output.is_symlink()):
            raise PadflowError(
                f'Dataset "{name}": its folder {real} overlaps {owned}, where padflow writes its own files. '
                "Keep the videos in a folder of their own, such as data/, or make the project somewhere else."
            )


def _videos(dataset: Dataset, tree: Tree, settings: DatasetSettings) -> list[Video]:
    entries = sorted(dataset.entries(tree), key=lambda entry: entry.path)
    _notify_unused(tree, {entry.path for entry in entries})
    if not entries:
        advice = f"{tree.root} holds no video. Mount its disk, add videos, or correct its path."
        raise tree.error("\n".join([advice, *tree.notices]))
    subjects = _one_spelling({entry.subject for entry in entries}, "subjects", tree)
    types = _one_spelling({entry.attack_type for entry in entries}, "attack types", tree)
    entries = [
        entry if spelt == (entry.subject, entry.attack_type) else replace(entry, subject=spelt[0], attack_type=spelt[1])
        for entry in entries
        for spelt in [(subjects[entry.subject], types[entry.attack_type])]
    ]
    entries = _rotated(entries, tree, settings.rotations)
    if settings.boxes == "dataset":
        entries = _with_boxes(entries, tree, dataset)
    else:
        entries = [replace(entry, boxes="") if entry.boxes else entry for entry in entries]
    videos: dict[str, Video] = {}
    for entry in entries:
        video = _video(entry, tree)
        if videos.setdefault(video.video_id, video) is not video:
            raise tree.error(f"{entry.path} occurs twice, perhaps with its accents encoded in two ways. Remove one.")
    if not any(video.usable for video in videos.values()):
        raise tree.error(
            f"none of its {len(entries)} videos is there, such as {tree.root / entries[0].path}. "
            "Mount the disk, or give paths relative to the dataset's folder."
        )
    return list(videos.values())


def _video(entry: Entry, tree: Tree) -> Video:
    if entry.path.startswith("/") or ".." in entry.path.split("/"):
        raise tree.error(f"{entry.path} is outside its folder. Put the file, or a link to it, under {tree.root}.")
    if not entry.subject:
        raise tree.error(f"{entry.path} has no subject. Every video needs one, to keep a person in one split.")
    problem = "" if entry.path in tree.ordinary else _absence(tree.root / entry.path)
    try:
        return Video(
            video_id=raw_video_id(tree.name, composed(entry.path)),
            path=entry.path,
            dataset=tree.name,
            subject=entry.subject,
            label=entry.label,
            attack_type=entry.attack_type if entry.label == ATTACK else "",
            split=entry.split,
            rotation=entry.rotation,
            boxes=entry.boxes,
            boxes_flip=entry.boxes and entry.boxes_flip,
            status=FAILED if problem else OK,
            reason=problem,
            extra={_own_column(name, entry, tree): str(value) for name, value in entry.extra.items()},
        )
    except ValueError as error:
        raise tree.error(f"{error}.") from None


def _absence(path: Path) -> str:
    try:
        mode = path.stat().st_mode
    except (FileNotFoundError, NotADirectoryError, ValueError):  # ValueError: no file can have such a name
        return "the file is missing"
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    return "" if stat.S_ISREG(mode) or stat.S_ISDIR(mode) else "not an ordinary file"  # reading a pipe never ends


def _own_column(name: str, entry: Entry, tree: Tree) -> str:
    if name not in RESERVED_COLUMNS:
        return name
    if f"own_{name}" in entry.extra:
        raise tree.error(f'padflow has a column "{name}" too, and "own_{name}" is taken. Rename one of the two.')
    return f"own_{name}"


def _one_spelling(names: Set[str], what: str, tree: Tree) -> dict[str, str]:
    """Merge the spellings of a name: taking two people for one cannot leak, but the reverse can."""
    spellings = defaultdict(set)
    for name in names:
        spellings[name_key(str(name))].add(" ".join(composed(str(name)).split()))
    if merged := sorted(" = ".join(sorted(alike)) for alike in spellings.values() if len(alike) > 1):
        tree.notify(f"{what} that differ only by case, spacing or punctuation count as one: {some(merged)}.")
    return {name: min(spellings[name_key(str(name))]) for name in names}


def _rotated(entries: list[Entry], tree: Tree, rotations: Mapping[str, int]) -> list[Entry]:
    # In the order of length, so that the longest pattern wins however the file orders them.
    for pattern in sorted(rotations, key=lambda pattern: (len(pattern), pattern)):
        wanted = composed(pattern)
        hits = {e.path for e in entries if (path := composed(e.path)) == wanted or fnmatchcase(path, wanted)}
        if not hits:
            tree.notify(f'"{pattern}" under datasets.{tree.name}.rotations matches no video.')
        entries = [replace(entry, rotation=rotations[pattern]) if entry.path in hits else entry for entry in entries]
    return entries


def _with_boxes(entries: Sequence[Entry], tree: Tree, dataset: Dataset) -> list[Entry]:
    """Leave to the detector each video whose box file is of no use, and record why."""
    if not isinstance(dataset, WithBoxes):
        raise tree.error(f"its kind supplies no face boxes. Set datasets.{tree.name}.boxes to detector.")
    checked, fallbacks = [], defaultdict(list)
    for entry in entries:
        try:
            problem = "no box file"
            if entry.boxes:
                problem = "" if _boxes_in(tree.root / entry.boxes, dataset) else "no box in the box file"
        except OSError:
            problem = "an unreadable box file"
        if problem:
            fallbacks[problem].append(entry.path)
        checked.append(replace(entry, boxes="", extra={**entry.extra, BOX_FALLBACK: problem}) if problem else entry)
    for problem, paths in sorted(fallbacks.items()):
        tree.notify(f"the detector finds the faces in videos with {problem}: {some(paths)}.")
    return checked


def _boxes_in(path: Path, dataset: Dataset) -> Mapping[int, Box]:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    return dataset.boxes(text) if isinstance(dataset, WithBoxes) else {}


def _notify_unused(tree: Tree, used: set[str]) -> None:
    """Name every file that could be media, known to padflow or not."""
    unused = [
        path
        for path in tree.files
        if path not in used
        and path not in tree.ignored
        and suffix(path) not in SIDE_SUFFIXES
        and not (tree.media.get(path) == STILL and path.rpartition("/")[0] in used)
    ]
    if unused:
        tree.notify(
            f"not used, because its layout or table does not name them or their format is not read: {some(unused)}."
        )


def _with_shared_types(videos: Sequence[Video]) -> list[Video]:
    """One dataset's `Print` is another's `print`. Kept apart, they would be two types to the worst-type APCER."""
    names = sorted({video.attack_type for video in videos})
    spelling = {name_key(name): name for name in names}
    renamed = {name: usual for name in names if (usual := spelling[name_key(name)]) != name}
    return [replace(v, attack_type=renamed[v.attack_type]) if v.attack_type in renamed else v for v in videos]
