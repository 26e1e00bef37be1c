"""The threshold that meets a target error rate on some files."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from padflow.core.errors import PadflowError
from padflow.evaluation.metrics import eer_threshold
from padflow.evaluation.scores import UNTYPED, Scores


@dataclass(frozen=True)
class Target:
    metric: Literal["APCER", "BPCER", "EER"] = "EER"
    rate: float = math.nan

    def __str__(self) -> str:
        if self.metric == "EER":
            return "equal error rates"
        return f"{'an' if self.metric == 'APCER' else 'a'} {self.metric} of at most {100 * self.rate:g}%"

    def require_enough(self, scores: Scores) -> None:
        """Refuse if a single error among the files would exceed the target."""
        if self.metric == "EER":
            if not scores.has_both_classes:
                raise PadflowError(
                    "Equal error rates need both live faces and attacks. With live faces alone, give a target such "
                    "as --bpcer 0.05."
                )
            return
        by_type = {f'attacks of the type "{name}"': own for name, own in scores.by_type.items() if name != UNTYPED}
        if not by_type or UNTYPED in scores.by_type:
            by_type["attacks"] = scores.by_type.get(UNTYPED, scores.attacks)
        for name, own in (by_type if self.metric == "APCER" else {"live files": scores.bona_fide}).items():
            if len(own) < (needed := math.ceil(round(1 / self.rate, 6))):
                lowest = f", or ask for {math.ceil(1000 / len(own)) / 1000:g} or more" if len(own) > 1 else ""
                raise PadflowError(
                    f"Too few files for {self}: it needs {needed:,} {name} with a face, and there are {len(own):,}. "
                    f"Add files{lowest}."
                )

    def threshold(self, scores: Scores) -> float:
        """The threshold at which a new file of the same kind is misjudged with a probability of at most `rate`.

        A new file is worse than the kth worst of n files with a probability of k / (n + 1), as in conformal prediction.
        """
        self.require_enough(scores)
        if self.metric == "EER":
            return eer_threshold(scores)
        if self.metric == "BPCER":
            return float(scores.bona_fide[self._rank(len(scores.bona_fide)) - 1])
        return float(np.nextafter(max(own[-self._rank(len(own))] for own in scores.by_type.values()), math.inf))

    def _rank(self, files: int) -> int:
        return min(files, math.floor(round(self.rate * (files + 1), 6)))
