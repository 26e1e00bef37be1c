import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, norm

from padflow.core.keys import key_of
from padflow.core.records import Fold
from padflow.evaluation.bootstrap import Bootstrap, Resamples, exact_interval
from padflow.evaluation.metrics import measure
from padflow.evaluation.runs import runs_of
from padflow.evaluation.scores import Scores
from padflow.store.split import Split
from tests.evaluation.trials import evaluated, noisy_scores, split_of, video_table
from tests.pins import assert_pinned

VIDEOS = video_table(40, per_class=4)
SPLIT = split_of(VIDEOS, dev=range(10), test=range(10, 40))
PERFECT = (VIDEOS["label"] == "bona_fide").to_numpy(float)


def result_of(scores, videos=VIDEOS, split=SPLIT):
    return evaluated([split], videos, {("m", 0): scores})[0].models["m"]


def test_results_are_pinned():
    metrics = result_of(noisy_scores(VIDEOS, 0)).metrics
    found = [metrics["acer"].mean, metrics["acer"].low, metrics["acer"].high, metrics["auc"].mean, metrics["auc"].low]
    assert_pinned("evaluation", found, {5: [0.20417, 0.14055, 0.26362, 0.90576, 0.85715]}, abs=1e-5)


def test_scrambling_test_labels_changes_neither_thresholds_nor_the_headline_model():
    scores = {("weak", 0): noisy_scores(VIDEOS, 0, gap=1), ("strong", 0): noisy_scores(VIDEOS, 1, gap=3)}
    flipped = VIDEOS["label"].map({"attack": "bona_fide", "bona_fide": "attack"})
    scrambled = VIDEOS.assign(label=VIDEOS["label"].where(VIDEOS["number"] < 10, flipped))
    (before,), (after,) = (evaluated([split_of(v, range(10), range(10, 40))], v, scores) for v in (VIDEOS, scrambled))
    assert before.best_on_dev == after.best_on_dev == "strong"
    for name, result in before.models.items():
        assert result.runs[0].threshold == after.models[name].runs[0].threshold
        assert result.metrics["auc"].mean == pytest.approx(1 - after.models[name].metrics["auc"].mean)


def test_each_fold_chooses_on_its_own_dev_so_the_headline_gains_nothing_from_tested_subjects():
    first = VIDEOS["number"] < 20
    splits = [split_of(VIDEOS, range(20), range(20, 40), "1"), split_of(VIDEOS, range(20, 40), range(20), "2")]
    scores = {("a", 0): np.where(first, PERFECT, 1 - PERFECT), ("b", 0): np.where(first, 0.0, PERFECT)}
    (experiment,) = evaluated(splits, VIDEOS, scores)
    assert (experiment.chosen, experiment.best_on_dev) == ({"1": "a", "2": "b"}, "best of each fold")
    aucs = {name: [run.metrics["auc"] for run in result.runs] for name, result in experiment.models.items()}
    assert aucs == {"a": [0, 1], "b": [1, 0.5], "best of each fold": [0, 0.5]}

    (agreed,) = evaluated(splits, VIDEOS, scores | {("c", 0): PERFECT, ("a", 0): 1 - PERFECT, ("b", 0): 0 * PERFECT})
    assert (agreed.best_on_dev, list(agreed.models)) == ("c", ["a", "b", "c"])


def test_subjects_under_pseudonyms_get_the_same_intervals():
    renamed, scores = VIDEOS.assign(subject=VIDEOS["subject"].map(key_of)), noisy_scores(VIDEOS, 0)
    assert result_of(scores, renamed, split_of(renamed, range(10), range(10, 40))) == result_of(scores)


def test_each_resample_equals_measuring_its_subjects_videos_again():
    scores = VIDEOS[["video_id"]].assign(model="m", protocol="main", fold="all", seed=0)
    (run,) = runs_of([SPLIT], scores.assign(score=noisy_scores(VIDEOS, 0).round(1)), ["m"])
    resamples = Resamples(run.test["person"].tolist(), 130, seed=0)
    draws = Bootstrap([run], resamples).draws
    for number in (0, 1, 129):
        repeats = resamples.weights[resamples.people.get_indexer(run.test["person"]), number].astype(int)
        plain = measure(Scores.of(run.test.loc[run.test.index.repeat(repeats)]), run.threshold)
        assert {name: values[number] for name, values in draws.items()} == pytest.approx(
            {name: getattr(plain, name) for name in draws}
        )


def test_copies_of_a_subjects_videos_do_not_narrow_an_interval():
    scores = noisy_scores(VIDEOS, 0, by_subject=1)
    many = pd.concat([VIDEOS.assign(video_id=VIDEOS["video_id"] + f"c{n}") for n in range(5)], ignore_index=True)
    once, often = result_of(scores), result_of(np.tile(scores, 5), many, split_of(many, range(10), range(10, 40)))
    assert once.metrics["hter"].model_dump() == pytest.approx(often.metrics["hter"].model_dump())


def test_intervals_hold_the_true_rate_when_subjects_differ():
    videos = video_table(14, per_class=6)
    split, spread, held = split_of(videos, range(2), range(2, 14)), np.hypot(1, 1), []
    for seed in range(60):
        result = result_of(noisy_scores(videos, seed, by_subject=1), videos, split)
        threshold, hter = result.runs[0].threshold, result.metrics["hter"]
        true = (norm.sf(threshold, 0, spread) + norm.cdf(threshold, 2, spread)) / 2
        held.append(hter.low <= true <= hter.high)
    assert np.mean(held) >= 0.9


def test_no_errors_gives_the_exact_binomial_bound():
    metrics = result_of(PERFECT).metrics
    assert (metrics["bpcer"].mean, metrics["bpcer"].low) == (0, 0)
    assert metrics["bpcer"].high == pytest.approx(binomtest(0, 120, alternative="less").proportion_ci().high)
    assert metrics["apcer"].high == pytest.approx(binomtest(0, 60, alternative="less").proportion_ci().high)
    assert metrics["auc"].low is None
    assert exact_interval(3, 20) == pytest.approx(tuple(binomtest(3, 20).proportion_ci()))


def test_seeds_of_the_same_videos_do_not_tighten_the_bound():
    (experiment,) = evaluated([SPLIT], VIDEOS, {("m", seed): PERFECT for seed in range(3)})
    assert experiment.models["m"].metrics["acer"].high == pytest.approx(result_of(PERFECT).metrics["acer"].high)


def test_differences_are_paired():
    scores = noisy_scores(VIDEOS, 0, by_subject=1.5)
    worse = np.where((VIDEOS["number"] >= 10) & (VIDEOS.index % 16 == 0), -9, scores)
    (experiment,) = evaluated([SPLIT], VIDEOS, {("a", 0): scores, ("same", 0): scores, ("worse", 0): worse})
    gaps = {gap.model: gap.metrics["hter"] for gap in experiment.differences if gap.minus == "a"}
    assert (gaps["same"].low, gaps["same"].high) == (0, 0)
    assert gaps["worse"].low > 0
    assert experiment.models["worse"].metrics["hter"].low < experiment.models["a"].metrics["hter"].high


def test_folds_are_measured_apart_and_then_averaged():
    splits = [split_of(VIDEOS, range(k, k + 10), range(k + 10, k + 20), str(k)) for k in (0, 10, 20)]
    scores = {("m", seed): noisy_scores(VIDEOS, seed) for seed in (0, 1)}
    alone = [evaluated([split], VIDEOS, {run: scores[run]})[0].models["m"] for split in splits for run in scores]
    acers = [result.metrics["acer"].mean for result in alone]
    together = evaluated(splits, VIDEOS, scores)[0].models["m"].metrics["acer"]
    assert (together.mean, together.sd) == pytest.approx((np.mean(acers), np.std(acers, ddof=1)))
    assert together.low < together.mean < together.high


def test_real_and_simulated_attacks_are_never_pooled():
    videos = pd.concat(
        [video_table(4, dataset="lab"), video_table(4, simulated=True, dataset="web")], ignore_index=True
    )
    places = {
        name: dict(zip(videos["video_id"], ["test" if d == name else "dev" for d in videos["dataset"]], strict=True))
        for name in ("lab", "web")
    }
    splits = [Split.of(videos, Fold("main", name, members)) for name, members in places.items()]
    raw_of_web = (videos["dataset"] == "web") & (videos["variant"] == "raw")
    real, simulated = evaluated(splits, videos, {("m", 0): ((videos["label"] == "bona_fide") & ~raw_of_web) * 1.0})
    assert (real.attacks, real.folds, real.splits["dev"].attacks) == ("real", ["lab"], "simulated")
    assert (simulated.attacks, simulated.folds) == ("simulated", ["web"])
    assert "raw_bpcer" not in real.models["m"].metrics
    assert [simulated.models["m"].metrics[name].mean for name in ("bpcer", "raw_bpcer")] == [0, 1]


def test_bitrate_copies_count_only_in_their_study():
    copies = VIDEOS.assign(
        video_id=VIDEOS["video_id"] + "-300k",
        parent_id=VIDEOS["video_id"],
        variant="bitrate",
        target_kbps=300,
        bitrate_kbps=280,
    )
    videos = pd.concat([VIDEOS, copies], ignore_index=True)
    result = result_of(np.r_[PERFECT, PERFECT / 10], videos, split_of(videos, range(10), range(10, 40)))
    assert result.metrics["hter"].mean == 0
    (point,) = result.bitrate
    assert (point.target_kbps, point.achieved_kbps, point.auc.mean, point.hter.mean) == (300, 280, 1, 0.5)
    assert (point.source_kbps, point.source_auc.mean, point.source_hter.mean) == (2000, 1, 0)


def test_copies_are_compared_with_their_own_sources_alone():
    """The videos with copies are the hard ones, and compression changes nothing."""
    hard = (VIDEOS["number"] >= 30).to_numpy()
    scores = np.where(hard, 0.5, PERFECT)
    copies = VIDEOS[hard].assign(parent_id=VIDEOS["video_id"], variant="bitrate", target_kbps=300)
    videos = pd.concat([VIDEOS, copies.assign(video_id=copies["video_id"] + "-300k")], ignore_index=True)
    result = result_of(np.r_[scores, np.nan, scores[hard][1:]], videos, split_of(videos, range(10), range(10, 40)))
    (point,) = result.bitrate
    assert point.hter.mean == point.source_hter.mean == 0.5 > result.metrics["hter"].mean
    assert (point.videos, point.unscored, point.without_copy) == (79, 1, 160)


def test_decisions_are_judged_at_one_half_and_weigh_the_same():
    made = [("main10x0", 0.5), ("main10x0", 0.9), ("main10x0", 0.9), ("main11x0", 0.4), ("main10x0a", 0.1)]
    decisions = [("m", "main", "all", 0, *decision) for decision in [*made, ("main0x0a", 0.9)]]  # the last is dev's
    (experiment,) = evaluated([SPLIT], VIDEOS, {("m", 0): PERFECT / 10}, decisions=decisions)
    assert experiment.models["m"].metrics["decision_hter"].mean == 0.125


def test_videos_with_no_score_are_counted_by_class():
    result = result_of(np.where(VIDEOS["video_id"].isin(["main10x0", "main10x0a", "main11x0a"]), np.nan, PERFECT))
    assert (result.unscored, result.metrics["acer"].mean) == ({"bona_fide": 1, "attack": 2}, 0)


@pytest.mark.parametrize(
    ("scores", "test", "message", "acer"),
    [
        (1 - PERFECT, range(10, 40), "dev AUC of 0.000, under 0.5.*never flips.*Check the labels", 1),
        (
            np.where((VIDEOS["number"] < 10) & (PERFECT == 0), np.nan, PERFECT),
            range(10, 40),
            "dev split.*no attack",
            None,
        ),
        (
            np.where((VIDEOS["number"] >= 10) & (PERFECT == 1), np.nan, PERFECT),
            range(10, 40),
            "test split.*no bona",
            None,
        ),
        (PERFECT, (), "test split.*no bona fide or attack.*Give it subjects", None),
        (PERFECT, [10], "only 1 subject is tested.*k-fold", 0),
    ],
)
@pytest.mark.filterwarnings("error")
def test_an_unsound_result_comes_with_what_to_do(scores, test, message, acer):
    (experiment,) = evaluated([split_of(VIDEOS, range(10), test)], VIDEOS, {("m", 0): scores})
    assert pd.Series(experiment.messages).str.contains(message).tolist() == [True]
    assert experiment.models["m"].metrics["acer"].mean == acer


def test_too_few_subjects_rank_no_models():
    (experiment,) = evaluated(
        [split_of(VIDEOS, range(10), range(10, 14))], VIDEOS, {("a", 0): PERFECT, ("b", 0): -PERFECT}
    )
    assert [gap.metrics["acer"].low for gap in experiment.differences] == [None, None]


def test_an_attack_type_with_no_score_does_not_leave_the_worst_type_in_silence():
    videos = video_table(4)
    splits, scores = [split_of(videos, dev=[0], test=[1, 2])], noisy_scores(videos, 0, gap=9)
    for lost, said in (("print", True), ("mask", False)):
        own = np.where(videos["attack_type"] == lost, np.nan, scores)
        (experiment,) = evaluated(splits, videos, {("m", 0): own})
        assert ("any attack of the type" in " ".join(experiment.messages)) == said
