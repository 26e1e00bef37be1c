"""Does face detection fail on one class more than on the other?"""

import pandas as pd
from scipy.stats import fisher_exact

from padflow.core.records import ATTACK, BONA_FIDE, FAILED, NO_FACE
from padflow.evaluation.audit.findings import FLAGGED, PASSED, TOO_LITTLE_DATA, Finding, Verdict
from padflow.evaluation.audit.shortcuts import SIGNIFICANT

FLAG_GAP = 0.05


def check_failures(rows: pd.DataFrame, attacks: str) -> Finding:
    lost = rows["status"].isin([NO_FACE, FAILED])
    is_real, is_fake = rows["label"] == BONA_FIDE, rows["label"] == ATTACK
    real_lost, real, fake_lost, fake = (int(mask.sum()) for mask in (lost & is_real, is_real, lost & is_fake, is_fake))
    p_value = float(fisher_exact([[real_lost, real - real_lost], [fake_lost, fake - fake_lost]]).pvalue)
    text = f"{real_lost} of {real} bona fide videos and {fake_lost} of {fake} attacks have no face or failed."
    verdict: Verdict = PASSED
    if abs(real_lost / real - fake_lost / fake) >= FLAG_GAP:
        verdict = FLAGGED if p_value <= SIGNIFICANT else TOO_LITTLE_DATA
        text += (
            f" The gap is more than chance (p = {p_value:.2g}). These videos are in no error rate, so the rates cover "
            "only part of one class. Look at them, or supply face boxes."
            if verdict == FLAGGED
            else f" Chance could explain the gap (p = {p_value:.2g}); more videos would tell."
        )
    figures = {
        "bona_fide_lost": real_lost,
        "bona_fide": real,
        "attack_lost": fake_lost,
        "attack": fake,
        "p_value": p_value,
    }
    return Finding(check="face_failures", attacks=attacks, verdict=verdict, text=text, figures=figures)
