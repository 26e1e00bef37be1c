"""Checks whether the frames predict the class with the face masked out.

The first classifier uses the colour and detail of each patch, so it can locate a cue such as a logo. If it finds
little, a second uses a pretrained network's embeddings, which show a hand or a phone anywhere in the frame.
"""

from collections.abc import Sequence
from typing import Any, Protocol

import cv2
import numpy as np
import pandas as pd

from padflow.core.errors import PadflowError
from padflow.core.records import ATTACK, Image
from padflow.evaluation.audit.findings import EXPECTED, FLAGGED, PASSED, TOO_LITTLE_DATA, Finding, Verdict
from padflow.evaluation.audit.shortcuts import ShortcutResult, View, find_shortcut, sample
from padflow.evaluation.heads import EXTENT, with_extents
from padflow.evaluation.runs import REAL, SIMULATED
from padflow.evaluation.scores import Array
from padflow.store.memo import Memo
from padflow.store.reader import Store

VIDEOS_PER_CLASS = 500
NETWORK_VIDEOS_PER_CLASS = 250
GRID = 14
PATCH_PX = 12
SIDE_PX = GRID * PATCH_PX
"""also the size at which the network reads a picture"""
FACE_AXES = (0.26, 0.34)
"""half the width and height of the masked oval, as shares of the head's square"""
FREE_SHARE = 0.25
"""a patch with less than this share outside the oval counts as masked"""
_MASK_COLUMNS = ("width", "height", "head_px", *EXTENT)
WHOLE, NETWORK = "whole frame", "pretrained network"
COMPONENTS = 32
# A cue is local, like a logo, if few patches come near the strongest. Simulated attacks need a stronger one.
LOCAL_CUE_SHARE = 0.1
LOCAL_CUE_STRENGTH = {REAL: 0.2, SIMULATED: 0.7}
STRONG_AUC = 0.9
"""Below this AUC the network runs even if the patches found a cue, since they may understate its strength."""
NO_NETWORK = (
    "Colour and detail do not give the class away ({}), but the pretrained network that looks for objects could not be "
    "loaded. Set training.robust.backbone to a folder with its files."
)
NO_SUMMARIES = "Some of the stills are not on this machine and have no stored summary, so there is nothing to look at."


class Embedder(Protocol):
    """A pretrained network. Both members raise PadflowError if it cannot be loaded."""

    @property
    def identity(self) -> Sequence[str]: ...

    def embed_each(self, pictures: Sequence[Image]) -> Sequence[Array]:
        """A row of features for each picture of SIDE_PX by SIDE_PX."""


def check_masked(
    store: Store, memo: Memo, rows: pd.DataFrame, heads: pd.DataFrame, attacks: str, seed: int, network: Embedder
) -> Finding:
    def finding(verdict: Verdict, text: str, **figures: Any) -> Finding:
        return Finding(check="face_masked", attacks=attacks, verdict=verdict, text=text, figures=figures)

    rows = sample(with_extents(rows, heads).dropna(subset=EXTENT), VIDEOS_PER_CLASS)
    if not all(map(store.has_overview, rows["video_id"])):
        return finding(TOO_LITTLE_DATA, NO_SUMMARIES)
    videos = list(rows.itertuples())
    keys = [[store.overview_key(row.video_id), *(getattr(row, name) for name in _MASK_COLUMNS)] for row in videos]

    def masked(place: int) -> tuple[Image, Array]:
        return _masked(store.overview(videos[place].video_id), _face(videos[place]))

    patches = memo.rows(keys, lambda missing: (_patches(*masked(place)) for place in missing))
    is_attack, persons = (rows["label"] == ATTACK).to_numpy(), rows["person"]
    views = _views(patches.reshape(len(videos), GRID, GRID, -1), persons.to_numpy()) if videos else []
    if not views:
        text = "No part of the frame is free of the face in most videos, so there is nothing to look at."
        return finding(TOO_LITTLE_DATA, text)
    result = find_shortcut(views, is_attack, persons, seed)
    settled = result.found and (attacks == SIMULATED or result.auc >= STRONG_AUC or _is_local_cue(result, attacks))
    if result.enough_data and not settled:
        first = (rows.groupby("label").cumcount() < NETWORK_VIDEOS_PER_CLASS).to_numpy()
        try:
            shown = np.flatnonzero(first)
            features = memo.rows(
                [[network.identity, keys[place]] for place in shown],
                lambda missing: network.embed_each([masked(place)[0] for place in shown[missing]]),
            )
        except PadflowError:
            if not result.found:
                return finding(TOO_LITTLE_DATA, NO_NETWORK.format(result.evidence), **result.figures)
        else:
            deep = find_shortcut([(NETWORK, _components(features))], is_attack[first], persons[first], seed)
            result = max(result, deep, key=lambda own: (own.found, own.verdict_if_not_found != PASSED, own.auc))
    verdict, text, cue = _verdict(result, attacks)
    return finding(verdict, text, **result.figures, **({"cue": cue} if result.found else {}))


def _verdict(result: ShortcutResult, attacks: str) -> tuple[Verdict, str, str]:
    """The verdict, its text, and where the cue is."""
    told = f"With the face masked, a classifier still tells attacks from bona fide videos ({result.evidence})"
    if not result.found:
        text = f"With the face masked, the rest of the frame does not give the class away ({result.evidence})."
        verdict = result.verdict_if_not_found
        return verdict, text + result.weak_cue_note if verdict == PASSED else result.too_little_data_text, ""
    if _is_local_cue(result, attacks):
        text = (
            f"{told}, from one small area at the {result.strongest}. Look there for a logo, time stamp, border or "
            "finger that only one class has, and crop it from both."
        )
        return FLAGGED, text, result.strongest
    if attacks == SIMULATED:
        text = (
            f"{told}. The simulator draws bezels, rooms and a screen's tone on purpose, as real replays show them. "
            "A detector that leans on them will miss an attack that hides them."
        )
        return EXPECTED, text, WHOLE
    text = (
        f"{told}. A bezel, a hand, a paper's edge or a screen's tone is a fair cue; another room, light or camera for "
        "one class is not, and this check cannot tell which it is. Compare the classes in the gallery, and test "
        "on another dataset."
    )
    return FLAGGED, text, WHOLE


def _face(row: Any) -> Array:
    """True wherever the face has been: an oval, swept over the places of the head's square."""
    side = np.array([row.head_px / row.width, row.head_px / row.height])
    low, high = np.array([[row.left, row.top], [row.right, row.bottom]]) + np.array([side, -side]) / 2
    along = (np.arange(SIDE_PX)[:, None] + 0.5) / SIDE_PX
    x, y = (np.maximum(np.maximum(low - along, along - high), 0) / (side * FACE_AXES)).T
    return x**2 + y[:, None] ** 2 < 1


def _masked(summary: Image, face: Array) -> tuple[Image, Array]:
    picture = cv2.resize(summary, (SIDE_PX,) * 2, interpolation=cv2.INTER_AREA)
    picture[face] = 128
    return picture, face


def _patches(picture: Image, face: Array) -> Array:
    """(GRID, GRID, 6): colour, darkest and brightest point, and detail, of the pixels outside the face."""
    values = np.dstack([picture, cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)]).astype(np.float32)
    values = np.ma.masked_array(values, np.repeat(face[..., None], 4, 2))
    cells = values.reshape(GRID, PATCH_PX, GRID, PATCH_PX, 4).swapaxes(1, 2)
    grey = cells[..., 3]
    detail = sum(abs(np.ma.diff(grey, axis=axis)).mean((2, 3)) for axis in (2, 3))
    patches = np.ma.dstack([cells[..., :3].mean((2, 3)), grey.min((2, 3)), grey.max((2, 3)), np.ma.log(1 + detail)])
    patches[grey.count((2, 3)) < FREE_SHARE * PATCH_PX**2] = np.ma.masked
    return patches.filled(np.nan)


def _views(patches: Array, persons: Array) -> list[View]:
    """One view for each patch that is often free of the face, then one with the principal components of them all."""
    # Fill a masked patch with the subject's mean, or else the overall mean, so that the mask's position is no cue.
    table = pd.DataFrame(patches.reshape(len(patches), -1))
    filled = table.to_numpy()
    for means in (table.groupby(persons).transform("mean"), table.mean()):
        filled = np.where(np.isnan(filled), means.to_numpy(), filled)
    filled = filled.reshape(patches.shape)
    free = np.argwhere(np.isnan(patches).any(-1).mean(0) < 0.7)
    views = [(_place(row, column), filled[:, row, column]) for row, column in free]
    return [*views, (WHOLE, _components(np.hstack([patch for _, patch in views])))] if views else []


def _components(features: Array) -> Array:
    features = (features - features.mean(0)) / (features.std(0) + 1e-6)
    lengths, directions = np.linalg.eigh(features.astype(float) @ features.T)
    kept = min(COMPONENTS, max(1, len(features) // 6))
    return (directions * np.sqrt(lengths.clip(0)))[:, -kept:]


def _place(row: int, column: int) -> str:
    place = ("top", "", "bottom")[row * 3 // GRID], ("left", "", "right")[column * 3 // GRID]
    return " ".join(filter(None, place)) or "centre"


def _is_local_cue(result: ShortcutResult, attacks: str) -> bool:
    if result.strongest in (WHOLE, NETWORK):
        return False
    strengths = np.array(result.strengths[:-1])
    return bool(
        strengths.max() >= LOCAL_CUE_STRENGTH[attacks] and (strengths > strengths.max() / 2).mean() <= LOCAL_CUE_SHARE
    )
