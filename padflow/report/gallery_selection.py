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
    # Copies of variants would only repeat what the copies of the raw video show.
    shown = usable[(usable["variant"] != BITRATE) | (usable["parent_id"] == usable["family"])]
    return [shown[shown["family"] == family] for family in raw["family"].head(FAMILIES)]
