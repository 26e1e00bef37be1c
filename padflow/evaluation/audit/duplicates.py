"""Checks whether the same video, or nearly the same, is in two splits.

Two videos are near-duplicates when their summaries agree both in the whole frame and in the face. The frame alone would
match any two people filmed before one backdrop. Small fingerprints select a few candidates for each video. Those are
then compared within the same box, since the head's box shifts a little with each encoding.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import pandas as pd

from padflow.core.progress import report_progress
from padflow.core.records import FAILED, RAW, SPLIT_NAMES, Image
from padflow.evaluation.audit.findings import FLAGGED, PASSED, Finding
from padflow.evaluation.audit.shortcuts import sample
from padflow.evaluation.heads import EXTENT, with_extents
from padflow.evaluation.scores import Array
from padflow.store.memo import Memo
from padflow.store.reader import Store
from padflow.store.split import Split

FINGERPRINT_PX = 16
SAME_FRAME = 0.95
SIMILAR_FACE = 0.5
SAME_FACE = 0.9
CANDIDATES = 2
ROWS_AT_ONCE = 512
STILLS_PER_CLASS = 2000

PAIR_COLUMNS = ("Video", "Its copy")
"""The keys of an example that name a file."""


def example_names(videos: pd.DataFrame) -> pd.Series:
    """How an example names each of these videos."""
    return videos["dataset"] + ": " + videos["path"]


def check_duplicates(store: Store, memo: Memo, splits: Sequence[Split], heads: pd.DataFrame) -> Finding:
    raw = store.videos[(store.videos["variant"] == RAW) & (store.videos["status"] != FAILED)]
    places = np.stack([_places(raw, split) for split in splits], axis=1)
    in_use = (places >= 0).any(1)
    raw, places = with_extents(raw[in_use], heads), places[in_use]
    same = set(_identical(raw, places))
    compared = _comparable(store, raw)
    alike = {(a, b) for a, b in _alike(store, memo, compared, places) if raw["digest"].iat[a] != raw["digest"].iat[b]}
    names, examples = example_names(raw), []
    for a, b in sorted(same | alike):
        fold = int(_apart(places[a], places[b]).argmax())
        examples.append(
            {
                **dict(zip(PAIR_COLUMNS, names.iloc[[a, b]], strict=True)),
                "Splits": " and ".join(SPLIT_NAMES[place] for place in places[[a, b], fold]),
                "Protocol": splits[fold].protocol,
                "Match": "same bytes" if (a, b) in same else "same picture",
            }
        )
    figures = {"identical_pairs": len(same), "nearly_identical_pairs": len(alike), "videos": len(raw)}
    if not examples:
        text = f"None of the {len(raw)} raw videos has a copy in another split, by its bytes or by its picture."
        if left_out := len(raw.dropna(subset=EXTENT)) - len(compared):
            text += f" For {left_out} of the stills, only the bytes were compared."
        return Finding(check="duplicates", verdict=PASSED, text=text, figures=figures)
    text = (
        f"{len(examples)} {'pair of videos is' if len(examples) == 1 else 'pairs of videos are'} the same or nearly "
        "the same, and in different splits. A model is then judged on what it has already seen. Remove one of each "
        "pair, or give both the same subject."
    )
    return Finding(check="duplicates", verdict=FLAGGED, text=text, figures=figures, examples=examples)


def _places(raw: pd.DataFrame, split: Split) -> Array:
    """Each video's split as a number, -1 where the fold leaves it out."""
    names = split.videos.set_index("video_id")["split"].reindex(raw["video_id"])
    return pd.Index(SPLIT_NAMES).get_indexer(names).astype(np.int8)


def _apart(ours: Array, theirs: Array) -> Array:
    """For each fold, whether two videos both take part, in different splits."""
    return (ours != theirs) & (ours >= 0) & (theirs >= 0)


def _identical(raw: pd.DataFrame, places: Array) -> Iterator[tuple[int, int]]:
    """Pair each video with only its first copy in another split, so that there are no more pairs than videos."""
    for members in raw[raw["digest"].duplicated(keep=False)].groupby("digest").groups.values():
        for a in members:
            for b in members[_apart(places[a], places[members]).any(1)][:1]:
                yield min(a, b), max(a, b)


def _comparable(store: Store, raw: pd.DataFrame) -> pd.DataFrame:
    """The videos with a head and a stored summary, and a sample of the other stills whose files are on this machine."""
    seen = raw.dropna(subset=EXTENT)
    stored = np.array([store.has(video_id, "summary") for video_id in seen["video_id"]], bool)
    sampled = filter(store.has_overview, sample(seen[~stored], STILLS_PER_CLASS)["video_id"])
    return seen[stored | seen["video_id"].isin(list(sampled))]


def _alike(store: Store, memo: Memo, seen: pd.DataFrame, places: Array) -> Iterator[tuple[int, int]]:
    """Pair each video with its closest near-duplicate in another split."""
    if seen.empty:
        return
    ids, index, boxes = seen["video_id"].tolist(), seen.index.to_numpy(), seen[EXTENT].to_numpy().tolist()

    def fingerprints(pairs: Sequence[tuple[int, int]]) -> Array:
        """(pairs, 2, size): the face and the frame of each pair's first video, using the second's head box."""

        def compute(missing: list[int]) -> Iterator[Array]:
            for done, (video, box_of) in enumerate(pairs[place] for place in missing):
                yield np.concatenate(_fingerprints(store.overview(ids[video]), *boxes[box_of]))
                report_progress(done / len(missing))

        keys = [[store.overview_key(ids[video]), boxes[box_of]] for video, box_of in pairs]
        return memo.rows(keys, compute).reshape(len(pairs), 2, -1).astype(np.float32)

    face, frame = fingerprints([(a, a) for a in range(len(seen))]).swapaxes(0, 1)
    for a, candidates in _candidates(face, frame, places[index]):
        for b in candidates:
            if fingerprints([(b, a)])[0, 0] @ face[a] >= SAME_FACE:
                yield int(index[a]), int(index[b])
                break


def _candidates(face: Array, frame: Array, places: Array) -> Iterator[tuple[int, Array]]:
    """For each video, the later ones in another split whose fingerprints are closest to its own."""
    placings, placing_of = np.unique(places, axis=0, return_inverse=True)
    for number, placing in enumerate(placings):
        ours, others = np.flatnonzero(placing_of == number), np.flatnonzero(_apart(placing, places).any(1))
        for start in range(0, len(ours), ROWS_AT_ONCE):
            block = ours[start : start + ROWS_AT_ONCE]
            later = others[others > block[0]]
            faces, frames = face[block] @ face[later].T, frame[block] @ frame[later].T
            similar = (faces >= SIMILAR_FACE) & (frames >= SAME_FRAME)
            for row in np.flatnonzero(similar.any(1)):
                close = np.flatnonzero(similar[row] & (later > block[row]))
                order = np.argsort(-faces[row, close] - frames[row, close], kind="stable")
                yield block[row], later[close[order[:CANDIDATES]]]


def _fingerprints(summary: Image, left: float, top: float, right: float, bottom: float) -> tuple[Array, Array]:
    grey = cv2.cvtColor(summary, cv2.COLOR_RGB2GRAY).astype(np.float32)
    height, width = grey.shape
    # The middle of the head's square: the face, without the backdrop around it.
    size = max(4, round((right - left) * width * 0.7)), max(4, round((bottom - top) * height * 0.7))
    face = cv2.getRectSubPix(grey, size, ((left + right) / 2 * width, (top + bottom) / 2 * height))
    return _detail(face), _detail(grey)


def _detail(grey: Array) -> Array:
    """A unit vector that ignores brightness, contrast and what compression takes away. Zero for a blank picture."""
    small = cv2.resize(grey, (FINGERPRINT_PX, FINGERPRINT_PX), interpolation=cv2.INTER_AREA)
    detail = (small - cv2.GaussianBlur(small, (0, 0), 2)).ravel()
    return detail / max(float(np.linalg.norm(detail)), 1.0)
