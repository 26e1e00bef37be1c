import json

import numpy as np
import pandas as pd
import pytest

import padflow
from padflow.core.project import METRICS
from padflow.evaluation.audit import duplicates
from padflow.evaluation.audit.container import check_container
from padflow.evaluation.audit.failures import check_failures
from padflow.evaluation.audit.permuted import TRIES, check_permuted
from padflow.evaluation.audit.shams import check_shams
from padflow.evaluation.audit.shortcuts import find_shortcut, sample
from tests.evaluation.trials import split_of, video_table
from tests.pins import assert_pinned
from tests.stages import run_stages
from tests.stores import make_store


def files(subjects=20, **facts):
    """`facts` gives a column's value for bona fide videos and for attacks."""
    rows = video_table(subjects).assign(
        codec="h264", width=640, height=480, fps=25.0, frames=50, size_bytes=1e5, status="ok"
    )
    return rows.assign(**{name: np.where(rows["label"] == "attack", pair[1], pair[0]) for name, pair in facts.items()})


def test_traits_of_subjects_who_each_have_one_class_are_rarely_taken_for_a_shortcut():
    subject = np.repeat(np.arange(16), 8)
    chances = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        views = [(str(n), rng.normal(size=(16, 2))[subject] + rng.normal(0, 0.1, (128, 2))) for n in range(5)]
        chances.append(find_shortcut(views, subject % 2 == 0, pd.Series(subject), seed).p_value)
    assert np.mean(np.array(chances) <= 0.05) <= 0.125
    assert 0.35 < np.mean(chances) < 0.65


def test_the_shortcut_search_is_pinned():
    positive = np.arange(60) % 2 == 0
    views = [(str(n), 0.3 * n * positive + np.random.default_rng(n).normal(size=60)) for n in range(3)]
    result = find_shortcut(views, positive, pd.Series(np.arange(60) // 4), 0)
    assert_pinned("evaluation", (result.auc, result.p_value), {5: (0.669, 0.025)}, abs=2e-3)


def test_a_cue_that_no_shuffle_matches_is_found_however_weak():
    positive = np.arange(3000) % 2 == 0
    fact = 0.25 * positive + np.random.default_rng(0).normal(size=3000)
    result = find_shortcut([("fact", fact)], positive, pd.Series(np.arange(3000) // 10), 0)
    assert (result.p_value, result.found) == (0.001, True)
    assert result.auc < 0.6


def test_few_subjects_never_pass():
    assert check_container(files(4), "real", 0).verdict == "too_little_data"


def test_too_few_videos_for_even_a_blatant_shortcut_to_stand_out_never_pass():
    rows = files(6, codec=("h264", "hevc"))
    assert check_container(rows[rows["video_id"].str.contains("x0")], "real", 0).verdict == "too_little_data"


def test_a_class_between_two_values_of_the_other_is_found():
    rows = files()
    rows["fps"] = np.where(rows["label"] == "attack", 25, np.where(rows["number"] % 2, 15, 30))
    assert check_container(rows, "real", 0).figures["cue"] == "frame rate"


@pytest.mark.parametrize(
    ("facts", "attacks", "verdict"),
    [
        ({"bitrate_kbps": (900, 2000)}, "real", "flagged"),
        ({"bitrate_kbps": (900, 2000)}, "simulated", "expected"),
        ({"frames": (50, 49)}, "simulated", "flagged"),
        ({}, "simulated", "passed"),
    ],
)
def test_only_a_simulated_attack_may_cost_other_bits(facts, attacks, verdict):
    assert check_container(files(**facts), attacks, 0).verdict == verdict


def test_the_search_for_copies_finds_what_comparing_every_pair_would(monkeypatch):
    monkeypatch.setattr(duplicates, "ROWS_AT_ONCE", 3)
    rng = np.random.default_rng(0)
    fingerprints, places = np.eye(40)[rng.integers(40, size=120)], rng.integers(-1, 3, (120, 2))
    found = {(a, b) for a, later in duplicates._candidates(fingerprints, fingerprints, places) for b in later}
    apart = ((places[:, None] != places) & (places[:, None] >= 0) & (places >= 0)).any(2)
    pairs = np.triu((fingerprints @ fingerprints.T > 0) & apart)
    assert found == {(a, b) for a, row in enumerate(pairs) for b in np.flatnonzero(row)[: duplicates.CANDIDATES]}
    assert len(found) > 50


def test_a_sample_spreads_over_subjects_whatever_the_order():
    rows = video_table(30, per_class=10)
    chosen = sample(rows, 40)
    assert (len(chosen), chosen["subject"].nunique()) == (80, 30)
    assert chosen.equals(sample(rows[::-1], 40))


@pytest.mark.parametrize(("lost", "verdict"), [(0, "passed"), (3, "too_little_data"), (12, "flagged")])
def test_lost_faces_are_flagged_when_the_gap_is_more_than_chance(lost, verdict):
    rows = files()
    rows.loc[rows.index[rows["label"] == "attack"][:lost], "status"] = "no_face"
    assert check_failures(rows, "real").verdict == verdict


@pytest.mark.parametrize(("shift", "verdict"), [(0, "passed"), (3, "flagged")])
def test_a_model_that_scores_shams_apart_from_raw_videos_is_flagged(tmp_path, shift, verdict):
    store = padflow.open(make_store(tmp_path, "models=[]", simulated=True, subjects=(0, 5, 11), frames=1).root)
    noise = np.random.default_rng(0).normal(size=len(store.videos))
    scores = store.videos[["video_id"]].assign(model="m", protocol="main", fold="0", seed=0)
    scores["score"] = noise + shift * (store.videos["variant"] == "sham")
    finding = check_shams(store, scores, ["m"], 0)
    assert (finding.verdict, "lower than their shams" in finding.text) == (verdict, bool(shift))


def test_a_model_that_does_well_whatever_it_is_taught_is_flagged():
    split, taught = split_of(files(), range(4), range(4, 10)), []

    def reads_the_file_name(permuted, rows, seed):
        taught.append(permuted.rows("train"))
        return 1.0 - rows["path"].str.endswith("a")

    finding = check_permuted("m", split, reads_the_file_name, 0)
    assert (finding.verdict, len({tuple(rows["label"]) for rows in taught})) == ("flagged", TRIES)
    assert all(0.2 < ((rows["label"] == "attack") == rows["path"].str.endswith("a")).mean() < 0.8 for rows in taught)


def test_one_lucky_permutation_is_not_flagged():
    signs = iter([1, 1, -1])
    split = split_of(files(), range(4), range(4, 10))
    finding = check_permuted("m", split, lambda _, rows, seed: next(signs) * (rows["label"] == "bona_fide"), 0)
    assert (finding.verdict, finding.figures["tries"]) == ("passed", 3)


def test_a_real_model_learns_nothing_from_permuted_labels(tmp_path):
    project = make_store(tmp_path, "models=[lbp]", subjects=(5, 2, 5), frames=2)
    run_stages(project, "train", "evaluate")
    metrics = json.loads((project / METRICS).read_bytes())
    assert metrics["results"]["main"]["real"]["models"]["lbp"]["auc"] == 1
    assert metrics["audit"]["permuted_labels"]["verdict"] == "passed"
