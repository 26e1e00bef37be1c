"""The checks that need no model."""

import pandas as pd

from padflow.core.keys import seed_of
from padflow.core.records import SPLIT_NAMES, USABLE
from padflow.evaluation.audit.container import check_container
from padflow.evaluation.audit.duplicates import check_duplicates
from padflow.evaluation.audit.failures import check_failures
from padflow.evaluation.audit.findings import NOT_APPLICABLE, Finding
from padflow.evaluation.audit.masked import Embedder, check_masked
from padflow.evaluation.runs import REAL, SIMULATED, attack_kind
from padflow.store.memo import Memo
from padflow.store.reader import Store


def audit_data(store: Store, memo: Memo, heads: pd.DataFrame, seed: int, network: Embedder) -> list[Finding]:
    """Audit real and simulated attacks separately, over the videos that are evaluated in any split of any fold."""
    seed = seed_of(seed, "audit")
    counted: dict[str, set[str]] = {REAL: set(), SIMULATED: set()}
    for split in store.splits:
        for name in SPLIT_NAMES:
            counted[attack_kind(split, name)].update(split.counted(name)["video_id"])
    findings = []
    for attacks, members in counted.items():
        rows = store.videos[store.videos["video_id"].isin(members)]
        if rows["label"].nunique() == 2:
            usable = rows[rows["status"].isin(USABLE)]
            findings += [
                check_container(usable, attacks, seed),
                check_masked(store, memo, usable, heads, attacks, seed, network),
                check_failures(rows, attacks),
            ]
    text = "The videos are all of one class, so there is nothing to compare."
    findings = findings or [
        Finding(check=check, verdict=NOT_APPLICABLE, text=text)
        for check in ("container", "face_masked", "face_failures")
    ]
    return [*findings, check_duplicates(store, memo, store.splits, heads)]
