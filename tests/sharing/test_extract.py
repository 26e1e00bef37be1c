import json
import shutil

import numpy as np
import pandas as pd
import pytest

import padflow
from padflow.core.errors import PadflowError
from padflow.core.project import Project
from padflow.project.extract import extract
from padflow.project.forget import forget
from padflow.sharing import extract as writers
from tests.projects import PEOPLE, call, change, once


@pytest.fixture(scope="module")
def extracted(common_folder, finished):
    def make(folder):
        project = shutil.copytree(finished, folder / "project", symlinks=True)
        call("padflow", "extract", folder / "folders", "--feature", "crops", "--format", "folders", cwd=project)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(writers, "SAMPLES_PER_SHARD", 10)
            extract(Project.at(project), folder / "shards", "crops", "webdataset")

    return once(common_folder / "extracted", make)


def stored(extracted, split):
    """Each picture with its label, as `torch_dataset` has them."""
    dataset = padflow.open(extracted / "project").torch_dataset(split, transform=np.ndarray.tobytes)
    return sorted(dataset[index] for index in range(len(dataset)))


@pytest.mark.parametrize("split", ["train", "dev", "test"])
def test_torchvision_loads_the_stored_pixels_and_labels(extracted, split):
    from torchvision.datasets import ImageFolder

    loaded = ImageFolder(extracted / "folders" / split)
    assert sorted((picture.tobytes(), label) for picture, label in loaded) == stored(extracted, split)


def test_hugging_face_datasets_loads_the_splits_and_the_table(extracted, tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)  # or it would report the loader's use
    loaded = datasets.load_dataset("imagefolder", data_dir=str(extracted / "folders"), cache_dir=str(tmp_path))
    for theirs, ours in {"train": "train", "validation": "dev", "test": "test"}.items():
        assert sorted((row["image"].tobytes(), row["label"]) for row in loaded[theirs]) == stored(extracted, ours)
    assert set(loaded["train"]["subject"]).isdisjoint(loaded["test"]["subject"])
    assert (set(loaded["test"]["attack_type"]), set(loaded["test"]["simulated"])) == ({"none", "replay"}, {True})


def test_webdataset_loads_the_shards(extracted):
    import webdataset

    shards = sorted(map(str, (extracted / "shards").glob("train-*.tar")))
    loaded = list(webdataset.WebDataset(shards, shardshuffle=False).decode("pil").to_tuple("png", "cls", "json"))
    assert len(shards) > 1
    assert sorted((picture.tobytes(), label) for picture, label, _ in loaded) == stored(extracted, "train")
    assert all(facts["label"] == label for _, label, facts in loaded)


def test_nobody_is_named_and_forget_lists_the_extract(extracted):
    tables = "".join(path.read_text() for path in extracted.glob("folders/*/metadata.csv"))
    assert not [person for person in PEOPLE if f",{person}," in tables or f"{person}-at-home" in tables]
    log = map(json.loads, (extracted / "project/.padflow/handoffs.jsonl").read_text().splitlines())
    assert [len(entry["subjects"]) for entry in log] == [len(PEOPLE)] * 2
    listing = "\n".join(forget(Project.at(extracted / "project"), "ada", dataset=None, remotes=False, remove=False))
    assert f"the past handoff {extracted / 'folders'}" in listing


def test_names_are_given_on_request_and_what_is_stale_or_absent_is_refused(copy_of_finished, tmp_path):
    project = Project.at(copy_of_finished)
    extract(project, tmp_path / "named", "summary", "folders", parts=["names"])
    listing = forget(project, "ada", dataset=None, remotes=False, remove=False)
    assert any(line.endswith("ask its receiver to forget ada") for line in "\n".join(listing).splitlines())
    assert set(pd.read_csv(tmp_path / "named/train/metadata.csv").subject) < set(PEOPLE)
    with pytest.raises(PadflowError, match="is not an empty folder"):
        extract(project, tmp_path / "named", "crops", "folders")
    with pytest.raises(PadflowError, match=r'"faces" is not stored.*features\.extra'):
        extract(project, tmp_path / "new", "faces", "folders")
    change(project, "features.extra=[faces]")
    with pytest.raises(PadflowError, match="features stage is not up to date"):
        extract(project, tmp_path / "new", "faces", "folders")
    assert not (tmp_path / "new").exists()
