"""Checks whether the frames predict the class with the head masked out."""

import cv2
import numpy as np
import pandas as pd

from padflow.core.records import ATTACK, Image
from padflow.evaluation.audit.findings import EXPECTED, FLAGGED, PASSED, TOO_LITTLE_DATA, Finding, Verdict
from padflow.evaluation.audit.shortcuts import View, find_shortcut, sample
from padflow.evaluation.heads import EXTENT, with_extents
from padflow.evaluation.runs import REAL, SIMULATED
from padflow.evaluation.scores import Array
from padflow.store.reader import Store

VIDEOS_PER_CLASS = 500
GRID = 14
PATCH_PX = 8
WHOLE = "whole frame"
WHOLE_COLUMNS = 32
# A cue is local, like a logo, if few patches come near the strongest. Simulated attacks need a stronger one.
MARK_SHARE = 0.1
MARK_STRENGTH = {REAL: 0.2, SIMULATED: 0.7}


def check_masked(store: Store, rows: pd.DataFrame, heads: pd.DataFrame, attacks: str, seed: int) -> Finding:
    rows = sample(with_extents(rows, heads).dropna(subset=EXTENT), VIDEOS_PER_CLASS)
    patches = [
        _patches(store.summary(row.video_id), row.left, row.top, row.right, row.bottom) for row in rows.itertuples()
    ]
    views = _views(np.stack(patches), rows["person"].to_numpy()) if patches else []
    if not views:
        text = "No part of the frame is free of the head in most videos, so there is nothing to look at."
        return Finding(check="face_masked", attacks=attacks, verdict=TOO_LITTLE_DATA, text=text)
    result = find_shortcut(views, (rows["label"] == ATTACK).to_numpy(), rows["person"], seed)
    told = f"With the head masked, a classifier still tells attacks from bona fide videos ({result.evidence})"
    verdict: Verdict
    cue = WHOLE
    if not result.found:
        verdict, text = result.verdict_if_not_found, result.too_little_data_text
        if verdict == PASSED:
            text = f"With the head masked, the rest of the frame does not give the class away ({result.evidence})."
            text += result.weak_cue_note
    elif result.strongest != WHOLE and _is_mark(np.array(result.strengths[:-1]), attacks):
        verdict, cue = FLAGGED, result.strongest
        text = (
            f"{told}, from one small area at the {cue}. Look there for a logo, time stamp or border that only one "
            "class has, and crop it from both."
        )
    elif attacks == SIMULATED:
        verdict = EXPECTED
        text = (
            f"{told}. The simulator draws bezels, rooms and a screen's tone on purpose, as real replays show them. "
            "A detector that leans on them will miss an attack that hides them."
        )
    else:
        verdict = FLAGGED
        text = (
            f"{told}. A bezel, a paper's edge or a screen's tone is a fair cue; another room, light or camera for "
            "one class is not, and this check cannot tell which it is. Compare the classes in the gallery, and test "
            "on another dataset."
        )
    figures = result.figures | ({"cue": cue} if result.found else {})
    return Finding(check="face_masked", attacks=attacks, verdict=verdict, text=text, figures=figures)


def _patches(summary: Image, left: float, top: float, right: float, bottom: float) -> Array:
    """(GRID, GRID, 6): colour, darkest and brightest point, and detail. NaN wherever the head has been."""
    small = cv2.resize(summary, (GRID * PATCH_PX,) * 2, interpolation=cv2.INTER_AREA).astype(np.float32)
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY).reshape(GRID, PATCH_PX, GRID, PATCH_PX).swapaxes(1, 2)
    detail = np.log1p(np.abs(np.diff(grey, axis=2)).mean((2, 3)) + np.abs(np.diff(grey, axis=3)).mean((2, 3)))
    colour = cv2.resize(small, (GRID, GRID), interpolation=cv2.INTER_AREA)
    patches = np.dstack([colour, grey.min((2, 3)), grey.max((2, 3)), detail])
    starts, ends = np.arange(GRID) / GRID, np.arange(1, GRID + 1) / GRID
    patches[np.outer((ends > top) & (starts < bottom), (ends > left) & (starts < right))] = np.nan
    return patches


def _views(patches: Array, persons: Array) -> list[View]:
    """One view for each patch that is mostly free of the head, then one with the principal components of them all."""
    # Fill a masked patch with the subject's mean, or else the overall mean, so that the mask's position is no cue.
    table = pd.DataFrame(patches.reshape(len(patches), -1))
    filled = table.to_numpy()
    for means in (table.groupby(persons).transform("mean"), table.mean()):
        filled = np.where(np.isnan(filled), means.to_numpy(), filled)
    filled = filled.reshape(patches.shape)
    free = np.argwhere(np.isnan(patches[..., 0]).mean(0) < 0.5)
    views = [(_place(row, column), filled[:, row, column]) for row, column in free]
    if not views:
        return []
    everything = np.hstack([patch for _, patch in views])
    everything = (everything - everything.mean(0)) / (everything.std(0) + 1e-6)
    lengths, directions = np.linalg.eigh(everything @ everything.T)
    kept = min(WHOLE_COLUMNS, max(1, len(patches) // 6))
    return [*views, (WHOLE, (directions * np.sqrt(lengths.clip(0)))[:, -kept:])]


def _place(row: int, column: int) -> str:
    place = ("top", "", "bottom")[row * 3 // GRID], ("left", "", "right")[column * 3 // GRID]
    return " ".join(filter(None, place)) or "centre"


def _is_mark(strengths: Array, attacks: str) -> bool:
    return bool(strengths.max() >= MARK_STRENGTH[attacks] and (strengths > strengths.max() / 2).mean() <= MARK_SHARE)
