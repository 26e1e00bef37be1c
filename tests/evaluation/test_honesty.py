"""No headline depends on an order, and every count is one of the stored scores."""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from padflow.evaluation.bootstrap import clustered_interval, exact_interval
from padflow.report import model_tables
from padflow.report.facts import experiment_facts
from padflow.report.headline import headline
from padflow.settings import Settings
from padflow.store.split import Split
from tests.evaluation.trials import evaluated, noisy_scores, split_of, video_table

VIDEOS = pd.concat([video_table(8, dataset=name) for name in ("a", "b")], ignore_index=True)
IS_LIVE = (VIDEOS["label"] == "bona_fide").to_numpy()
FOLDS = [([0, 1], [2, 3, 4]), ([2, 3], [5, 6, 7])]
QUICK = settings(max_examples=8, deadline=None, derandomize=True)


def experiment_of(scores, order=None, folds=1):
    order = np.arange(len(VIDEOS)) if order is None else order
    videos = VIDEOS.iloc[order].reset_index(drop=True)
    splits = [split_of(videos, dev, test, str(n)) for n, (dev, test) in enumerate(FOLDS[:folds], 1)]
    return evaluated(splits, videos, {(name, 0): own[order] for name, own in scores.items()}, resamples=20)[0]


def facts_of(experiment):
    return experiment_facts(experiment, Settings(), {})


@QUICK
@given(seed=st.integers(0, 999), gap=st.sampled_from([1, 9]), folds=st.integers(1, 2))
def test_the_order_of_models_datasets_and_rows_changes_no_headline(seed, gap, folds):
    scores = {name: noisy_scores(VIDEOS, [seed, number], gap) for number, name in enumerate("xyz")}
    scores["copy"] = scores["x"]
    rng = np.random.default_rng(seed)
    shuffled = {name: scores[name] for name in rng.permutation(list(scores)).tolist()}
    first, second = experiment_of(scores, folds=folds), experiment_of(shuffled, rng.permutation(len(VIDEOS)), folds)
    assert headline(first) == headline(second)
    assert facts_of(first)["Model"] == facts_of(second)["Model"]


def test_a_tie_goes_to_the_wider_gap_on_dev_and_is_told():
    noise = np.random.default_rng(0).normal(0, 0.1, len(VIDEOS))
    on_dev = VIDEOS["number"].isin([0, 1]).to_numpy()
    experiment = experiment_of({"a-narrow": 2 * IS_LIVE + noise, "wide": np.where(on_dev, 9, -9) * IS_LIVE + noise})
    assert experiment.best_on_dev == "wide"  # although test has it the wrong way round
    assert "There was a tie on dev: a-narrow and wide" in facts_of(experiment)["Model"]
    assert "too small to choose between a-narrow and wide" in facts_of(experiment)["Model"]
    clear = experiment_of({"good": 2 * IS_LIVE + noise, "bad": -2 * IS_LIVE + noise})
    assert facts_of(clear)["Model"] == "Of 2 models, none has a lower EER on dev than good."


@QUICK
@given(seed=st.integers(0, 999), lost_share=st.sampled_from([0, 0.1, 0.5]), folds=st.integers(1, 2))
def test_every_count_is_a_count_of_the_stored_scores(seed, lost_share, folds):
    lost = np.random.default_rng(seed).random(len(VIDEOS)) < lost_share
    lost &= VIDEOS["video_id"].str.contains("x1").to_numpy()  # every subject keeps both classes
    experiment = experiment_of({"m": np.where(lost, np.nan, noisy_scores(VIDEOS, seed))}, folds=folds)

    def counts(numbers):
        rows = VIDEOS["number"].isin(numbers).to_numpy()
        return [int(part.sum()) for live in (IS_LIVE, ~IS_LIVE) for part in (rows & live & ~lost, rows & live)]

    tested = counts([number for _, test in FOLDS[:folds] for number in test])
    shown = "{} of {} bona fide videos and {} of {} attack videos".format(*tested)
    missing = tested[1] - tested[0], tested[3] - tested[2]
    assert (shown in headline(experiment).caveat) == (shown in facts_of(experiment)["Tested on"]) == any(missing)
    assert model_tables.main_table(experiment, "").rows[0][-1].text == "{} / {}".format(*missing)
    for number, parts in enumerate(FOLDS[:folds], 1):
        for name, members in zip(("dev", "test"), parts, strict=True):
            own = experiment.fold_splits[str(number)][name]
            assert [own.scored_bona_fide, own.bona_fide, own.scored_attack, own.attack] == counts(members)


def test_unscored_videos_are_also_counted_as_rejected():
    lost = (VIDEOS["video_id"].str.contains("x1") & (VIDEOS["number"] >= 2)).to_numpy()
    right_on_dev_alone = np.where(VIDEOS["number"] < 2, IS_LIVE, 1.0)
    caveat = headline(experiment_of({"m": np.where(lost, np.nan, right_on_dev_alone)})).caveat
    assert "6 of 12 bona fide videos and 6 of 12 attack videos" in caveat
    assert "it accepts 100.0% and rejects 50.0%" in caveat  # of the worst type, which lost no video


def test_several_dev_splits_are_never_described_as_one():
    experiment = experiment_of({"m": noisy_scores(VIDEOS, 0)}, folds=2)
    assert not any(character.isdigit() for character in facts_of(experiment)["Threshold"])
    table = model_tables.folds_table(experiment, "").data
    assert table.query("split == 'dev'")["subjects"].tolist() == [4, 4]


def test_errors_that_go_with_the_person_widen_a_groups_interval():
    errors, apart, together = np.repeat([1.0, 0, 0, 0], 10), np.arange(40), np.arange(40) // 10
    assert np.allclose(clustered_interval(errors, apart), exact_interval(10, 40), atol=0.005)
    assert clustered_interval(errors, together)[1] > 0.75


def test_one_real_attack_leaves_the_simulated_pairs_in_place():
    videos = video_table(10, per_class=1, simulated=True)
    attacks = videos[videos["variant"] == "raw"].assign(label="attack", video_id=lambda rows: rows["video_id"] + "a")

    def kinds(numbers, status="ok"):
        rows = pd.concat([videos, attacks[attacks["number"].isin(numbers)].assign(status=status)])
        split = split_of(rows, dev=[6, 7], test=[8, 9])
        return [Split.is_simulated(split, name) for name in ("train", "dev", "test")]

    assert kinds([0, 6]) == kinds(range(10), "failed") == [True, True, True]
    assert kinds([0, 1, 2, 6, 7, 8]) == [False, False, False]
