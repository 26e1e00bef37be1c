"""Matches a table of scores from elsewhere with a project's videos."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path, PurePath
from typing import NamedTuple

import pandas as pd

from padflow.core.errors import PadflowError, some
from padflow.core.records import RAW
from padflow.core.spelling import composed
from padflow.core.spreadsheet import read_sheet
from padflow.evaluation.score_files import scores_in

ALIASES = dict.fromkeys(["video_id", "file", "filename", "file_name", "file_path", "video"], "path")


class Matched(NamedTuple):
    scores: dict[str, float]
    """by video id"""
    notices: list[str]


def match_scores(path: Path, videos: pd.DataFrame, needed: Collection[str], folders: Mapping[str, str]) -> Matched:
    """`needed` are the ids of the videos that should have a score, and `folders` has each dataset's path."""
    sheet = read_sheet(path, ["path", "score"], aliases=ALIASES)
    values = scores_in(sheet.columns["score"], sheet.lines, path.name).tolist()
    known, found, lines = _names(videos, folders), dict[str, float](), dict[str, int]()
    extra, repeated = [], []
    for line, name, score in zip(sheet.lines, sheet.columns["path"], values, strict=True):
        parts = composed(name.removeprefix("'")).replace("\\", "/").split("/")
        ends = ("/".join(parts[start:]) for start in range(len(parts)))
        ids = next((known[end] for end in ends if end in known), set())
        if len(ids) > 1:
            raise PadflowError(
                f"{path.name} line {line}: several datasets have {name}. Put the dataset's name and a slash before it."
            )
        if not ids:
            extra.append(name)
        for video_id in ids:
            if video_id in found and str(found[video_id]) != str(score):
                raise PadflowError(
                    f"{path.name} line {line}: {name} has another score on line {lines[video_id]}. Keep one of the two."
                )
            if video_id in found:
                repeated.append(name)
            found[video_id], lines[video_id] = score, line
    if not found:
        raise PadflowError(
            f"{path.name} names no video of this project{f', such as {extra[0]}' if extra else ''}. "
            f"Give each one's video_id, or its path within the dataset, such as {videos['path'].iloc[0]}."
        )
    lacking = videos[videos["video_id"].isin(needed) & videos["video_id"].map(found).isna()]
    missing = lacking["path"].where(lacking["variant"] == RAW, lacking["video_id"]).tolist()
    lists = {
        "has no score for these videos, which count as unscored": missing,
        "has rows for files that are not in the project, which are left out": extra,
        "repeats these rows, which count once": repeated,
    }
    notices = [f"{path.name} {what}: {some(names, 10)}." for what, names in lists.items() if names]
    return Matched({video_id: score for video_id, score in found.items() if not math.isnan(score)}, notices)


def _names(videos: pd.DataFrame, folders: Mapping[str, str]) -> dict[str, set[str]]:
    """The ids that each way of naming a video may mean."""
    known = defaultdict(set)
    for video_id, dataset, path, variant in videos[["video_id", "dataset", "path", "variant"]].itertuples(index=False):
        above = [f"{dataset}/", f"{PurePath(folders.get(dataset, dataset)).name}/"] if variant == RAW else []
        for name in (video_id, *(composed(prefix + path) for prefix in ("", *above))):
            known[name].add(video_id)
    return known
