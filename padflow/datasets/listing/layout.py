"""A folder dataset whose labels and subjects come from its paths:

`[<split>/]<label>/<subject>/.../<file>`, or `[<split>/]<subject>/<label>/.../<file>`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from padflow.core.errors import PadflowError, some
from padflow.core.records import BONA_FIDE
from padflow.core.spelling import name_key
from padflow.datasets.listing.names import NO_SUBJECT, SPLIT_WORDS, folded, label_words, word
from padflow.datasets.listing.plugin import Entry
from padflow.datasets.listing.tree import Tree
from padflow.media.kinds import STILL
from padflow.media.suffixes import suffix
from padflow.settings.datasets import DatasetSettings

MIN_FRAMES = 3
_CAMERA_NAME = re.compile(r"IMG[_-]|_?DSC|PXL_|DCIM|GOPR")
_RECORDING = (
    r"(cut|warped|3d|2d|silicone|latex)?"
    r"(print|printed|replay|mask|photo|screen|display|paper|video|clip|cutout|indoor|outdoor"
    r"|phone|smartphone|iphone|android|mobile|ipad|tablet|laptop|monitor|webcam){1,3}(attack)?s?\d*"
)
_DEVICE = (
    r"(google|apple)?(pixel|galaxy|samsung|logitech|huawei|xiaomi|redmi|oneplus|nokia|motorola|macbook|thinkpad|nexus"
    r"|lenovo|realsense|kinect|gopro|nikon|iphone|ipad)\w*|(oppo|vivo|moto|sony|canon|dell|asus|lg)[a-z]{0,6}\d\w*"
)
_NOT_A_PERSON = re.compile(rf"{_RECORDING}|{_DEVICE}|train|training|(session|day|week|cam|camera|take|scene)\d+")
_WRAPPER = re.compile(r"(data|dataset|image|frame|picture|raw|batch|part|site|old|new|backup|archive)s?\d*")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    r"((19|20)\d\d[-_. ](0?[1-9]|1[0-2])[-_. ][0-3]?\d|[0-3]?\d[-_. ][0-3]?\d[-_. ]20\d\d)([-_ t][\d:._ -]+)?"
    r"|20\d\d-(0[1-9]|1[0-2])|[0-3]\d\.[01]\d\.\d\d"
    rf"|([0-3]?\d[-_. ]*)?{_MONTH}[-_., ]+([0-3]?\d[-_., ]+)?20\d\d"
)
_COMPACT_DATE = re.compile(r"20\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
_ADDED_TO_A_NAME = re.compile(rf"{_RECORDING}|(attack|spoof|fake|real|live)s?\d*")
_REMEDY = "Put each person's videos under <label>/<person>/, or add a videos.csv with path, subject and label."


class _Place(NamedTuple):
    split: str
    label: str
    below: list[str]
    """the rest of the path: the subject first, if there is one"""


def entries_by_layout(tree: Tree, settings: DatasetSettings) -> list[Entry]:
    labels, media = label_words(settings.labels), list(tree.media)
    folders = {folder: _without_split(folder) for folder in {path.rpartition("/")[0] for path in media}}
    # The level of the labels holds for the whole tree, so that a stray folder such as old/live/ is no subject.
    depths = [depth for _, own in folders.values() for depth, name in enumerate(own[:2]) if word(name) in labels]
    level = min(depths, default=0)
    by_folder = {folder: _place(*own, level, labels, settings.default_label) for folder, own in folders.items()}
    places = {
        path: _Place(place.split, place.label, [*place.below, name])
        for path in media
        for folder, _, name in [path.rpartition("/")]
        if (place := by_folder[folder])
    }
    if media and not places:
        raise tree.error(_how_to_describe(tree, media, labels))
    places = _with_frame_folders(places, tree, settings)
    if settings.subjects == "given":
        _require_subjects(places, tree)
        if level:
            _require_subjects_on_top(places, tree)
    return [
        Entry(path=path, subject=below[0] if settings.subjects == "given" else path, label=label, split=split)
        for path, (split, label, below) in places.items()
    ]


def _without_split(folder: str) -> tuple[str, list[str]]:
    """The split that the top folder names, if it does, and the other folders."""
    folders = folder.split("/") if folder else []
    return (
        (SPLIT_WORDS[word(folders[0])], folders[1:]) if folders and word(folders[0]) in SPLIT_WORDS else ("", folders)
    )


def _place(split: str, folders: list[str], level: int, labels: Mapping[str, str], default: str | None) -> _Place | None:
    if len(folders) > level and word(folders[level]) in labels:
        return _Place(split, labels[word(folders[level])], folders[:level] + folders[level + 1 :])
    # A label in a deeper folder means another layout, where the default label could mark an attack as bona fide.
    if default and all(labels.get(word(folder), default) == default for folder in folders):
        return _Place(split, default, folders)
    return None


def _with_frame_folders(places: Mapping[str, _Place], tree: Tree, settings: DatasetSettings) -> dict[str, _Place]:
    """Replace the pictures in each folder of frames by that folder."""
    folders = defaultdict(list)
    for path in places:
        folders[path.rpartition("/")[0]].append(path)
    result, as_frames, as_stills = dict(places), [], []
    for folder, paths in folders.items():
        stills = [path for path in paths if tree.media[path] == STILL]
        place = places[paths[0]]
        if not stills or len(place.below) < 2 or settings.pictures == "stills":
            continue
        if settings.pictures == "auto":
            if not _are_numbered(stills):
                continue
            is_subjects_folder = len(place.below) == 2 and settings.subjects == "given"
            if is_subjects_folder or stills != paths:
                as_stills.append(folder)
                continue
            as_frames.append(folder)
        for path in stills:
            del result[path]
        result[folder] = place._replace(below=[*place.below[:-1], ""])
    for guessed, reading in ((as_frames, "one video's frames"), (as_stills, "separate stills")):
        if guessed:
            tree.notify(
                f"the numbered pictures in {some(guessed)} are read as {reading}. "
                f"To decide it yourself, set datasets.{tree.name}.pictures to frames or stills."
            )
    return result


def _are_numbered(paths: Sequence[str]) -> bool:
    names = [path.rpartition("/")[2] for path in paths]
    patterns = {re.sub(r"\d+(?=\D*$)", "#", name.rpartition(".")[0]) + suffix(name) for name in names}
    return len(names) >= MIN_FRAMES and len(patterns) == 1 and not _CAMERA_NAME.match(names[0])


def _require_subjects(places: Mapping[str, _Place], tree: Tree) -> None:
    """Refuse a tree whose second level is not people, since one person could then be in both train and test."""
    if loose := [
        path for path, place in places.items() if len(place.below) < 2 or folded(place.below[0]) in NO_SUBJECT
    ]:
        raise tree.error(
            f"no subject is given for {some(loose)}, so one person could end up in both train and test. {_REMEDY} "
            f"If no person is in two videos, set datasets.{tree.name}.subjects to one-per-video."
        )
    live = {name_key(place.below[0]) for place in places.values() if place.label == BONA_FIDE}
    subjects = {place.below[0] for place in places.values()}
    stems = Counter(map(_stem, {name_key(subject): subject for subject in subjects}.values()))
    # A student's number may happen to read as a date. It would not happen to all of them.
    all_dates = all(map(_COMPACT_DATE.fullmatch, subjects))
    no_people = {subject for subject in subjects if all_dates or _names_no_person(subject, stems)}
    for path, (_, _, (subject, *rest)) in places.items():
        # Short words and bare numbers in a file's name more likely identify a recording than a person.
        in_name = re.findall(r"[^\W\d_][^\W_]{2,}", rest[-1].rpartition(".")[0])
        holds_a_person = any(name_key(name) in live for name in (*rest[:-1], *in_name))
        if subject in no_people or (holds_a_person and name_key(subject) not in live and not subject.isdigit()):
            raise _not_a_person(tree, path, subject)


def _require_subjects_on_top(places: Mapping[str, _Place], tree: Tree) -> None:
    """In `lab/live/ann/` and `home/live/ann/`, the person is more likely the folder below the label."""
    above: dict[str, str] = {}
    for path, (_, _, (subject, *rest)) in places.items():
        if _WRAPPER.fullmatch(word(subject)):
            raise _not_a_person(tree, path, subject)
        for folder in rest[:-1]:
            is_take = folder.isdigit() and rest[-2:] == [folder, ""]  # a numbered folder of frames
            no_person = is_take or _names_no_person(folder, Counter()) or _WRAPPER.fullmatch(word(folder))
            if not no_person and (other := above.setdefault(name_key(folder), subject)) != subject:
                raise tree.error(
                    f'"{folder}" is a folder under both "{other}" and "{subject}", so it is not clear which of them '
                    f"are the subjects. {_REMEDY}"
                )


def _not_a_person(tree: Tree, path: str, subject: str) -> PadflowError:
    return tree.error(f'in {path}, "{subject}" is where the subject should be, but is not a person. {_REMEDY}')


def _names_no_person(subject: str, stems: Counter[str]) -> bool:
    """A kind of recording, a device or a date; or a second folder for someone, such as `ann_print` beside `ann`."""
    return bool(_NOT_A_PERSON.fullmatch(word(subject)) or _DATE.fullmatch(subject.casefold())) or (
        _stem(subject) != name_key(subject) and stems[_stem(subject)] > 1
    )


def _stem(subject: str) -> str:
    """The name without any word that tells the kind of recording."""
    words = re.split(r"[-_. ]+", subject.casefold())
    return name_key("_".join(part for part in words if not _ADDED_TO_A_NAME.fullmatch(part)))


def _how_to_describe(tree: Tree, media: Sequence[str], labels: Mapping[str, str]) -> str:
    if numbered := sorted({folder for path in media for folder in path.split("/")[:-1][:2]} & {"0", "1"}):
        return (
            f"the folder name {numbered[0]} is ambiguous as a label. Rename the folders to bona_fide and attack, "
            f"or map them under datasets.{tree.name}.labels."
        )
    # The example row says only what the path itself says.
    named = {labels[word(folder)] for folder in media[0].split("/")[:-1] if word(folder) in labels}
    path = '"{}"'.format(media[0].replace('"', '""')) if {*media[0]} & {*',"'} else media[0]
    return (
        f"{tree.root} has no videos.csv, and no bona_fide/ or attack/ folder near its top to give labels and subjects. "
        "Add a videos.csv there with the header path,subject,label and rows such as "
        f"{path},<who is in it>,{named.pop() if len(named) == 1 else '<bona_fide or attack>'}. "
        "Or arrange the files as <bona_fide|attack>/<subject>/<file>."
    )
