"""A permutation test for shortcuts: can a linear classifier predict the class from features that should not matter?

The features come in views: small groups of columns, such as one container fact or one patch of the frame. A view's
strength is the adjusted R² of a linear fit to the labels. The strongest view is compared with the strongest under
shuffled labels, which corrects for multiple comparisons. The AUC is measured separately, on held-out subjects.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from padflow.evaluation.audit.findings import PASSED, TOO_LITTLE_DATA, Verdict
from padflow.evaluation.metrics import auc
from padflow.evaluation.runs import people
from padflow.evaluation.scores import Array, Scores

SHUFFLES = 999
SIGNIFICANT = 0.01
SUGGESTIVE = 0.05
CERTAIN = 1 / (1 + SHUFFLES)  # no shuffle did as well: there is a cue, however weak this classifier finds it
FLAG_AUC = 0.7
SUGGESTIVE_AUC = 0.8  # too high to call a pass, whatever its p
MAX_CHANCE_STRENGTH = 0.8  # if shuffled labels fit this well, even a blatant shortcut could not stand out
MIN_SUBJECTS = 5
FOLDS = 5
VIDEOS_PER_COLUMN = 4

View = tuple[str, Array]


@dataclass(frozen=True)
class ShortcutResult:
    videos: int
    subjects: int
    auc: float = np.nan
    p_value: float = np.nan
    strongest: str = ""
    strengths: tuple[float, ...] = ()
    """one for each view"""
    enough_data: bool = False
    """whether there is enough data for a blatant shortcut to be found"""

    @property
    def found(self) -> bool:
        return self.p_value <= CERTAIN or (self.p_value <= SIGNIFICANT and self.auc >= FLAG_AUC)

    @property
    def verdict_if_not_found(self) -> Verdict:
        suggestive = self.auc >= (FLAG_AUC if self.p_value <= SUGGESTIVE else SUGGESTIVE_AUC)
        return PASSED if self.enough_data and not suggestive else TOO_LITTLE_DATA

    @property
    def figures(self) -> dict[str, float]:
        return {"auc": self.auc, "p_value": self.p_value, "videos": self.videos, "subjects": self.subjects}

    @property
    def evidence(self) -> str:
        if self.found and self.auc < FLAG_AUC:
            return f"p = {self.p_value:.3f}, but on new subjects the AUC is only {self.auc:.2f}"
        return f"AUC {self.auc:.2f}, p = {self.p_value:.3f}"

    @property
    def weak_cue_note(self) -> str:
        """A sentence to add when the check passes but the result is significantly above chance."""
        faint = self.p_value <= SIGNIFICANT and self.auc > 0.5
        return " There is a faint cue, too weak for a flag; a stronger model may make more of it." if faint else ""

    @property
    def too_little_data_text(self) -> str:
        hint = f" There is a hint ({self.evidence}), which chance could explain." if self.auc >= FLAG_AUC else ""
        return f"{self.videos} videos of {self.subjects} subjects are too few to tell.{hint} Add subjects."


def sample(rows: pd.DataFrame, per_class: int, by: str = "label") -> pd.DataFrame:
    """At most `per_class` rows of each class, from as many subjects as possible, whatever the order of the rows."""
    # By content rather than by name, so that a collaborator who has pseudonyms gets the same audit.
    person = rows["digest"].groupby(people(rows)).transform("min")
    rows = rows.assign(person=person).sort_values(["digest", "video_id"])
    rows = rows.assign(_turn=rows.groupby([by, "person"]).cumcount()).sort_values(["_turn", "person"], kind="stable")
    return rows.groupby(by).head(per_class).drop(columns="_turn")


def find_shortcut(views: Sequence[View], positive: Array, persons: pd.Series, seed: int) -> ShortcutResult:
    subject = pd.factorize(persons, sort=True)[0]
    subjects = len(set(subject))
    if subjects < 2 or len(positive) < VIDEOS_PER_COLUMN or positive.all() or not positive.any():
        return ShortcutResult(len(positive), subjects)
    shuffled = shuffles(positive, subject, SHUFFLES, np.random.default_rng(seed))
    # A shuffle that reproduces the labels, or their opposite, fits exactly as well as the true labels.
    repeats = ((shuffled == positive).all(1) | (shuffled != positive).all(1)).mean()
    bases = [_basis(columns) for _, columns in views]
    labels = np.vstack([positive, shuffled]).astype(float)
    labels -= labels.mean(1, keepdims=True)
    labels /= np.linalg.norm(labels, axis=1, keepdims=True)
    strengths = np.stack([_adjusted(((labels @ basis) ** 2).sum(1), *basis.shape) for basis in bases])
    observed, by_chance = strengths[:, 0], strengths[:, 1:].max(0)
    ceiling = np.quantile(by_chance, 1 - SIGNIFICANT)
    return ShortcutResult(
        len(positive),
        subjects,
        auc=_held_out_auc(bases, positive, subject),
        p_value=float((1 + (by_chance >= observed.max() - 1e-9).sum()) / (1 + SHUFFLES)),
        strongest=views[int(observed.round(9).argmax())][0],
        strengths=tuple(observed.tolist()),
        enough_data=subjects >= MIN_SUBJECTS and bool(repeats < SIGNIFICANT and ceiling < MAX_CHANCE_STRENGTH),
    )


def shuffles(positive: Array, subject: Array, count: int, rng: np.random.Generator) -> Array:
    """Shape (count, videos). Labels are shuffled within two-class subjects, and between one-class subjects."""
    by_subject = np.argsort(subject, kind="stable")
    shuffled = np.empty((count, len(positive)), bool)
    shuffled[:, by_subject] = positive[np.argsort(subject + rng.random(shuffled.shape), axis=1)]
    share = np.bincount(subject, positive) / np.bincount(subject)
    pure = np.flatnonzero((share == 0) | (share == 1))
    dealt = rng.permuted(np.tile(share[pure] == 1, (count, 1)), axis=1)
    rows = np.isin(subject, pure)
    shuffled[:, rows] = dealt[:, np.searchsorted(pure, subject[rows])]
    return shuffled


def _basis(columns: Array) -> Array:
    """The columns' orthonormal principal components, limited by the number of videos. Labels are not used."""
    columns = columns.reshape(len(columns), -1).astype(float)
    varying = columns[:, np.ptp(columns, axis=0) > 0]
    directions, lengths, _ = np.linalg.svd((varying - varying.mean(0)) / varying.std(0), full_matrices=False)
    return directions[:, lengths > 1e-6 * lengths.max(initial=0)][:, : len(columns) // VIDEOS_PER_COLUMN]


def _adjusted(r_squared: Array, videos: int, columns: int) -> Array:
    return 1 - (1 - r_squared) * (videos - 1) / max(videos - 1 - columns, 1)


def _held_out_auc(bases: Sequence[Array], positive: Array, subject: Array) -> float:
    """Each fold chooses its view and its weights without the subjects that it then scores."""
    share = np.bincount(subject, positive) / np.bincount(subject)
    fold = (np.argsort(np.argsort(share, kind="stable")) % FOLDS)[subject]
    predictions = np.zeros(len(positive))
    for held_out in (fold == number for number in np.unique(fold)):
        target = positive[~held_out] - positive[~held_out].mean()
        fits = []
        for basis in bases:
            centred = basis - basis[~held_out].mean(0)
            seen = centred[~held_out]
            weights = np.linalg.solve(seen.T @ seen + 0.01 * np.eye(seen.shape[1]), seen.T @ target)
            explained = 1 - ((target - seen @ weights) ** 2).sum() / max(target @ target, 1e-9)
            fits.append((_adjusted(explained, *seen.shape), centred[held_out] @ weights))
        predictions[held_out] = max(fits, key=lambda fit: np.round(fit[0], 9))[1]
    return auc(Scores(predictions.round(9), positive, np.full(len(positive), "")))
