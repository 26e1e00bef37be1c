"""What a calibration found, as the first section of the model card."""

from dataclasses import dataclass

import pandas as pd

from padflow.core.records import BONA_FIDE
from padflow.evaluation.bootstrap import FEW_SUBJECTS, clustered_interval
from padflow.evaluation.scores import UNTYPED
from padflow.live.calibration.operating_point import Target

BEFORE = """## Before calibration

The rest of this card describes the model as it was exported. Its threshold and its error rates no longer apply.
"""


@dataclass(frozen=True)
class Calibration:
    target: Target
    before: float
    threshold: float
    rows: pd.DataFrame
    """`subject`, `label`, `attack_type`, `held_out`, and the critical threshold as `score`, or NaN"""

    def text(self) -> str:
        """Markdown, with no name of a subject or a file."""
        scored = self.rows.dropna(subset="score")
        used = scored[~scored["held_out"]]
        lines = [
            f"The threshold is **{self.threshold:.6g}**. `padflow calibrate` set it for {self.target}, on "
            f"{len(used):,} files of {used['subject'].nunique():,} subjects. It was {self.before:.6g} before.",
            "",
            "| rate | on | files | subjects | before | now | 95% interval over subjects |",
            "|---|---|--:|--:|--:|--:|--:|",
            *(self._line(own) for _, own in scored.groupby(["held_out", "attack_type", "label"])),
            "",
            "The calibration files chose the threshold, so only their interval says what to expect of new ones.",
        ]
        if (used["label"] == BONA_FIDE).all():
            lower = " It is lower than before, so more attacks will pass." * (self.threshold < self.before)
            lines.append(f"No attack had a part in this threshold.{lower}")
        elif not (used["label"] == BONA_FIDE).any():
            lines.append("No live face had a part in this threshold, so it may reject many.")
        if used["subject"].nunique() < FEW_SUBJECTS:
            lines.append("With so few subjects, other people may get very different rates.")
        if unscored := len(self.rows) - len(scored):
            lines.append(f"Left out, for having no face or being unreadable: {unscored:,} of {len(self.rows):,} files.")
        return "\n".join(lines) + "\n"

    def added_to(self, card: str) -> str:
        """The card with this calibration as its first section, in place of any earlier one."""
        title, _, rest = card.partition("\n")
        return f"{title}\n\n## Calibration\n\n{self.text()}\n{BEFORE}{rest.rpartition(BEFORE)[2]}"

    def _line(self, rows: pd.DataFrame) -> str:
        first = rows.iloc[0]
        is_live = first["label"] == BONA_FIDE
        before, now = ((rows["score"] >= threshold) != is_live for threshold in (self.before, self.threshold))
        low, high = clustered_interval(now.to_numpy(float), rows["subject"].to_numpy())
        cells = [
            "BPCER" if is_live else f"APCER, {_as_text(first['attack_type'] or UNTYPED)}",
            "test" if first["held_out"] else "calibration",
            f"{len(rows):,}",
            f"{rows['subject'].nunique():,}",
            f"{before.mean():.1%}",
            f"{now.mean():.1%}",
            f"{low:.1%} to {high:.1%}",
        ]
        return f"| {' | '.join(cells)} |"


def _as_text(name: str) -> str:
    return "".join(f"\\{mark}" if mark in "\\`*[]<>|&!" else mark for mark in name)
