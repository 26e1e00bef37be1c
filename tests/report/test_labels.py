import pytest

from padflow.report.labels import Labels
from tests.report.projects import video_rows

SUBJECTS = [f"person{number:02}" for number in range(20)]


def test_numbers_follow_the_content_and_a_variant_has_its_videos_label():
    rows = video_rows(["ann", "ben", "ben"], digest=["f", "a", "0"], variant=["raw", "raw", "sham"])
    labels = Labels.of(rows.assign(video_id=["x", "y", "y-sham0"]))
    assert list(labels.subject) == ["Subject 2", "Subject 1", "Subject 1"]
    assert list(labels.video) == ["Video 2", "Video 1", "Video 1"]


def test_one_name_in_two_datasets_is_two_subjects():
    labels = Labels.of(video_rows(["ann", "ann"], dataset=["a", "b"], digest=["1", "0"]))
    assert list(labels.subject) == ["Subject 2 (a)", "Subject 1 (b)"]


@pytest.mark.parametrize("kind", ["subject", "video"])
def test_the_order_of_missing_files_follows_neither_the_alphabet_nor_the_names_alone(kind):
    one, other = (
        getattr(Labels.of(video_rows(SUBJECTS, digest=[""] * 19 + [digest])), kind).cat.codes.tolist()
        for digest in "ab"
    )
    assert sorted(one) == list(range(20)) != one
    assert one != other
