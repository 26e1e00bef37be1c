import math

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from padflow.evaluation.metrics import auc, bpcer_at_apcer, eer_threshold, error_curve, measure, too_few_attacks
from padflow.evaluation.scores import Scores


def scores(bona_fide, **attacks):
    groups = {"": bona_fide, **attacks}
    types = np.array([name for name, values in groups.items() for _ in values], object)
    return Scores(np.concatenate([np.array(values, float) for values in groups.values()]), types == "", types)


def tied_scores(seed):
    rng = np.random.default_rng(seed)
    bona_fide, first, second = (rng.normal(mean, 1, rng.integers(2, 60)).round(seed % 2) for mean in (1, 0, -1))
    return scores(bona_fide, print=first, replay=second)


def test_apcer_is_of_the_worst_type_and_hter_pools_them():
    measured = measure(scores([1] * 20, print=[0] * 90, replay=[0] * 5 + [1] * 5), 0.5)
    assert measured.apcer_by_type == {"print": 0, "replay": 0.5}
    assert (measured.apcer, measured.bpcer, measured.acer, measured.hter) == (0.5, 0, 0.25, 0.025)


def test_a_score_equal_to_the_threshold_is_accepted():
    measured = measure(scores([0.5], print=[0.5]), 0.5)
    assert (measured.apcer, measured.bpcer) == (1, 0)


@pytest.mark.parametrize("seed", range(12))
def test_under_ties_auc_is_scikit_learns_and_the_area_under_our_curve(seed):
    own = tied_scores(seed)
    accepted, rejected = error_curve(own)
    assert auc(own) == pytest.approx(roc_auc_score(own.is_bona_fide, own.values), abs=1e-12)
    assert auc(own) == pytest.approx(np.trapezoid(1 - rejected, accepted))


@pytest.mark.parametrize("seed", range(12))
def test_thresholds_agree_with_trying_every_one(seed):
    own = tied_scores(seed)
    levels = np.unique(own.values)
    midpoints = (levels[1:] + levels[:-1]) / 2

    def gap(threshold):
        return abs(np.mean(own.attacks >= threshold) - np.mean(own.bona_fide < threshold))

    assert eer_threshold(own) in midpoints
    assert gap(eer_threshold(own)) == pytest.approx(min(map(gap, midpoints)))
    everything = [measure(own, threshold) for threshold in (*levels, math.inf)]
    for percent in (10, 5, 1):
        assert bpcer_at_apcer(own, percent) == min(m.bpcer for m in everything if m.apcer <= percent / 100)


def test_the_threshold_separates_scores_that_are_adjacent_floats():
    own = scores([np.nextafter(1.0, 2)], print=[1.0])
    assert measure(own, eer_threshold(own)).hter == 0


def test_equal_scores_give_chance():
    own = scores([0.3, 0.3], print=[0.3])
    assert (measure(own, eer_threshold(own)).hter, auc(own)) == (0.5, 0.5)


def test_a_limit_needs_enough_attacks_of_every_type():
    own = scores([1], print=[0] * 500, replay=[0] * 20)
    assert [too_few_attacks(own, percent) for percent in (10, 5, 1)] == [False, False, True]


def test_videos_with_no_score_are_counted_and_in_no_rate():
    own = scores([0.9, math.nan, 0.1], print=[math.nan, math.nan, 0.8])
    assert own.unscored == {"bona_fide": 1, "attack": 2}
    assert (measure(own, 0.5).bpcer, measure(own, 0.5).apcer) == (0.5, 1)


def test_one_class_gives_only_its_own_rate():
    measured = measure(scores([0.9, 0.1]), 0.5)
    assert measured.bpcer == 0.5
    assert np.isnan([measured.apcer, measured.acer, measured.hter, measured.eer, measured.auc]).all()
