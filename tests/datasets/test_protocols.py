import csv
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from padflow.core.errors import PadflowError
from padflow.core.records import ATTACK, BONA_FIDE, LABELS, SPLIT_NAMES, Video, raw_video_id
from padflow.datasets import protocols
from padflow.datasets.protocols.split_table import read_rows
from tests.datasets.trees import settings_of

TYPES = {"b": "", "p": "print", "r": "replay"}
DEFAULTS = settings_of()


def clips(subjects, kinds="b", dataset="main", **fields):
    """A video for each subject and letter of `kinds`: bona fide, print or replay."""
    return [
        Video(
            video_id=raw_video_id(dataset, f"{subject}/{kind}"),
            path=f"{subject}/{kind}",
            dataset=dataset,
            subject=str(subject),
            label=BONA_FIDE if kind == "b" else ATTACK,
            attack_type=TYPES[kind],
            **fields,
        )
        for subject in subjects
        for kind in kinds
    ]


def assign(videos, chosen, table, published=None):
    return protocols.assign(videos, chosen, read_rows(table), read_rows(table if published is None else published))


def places(assignment):
    return {video.subject: video.split for video in assignment.videos}


def sizes(splits):
    return tuple(Counter(splits.values())[split] for split in SPLIT_NAMES)


@pytest.mark.parametrize(
    ("count", "expected"),
    [(1, (0, 0, 1)), (2, (1, 0, 1)), (3, (1, 1, 1)), (10, (6, 2, 2)), (25, (16, 4, 5)), (100, (64, 16, 20))],
)
def test_the_default_is_80_20_with_a_fifth_of_train_as_dev(count, expected):
    assignment = assign(clips(range(count)), DEFAULTS, b"")
    assert sizes(places(assignment)) == expected
    assert any("add subjects" in notice for notice in assignment.notices) == (count < 3)


def test_a_seed_gives_the_same_splits_in_every_version():
    header, *rows = assign(clips("abcde"), DEFAULTS, b"").table.decode().splitlines()
    assert header == "dataset,draw,subject,split"
    assert rows == [
        f"main,test=0.2 dev=0.2 seed=0,{row}" for row in ("a,train", "b,test", "c,train", "d,dev", "e,train")
    ]


people = st.lists(st.sampled_from(["b", "p", "bp"]), min_size=1, max_size=14)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(people, st.randoms(use_true_random=False))
def test_splits_ignore_order_and_have_each_class_where_that_is_possible(kinds, random):
    videos = [video for subject, own in enumerate(kinds) for video in clips([subject], own)]
    assignment = assign(videos, DEFAULTS, b"")
    shuffled = assign(random.sample(videos, len(videos)), DEFAULTS, b"")
    assert (shuffled.table, list(shuffled.folds[0].splits.items())) == (
        assignment.table,
        list(assignment.folds[0].splits.items()),
    )
    assert len({(video.subject, video.split) for video in assignment.videos}) == len(kinds)
    for label in LABELS:
        supply = sum(video.label == label for video in videos)
        assert len({video.split for video in assignment.videos if video.label == label}) == min(3, supply)


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.sets(st.integers(0, 20), min_size=1), min_size=2, max_size=4), st.sampled_from(["auto", "kfold"]))
def test_subjects_keep_their_splits_as_others_come_and_go(history, kind):
    chosen, table, before, seen = settings_of(f"protocols.main.kind={kind}"), b"", {}, set()
    for subjects in history:
        assignment = assign(clips(subjects), chosen, table)
        now = {(fold.name, i): split for fold in assignment.folds for i, split in fold.splits.items()}
        assert all(now[key] == before[key] for key in now.keys() & before.keys())
        table, before, seen = assignment.table, before | now, seen | subjects
        assert {row["subject"] for row in csv.DictReader(table.decode().splitlines())} == set(map(str, seen))
        assert assign(clips(subjects), chosen, table).table == table


def test_subjects_that_arrive_one_by_one_reach_the_shares():
    table = b""
    for count in range(1, 26):
        table = (assignment := assign(clips(range(count)), DEFAULTS, table)).table
    assert sizes(places(assignment)) == (16, 4, 5)


def test_each_kind_of_subject_is_spread_by_the_shares_to_within_one():
    found = places(assign(clips(range(25)) + clips(range(25, 50), "p"), DEFAULTS, b""))
    attacked = {subject: split for subject, split in found.items() if int(subject) >= 25}
    assert sizes(found) == (32, 8, 10)
    assert sizes(attacked) == pytest.approx((16, 4, 5), abs=1)


@pytest.mark.parametrize("change", ["seed=1", "protocols.main.test_share=0.5"])
def test_a_new_seed_or_share_draws_afresh(change):
    videos = clips(range(20))
    first = assign(videos, DEFAULTS, b"")
    second = assign(videos, settings_of(change), first.table)
    assert places(first) != places(second) == places(assign(videos, settings_of(change), b""))
    assert "drawn afresh" in second.notices[0]


def test_the_table_is_safe_in_a_spreadsheet_and_can_be_edited_there():
    videos = clips(["=1+1", "'x", "007", 'a,"b', "Zoë", "NA"])
    table = assign(videos, DEFAULTS, b"").table
    assert b",'=1+1," in table
    edited = table.replace(b",train", b",Test").replace(b",dev\n", b",test\n").replace(b"007", b"7")
    assignment = assign(videos, DEFAULTS, edited)
    assert set(places(assignment).values()) == {"test"}
    assert "delete the rows of store/splits.csv to draw them afresh" in assignment.notices[0]
    with pytest.raises(PadflowError, match='subject "NA" is in both test and dev'):
        assign(videos, DEFAULTS, edited + b"main,test=0.2 dev=0.2 seed=0,NA,dev\n")


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        (b",ben,", b",bem,", 'line 3: there is no subject "bem". Did you mean "ben"'),
        (b"=0,ben", b"=O,ben", "line 3: there is no draw"),
        (
            b"main,test=0.2 dev=0.2 seed=0,ben",
            b"mian,test=0.2 dev=0.2 seed=0,ben",
            'line 3: there is no dataset "mian"',
        ),
        (b",ben,", b',"ben,', "line 3 is not valid CSV"),
        (b",ben,", b",,ben,", "line 3 has 5 cells"),
        (b",ben,", b",,", 'line 3: there is no subject ""'),
        (b",split\n", b",set\n", "line 1 has"),
        (
            b"split\nmain,test=0.2 dev=0.2 seed=0,ada,",
            b"split,note\nmain,test=0.2 dev=0.2 seed=0,ada,,",
            'line 2: .*"note"',
        ),
    ],
)
@pytest.mark.parametrize("has_copy", [True, False])
def test_a_slip_is_an_error_with_its_line(right, wrong, message, has_copy):
    videos = clips(["ada", "ben", "cyd"])
    table = assign(videos, DEFAULTS, b"").table
    with pytest.raises(PadflowError, match=f"store/splits.csv .*{message}"):
        assign(videos, DEFAULTS, table.replace(right, wrong), table * has_copy)


def test_a_table_from_a_larger_project_is_followed():
    larger = assign(clips(range(20)), DEFAULTS, b"")
    assert places(assign(clips(range(5)), DEFAULTS, larger.table, b"")).items() <= places(larger).items()


def test_going_back_to_a_seed_brings_back_its_edited_splits():
    videos = clips("abcde")
    edited = assign(videos, DEFAULTS, b"").table.replace(b"a,train", b"a,test")
    meanwhile = assign(videos, settings_of("seed=1"), edited).table
    assert places(assign(videos, DEFAULTS, meanwhile))["a"] == "test"


def test_a_mistyped_split_is_refused_and_an_empty_one_is_drawn_again():
    table = assign(clips("abc"), DEFAULTS, b"").table
    with pytest.raises(PadflowError, match='line 3: split "tset" is not one of test, train, dev'):
        assign(clips("abc"), DEFAULTS, table.replace(b"b,test", b"b,tset"))
    assert assign(clips("abc"), DEFAULTS, table.replace(b"b,test", b"b,")).table == table


def test_a_table_whose_case_a_spreadsheet_changed_moves_nobody():
    videos = clips("abcde")
    table = assign(videos, DEFAULTS, b"").table.replace(b",train", b",test")
    assert assign(videos, DEFAULTS, table.upper()).table == table


@pytest.mark.parametrize(("one", "other"), [("{}", "00{}"), ("{}", "{}.0"), ("Zoë {}", "zoe_0{}")])
def test_names_that_may_be_one_person_share_a_split(one, other):
    pairs = [(one.format(number), other.format(number)) for number in range(20)]
    found = places(assign(clips(name for pair in pairs for name in pair), DEFAULTS, b""))
    assert [found[name] for name, _ in pairs] == [found[name] for _, name in pairs]
    with pytest.raises(PadflowError, match="If they are two people, give them names that differ more"):
        assign(clips(pairs[1][:1], split="train") + clips(pairs[1][1:], split="test"), DEFAULTS, b"")


def test_a_subject_given_two_splits_is_refused_by_name():
    with pytest.raises(PadflowError, match=r'Subject "ann" of dataset "main" is in both train \(ann/b\) and test'):
        assign(clips(["ann"], split="train") + clips(["ann"], "p", split="test"), DEFAULTS, b"")


def test_given_splits_are_kept_and_completed_from_train():
    videos = clips(range(8), split="train") + clips([8, 9]) + clips("xy", split="test") + clips("x", "p")
    assignment = assign(videos, DEFAULTS, b"")
    assert sizes(places(assignment)) == (8, 2, 2)
    assert [video.split for video in assignment.videos[-3:]] == ["test"] * 3
    assert "no split count as train: 8, 9" in assignment.notices[0]
    assert "gives no dev split" in assignment.notices[1]
    assert "no real attack in train, dev. Simulated attacks stand in" in assignment.notices[2]

    untested = clips(range(10), split="train") + clips("x", split="dev")
    assert sizes(places(assign(untested, DEFAULTS, b""))) == (8, 1, 2)
    assert sizes(places(assign(untested + clips("y", dataset="other", split="test"), DEFAULTS, b""))) == (10, 1, 1)
    assert places(assign(videos, settings_of("protocols.main.kind=holdout"), b"")) == places(
        assign([replace(video, split="") for video in videos], DEFAULTS, b"")
    )


def test_failed_videos_stay_in_their_folds_but_fill_no_split():
    assignment = assign(clips("abc") + clips(range(9), status="failed"), DEFAULTS, b"")
    assert len(assignment.folds[0].splits) == 12
    assert {video.split for video in assignment.videos if video.usable} == set(SPLIT_NAMES)


def test_kfold_tests_each_subject_once():
    videos = clips(range(25))
    assignment = assign(videos, settings_of("protocols.main.kind=kfold"), b"")
    assert [(fold.name, sizes(fold.splits)) for fold in assignment.folds] == [(n, (16, 4, 5)) for n in "12345"]
    tested = [i for fold in assignment.folds for i, split in fold.splits.items() if split == "test"]
    assert sorted(tested) == sorted(video.video_id for video in videos)
    assert {video.video_id: video.split for video in assignment.videos} == assignment.folds[0].splits


THREE = "datasets={a: {}, b: {}, c: {}}"
OFFICIAL = [video for n, split in enumerate(SPLIT_NAMES) for video in clips([n], "bpr", "c", split=split)]
VIDEOS = clips(range(5), "bpr", "a") + clips(range(5), "bp", "b") + OFFICIAL


def members(fold, split, column):
    return {getattr(video, column) for video in VIDEOS if fold.splits.get(video.video_id) == split}


def test_a_left_out_dataset_is_all_of_test_and_none_of_dev():
    folds = assign(VIDEOS, settings_of(THREE, "protocols.main.kind=leave-one-out"), b"").folds
    assert [fold.name for fold in folds] == ["a", "b", "c"]
    for fold in folds:
        assert members(fold, "test", "video_id") == {v.video_id for v in VIDEOS if v.dataset == fold.name}
        assert members(fold, "train", "dataset") == members(fold, "dev", "dataset") == set("abc") - {fold.name}


def test_cross_filters_attacks_and_marks_the_rest_unused():
    cross = "{kind: cross, datasets: [a], targets: [c], target_videos: test, "
    cross += "test_attacks: [Replay], train_attacks: [print]}"
    assignment = assign(VIDEOS, settings_of(THREE, f"protocols.main={cross}"), b"")
    (fold,) = assignment.folds
    assert sizes(fold.splits) == (6, 2, 2)
    assert members(fold, "test", "path") == {"2/b", "2/r"}
    assert members(fold, "dev", "attack_type") == {"", "print"}
    for video in assignment.videos:
        assert (
            (video.status == "unused") == bool(video.reason) == (not video.split) == (video.video_id not in fold.splits)
        )
    whole = assign(VIDEOS, settings_of(THREE, f"protocols.main={cross}", "protocols.main.source_test=train"), b"")
    assert sizes(whole.folds[0].splits) == (8, 2, 2)


def test_adding_a_protocol_or_a_dataset_moves_nobody():
    alone = assign(VIDEOS[:15], settings_of("datasets={a: {}}"), b"").folds[0]
    others = [replace(video, subject=f"{video.dataset}{video.subject}") for video in VIDEOS[15:]]
    folds = assign(
        VIDEOS[:15] + others, settings_of(THREE, "protocols={k: {kind: kfold, folds: 2}, own: {}}"), b""
    ).folds
    assert [(fold.protocol, fold.name) for fold in folds] == [("k", "1"), ("k", "2"), ("own", "all")]
    assert alone.splits.items() <= folds[2].splits.items()


@pytest.mark.parametrize(
    ("protocols", "message"),
    [
        ("{a/b: {}}", "goes into file names"),
        ("{p: {datasets: [aa]}}", 'no dataset "aa". Did you mean "a"'),
        ("{p: {folds: 3}}", "folds has no effect with kind: auto. Set kind: kfold"),
        ("{p: {kind: cross}}", "needs the datasets to test on"),
        ("{p: {kind: cross, datasets: [a], targets: [a]}}", "both a source and a target"),
        ("{p: {kind: cross, targets: [a], target_videos: test}}", 'dataset "a" gives no splits'),
        ("{p: {kind: leave-one-out, datasets: [a]}}", "needs a dataset to train on besides a"),
        ("{p: {kind: official}}", "takes one dataset"),
        ("{p: {kind: official, datasets: [a]}}", 'dataset "a" gives no splits'),
        ("{p: {kind: official, datasets: [c], official: 2}}", "has only one official protocol"),
        ("{p: {test_attacks: [replays]}}", 'Did you mean "replay"'),
        ("{p: {datasets: [b], test_attacks: [replay]}}", "leaves no attack in test. The types there: print"),
    ],
)
def test_a_protocol_that_cannot_be_met_says_why(protocols, message):
    with pytest.raises(PadflowError, match=message):
        assign(VIDEOS, settings_of(THREE, f"protocols={protocols}"), b"")
