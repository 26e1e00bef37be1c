"""The labels, such as "Subject 7" and "Video 3", by which the report tells subjects and videos apart.

They are numbered in the order of the videos' digests, so a list of names does not say who has which number.
"""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from padflow.core.keys import key_of
from padflow.core.records import RAW
from padflow.evaluation.runs import people
from padflow.store.split import raw_ids


@dataclass(frozen=True, eq=False)
class Labels:
    """Both series are indexed by `video_id`, and are categorical, so that they sort by number."""

    subject: pd.Series
    video: pd.Series
    """a variant has the label of its raw video"""

    @classmethod
    def of(cls, videos: pd.DataFrame) -> Self:
        rows = videos.set_index("video_id", drop=False)
        return cls(_numbered("Subject", people(rows), rows), _numbered("Video", raw_ids(rows), rows))


def _numbered(noun: str, owners: pd.Series, rows: pd.DataFrame) -> pd.Series:
    is_raw = rows["variant"] == RAW
    digests: dict[str, list[str]] = {owner: [] for owner in owners}
    for owner, digest in zip(owners[is_raw], rows["digest"][is_raw], strict=True):
        digests[owner].append(digest)
    # Copies share a digest and missing files have none. The salt, which the report does not show, breaks those ties.
    salt = key_of(sorted(rows["digest"][is_raw]))
    order = sorted(digests, key=lambda owner: (sorted(digests[owner]), key_of(salt, owner)))
    datasets = dict(zip(owners, rows["dataset"], strict=True))
    several = rows["dataset"].nunique() > 1
    labels = [f"{noun} {number}" + several * f" ({datasets[owner]})" for number, owner in enumerate(order, 1)]
    return owners.astype(pd.CategoricalDtype(order, ordered=True)).cat.rename_categories(labels)
