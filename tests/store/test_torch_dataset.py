import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

import padflow
from padflow.core.records import BONA_FIDE, NO_FACE, Fold
from padflow.store.feature_files import FeatureFile
from padflow.store.pack import pack
from tests.stages import make_project
from tests.stores import make_store, raw_video, synthetic_videos, write_store


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("project"), "models=[]")
    videos = synthetic_videos(subjects=(2, 1, 1), frames=3)
    videos += [raw_video("long", "train", BONA_FIDE, frames=300)]
    videos += [replace(raw_video("dark", "train", BONA_FIDE), status=NO_FACE)]
    first = {video.video_id: video.split for video in videos}
    second = {i: {"train": "test", "test": "train", "dev": "dev"}[split] for i, split in first.items()}
    write_store(project, videos, [Fold("main", "a", first), Fold("main", "b", second)])
    return padflow.open(project.root)


def test_items_are_the_stored_crops_with_their_labels(store):
    dataset = store.torch_dataset("train", transform=np.asarray)
    assert np.array_equal([p for p, _ in dataset], np.concatenate([store.crops(i) for i in dataset.videos["video_id"]]))
    labels = dataset.videos["label"].iloc[dataset.video_index] == BONA_FIDE
    assert [label for _, label in dataset] == labels.tolist()
    assert (len(dataset), np.array_equal(dataset[-1][0], dataset[311][0])) == (312, True)


def test_by_default_a_picture_is_ready_for_a_network(store):
    dataset = store.torch_dataset("dev", "summary")
    expected = torch.from_numpy(store.summary(dataset.videos["video_id"][0])).permute(2, 0, 1) / 255
    assert dataset[0][0].dtype == torch.float32
    assert torch.allclose(dataset[0][0], expected)


@pytest.mark.filterwarnings("ignore:This .*(DataLoader|process)")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_workers_read_every_item_once_in_shuffled_order(store, start):
    dataset = store.torch_dataset("train")
    loader = DataLoader(dataset, 50, shuffle=True, num_workers=1 + (start == "fork"), multiprocessing_context=start)
    seen = [picture.numpy().tobytes() for pictures, _ in loader for picture in pictures]
    in_order = [picture.numpy().tobytes() for picture, _ in dataset]
    assert seen != in_order
    assert sorted(seen) == sorted(in_order)
    assert list(store.project.tmp_dir.iterdir()) == []


def test_a_copy_reads_the_same(store):
    dataset = store.torch_dataset("dev")
    assert torch.equal(pickle.loads(pickle.dumps(dataset))[4][0], dataset[4][0])


def test_weights_even_out_classes_and_videos(store):
    dataset = store.torch_dataset("train")
    assert sorted(np.bincount(dataset.video_index, dataset.weights)) == pytest.approx([1 / 3] * 3 + [1 / 2] * 2)


def test_a_fold_is_chosen_by_name_or_number(store):
    assert [len(store.torch_dataset("test", fold=fold)) for fold in (None, "a", "b", 1)] == [6, 6, 312, 312]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "trian"}, 'Did you mean "train"'),
        ({"protocol": "mian"}, 'Did you mean "main"'),
        ({"fold": 2}, 'Give 0 to 1, or one of: "a", "b"'),
        ({"feature": "depth"}, 'has no feature "depth"'),
    ],
)
def test_a_wrong_name_is_refused(store, options, message):
    with pytest.raises(padflow.PadflowError, match=message):
        store.torch_dataset(**options)


def test_a_pack_may_hold_videos_without_pictures(tmp_path):
    assert [len(array) for array in pack([[], np.ones((2, 3)), []], tmp_path).arrays] == [0, 2, 0]
    assert [len(array) for array in pack([[]], tmp_path).arrays] == [0]


def test_a_damaged_feature_file_says_how_to_mend_it(store, tmp_path):
    content = bytearray(store.file(store.videos["video_id"][0], "crops").path.read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "crops.parquet").write_bytes(content)
    with pytest.raises(padflow.PadflowError, match=r"is damaged.*padflow run"):
        list(FeatureFile(tmp_path / "crops.parquet").stream_images())


def test_items_can_carry_their_dataset_subject_and_attack_type_through_a_loader(tmp_path):
    store = padflow.open(make_store(tmp_path, "models=[]", subjects=(2, 1, 1), frames=2).root)
    (_, labels, facts), *_ = DataLoader(store.torch_dataset(metadata=True), batch_size=8)
    assert (set(facts["dataset"]), set(facts["subject"])) == ({"main"}, {"s00", "s01"})
    assert [not kind for kind in facts["attack_type"]] == labels.bool().tolist()
