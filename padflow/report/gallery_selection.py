"""Which videos the gallery shows beside their variants."""

import pandas as pd

from padflow.core.records import BITRATE, RAW, USABLE
from padflow.store.split import raw_ids

FAMILIES = 3


def families(videos: pd.DataFrame) -> list[pd.DataFrame]:
    """A few raw videos of different subjects and both classes, each followed by its variants."""
    usable = videos[videos["status"].isin(USABLE)]
    usable = usable.assign(family=raw_ids(usable))
    raw = usable[usable["variant"] == RAW]
    raw = raw.assign(kinds=raw["family"].map(usable.groupby("family")["variant"].nunique()))
    raw = raw.sort_values(["kinds", "video_id"], ascending=[False, True]).drop_duplicates(
        ["dataset", "subject", "label"]
    )
    raw = raw.assign(turn=raw.groupby("label").cumcount()).sort_values(["turn", "label"], ascending=[True, False])
    # The copies of one parent show what compression does. A raw video's id sorts before those of its variants.
    copies = usable[usable["variant"] == BITRATE]
    repeated = copies["parent_id"] != copies.groupby("family")["parent_id"].transform("min")
    shown = usable.drop(copies.index[repeated])
    return [shown[shown["family"] == family] for family in raw["family"].head(FAMILIES)]
