"""Training `sf`, the `lbp-top` descriptor, shuffled reading of crops, and `em` in ONNX Runtime."""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import torch
from skimage import data
from skimage.feature import local_binary_pattern
from torch import nn

import padflow
from benchmarks.projects import training_on
from benchmarks.timing import Comparison, Timing, timed
from padflow.models import ONNX_INPUT, load_model
from padflow.models.learning.cores import threads
from padflow.models.learning.examples import Examples
from padflow.models.learning.records import Example
from padflow.models.networks.hardware import has_bfloat16, use_threads
from padflow.models.networks.weights import snapshot, write_weights
from padflow.models.serving.textures import grey, orthogonal_planes
from padflow.settings import Settings
from padflow.settings.file import with_overrides
from tests.stores import make_store

STEPS = 80
BATCH = 12
STACKS = 20
FACES = 300


def run() -> list[Comparison]:
    with tempfile.TemporaryDirectory() as folder:
        return [*training(Path(folder)), lbp_top(), *shuffled_reading(Path(folder)), em_in_onnx(Path(folder))]


def portrait_crops(count: int) -> np.ndarray:
    """A head that drifts, with a camera's noise."""
    rng, portrait = np.random.default_rng(0), data.astronaut()
    heads = [portrait[20 + n % 24 :, 130 + n % 16 :][:192, :192] for n in range(count)]
    crops = np.array([cv2.resize(head, (64, 64), interpolation=cv2.INTER_AREA) for head in heads])
    return (crops + rng.normal(0, 1, crops.shape)).clip(0, 255).astype(np.uint8)


def plain_loop(crops: np.ndarray) -> None:
    """`sf`'s layers as one would first write them, on tensors that are ready in memory."""
    network = nn.Sequential(
        *(nn.Conv2d(3, 32, 3), nn.ReLU(), nn.Conv2d(32, 32, 3), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(32, 64, 3), nn.ReLU(), nn.Conv2d(64, 64, 3), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(13 * 13 * 64, 64), nn.ReLU(), nn.Linear(64, 2)),
    )
    sizes = [sum(p.numel() for p in own.parameters()) for own in (network, load_model("sf", Settings()).build())]
    assert sizes[0] == sizes[1], sizes
    pictures = torch.from_numpy(crops).permute(0, 3, 1, 2).contiguous() / 255
    optimizer = torch.optim.Adam(network.parameters(), 1e-4)
    for _ in range(STEPS):
        chosen = torch.randint(len(pictures), (BATCH,))
        optimizer.zero_grad()
        nn.functional.cross_entropy(network(pictures[chosen]), chosen % 2).backward()
        optimizer.step()


def time_plain_loop(crops: np.ndarray) -> Timing:
    use_threads(threads())  # the same cores for both sides
    return timed(lambda: plain_loop(crops), 2)


def training(folder: Path) -> list[Comparison]:
    """Ours is the whole of `fit`: drawing, augmenting, checks on two dev videos, and writing the weights."""
    crops = portrait_crops(200)
    videos = [Example(str(n), bool(n % 2), "raw", "") for n in range(4)]
    train, dev = Examples(videos, np.split(crops, 4)), Examples(videos[:2], np.split(crops, 2))

    def ours(precision: str) -> None:
        chosen = [f"training.precision={precision}", f"training.max_steps={STEPS}", "training.device=cpu"]
        given = training_on(train, dev, folder)
        assert load_model("sf", with_overrides(Settings(), chosen)).fit(given).history[-1].step == STEPS
        given.checkpoint.unlink(missing_ok=True)

    # Here the plain loop gains from an allocator that has seen large blocks. In a process of its own it may not.
    plain = time_plain_loop(crops)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        as_script = pool.submit(time_plain_loop, crops).result()
    auto = Comparison(
        f"training sf on {STEPS * BATCH} images",
        "a plain float32 PyTorch loop on the same network",
        timed(lambda: ours("auto"), 2),
        plain,
        target="2x",
        remark=f"this processor has {'' if has_bfloat16(torch.device('cpu')) else 'no '}bfloat16",
    )
    without = timed(lambda: ours("float32"), 2)
    return [
        auto,
        replace(auto, against="the same loop in a fresh process", theirs=as_script, target=""),
        replace(auto, work=f"{auto.work}, without bfloat16", ours=without, target="", remark=""),
    ]


def lbp_top() -> Comparison:
    windows, model = portrait_crops(STACKS * 20).reshape(STACKS, 20, 64, 64, 3), load_model("lbp-top", Settings())

    def histogram(stack: np.ndarray) -> np.ndarray:
        codes = (local_binary_pattern(plane, 8, 1, "nri_uniform")[1:-1, 1:-1].astype(int) for plane in stack)
        counts = sum(np.bincount(code.ravel(), minlength=59) for code in codes)
        return counts / counts.sum()

    def theirs() -> np.ndarray:
        rows = [np.concatenate([histogram(stack) for stack in orthogonal_planes(grey(window))]) for window in windows]
        return np.array(rows, np.float32)

    assert np.array_equal(model.prepare(windows), theirs())
    return Comparison(
        f"lbp-top on {STACKS} stacks of 20 crops",
        "a scikit-image loop over slices",
        timed(lambda: model.prepare(windows), 3),
        timed(theirs, 2),
        target="5x",
        remark="the histograms are equal",
    )


def shuffled_reading(folder: Path) -> list[Comparison]:
    """Both sides give uint8 RGB from files that the system has cached. OpenCV is the faster of the PNG readers."""
    store = padflow.open(make_store(folder / "project", "models=[]", subjects=(10, 0, 0), frames=150).root)
    dataset = store.torch_dataset("train", transform=np.asarray)
    for index, (crop, _) in enumerate(dataset):
        cv2.imwrite(str(folder / f"{index}.png"), crop[..., ::-1])
    order = np.random.default_rng(0).permutation(len(dataset)).tolist()
    paths = [str(folder / f"{index}.png") for index in order]

    def read(source: torch.utils.data.Dataset) -> None:
        for index in order:
            source[index]

    def theirs() -> None:
        for path in paths:
            cv2.imread(path, cv2.IMREAD_COLOR_RGB)

    assert np.array_equal(dataset[order[0]][0], cv2.imread(paths[0], cv2.IMREAD_COLOR_RGB))
    epoch = Comparison(
        f"reading {len(order)} crops in shuffled order",
        "a folder of PNG files",
        timed(lambda: read(dataset), 3),
        timed(theirs, 3),
        target="3x",
    )
    first = timed(lambda: read(store.torch_dataset("train", transform=np.asarray)), 3)
    return [epoch, replace(epoch, work=f"{epoch.work}, with the one-off unpacking", ours=first, target="")]


def em_in_onnx(folder: Path) -> Comparison:
    model = load_model("em", Settings())
    write_weights(folder, snapshot(model.build().state_dict()))
    model.export_onnx(folder, folder / "em.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "em.onnx", options)
    predict = model.predictor(lambda inputs: session.run(None, {ONNX_INPUT: inputs})[0])
    windows = portrait_crops(FACES)[:, None]
    timing = timed(lambda: [predict(window) for window in windows], 3)
    return Comparison(f"em on {FACES} faces in ONNX Runtime, on one core", "", timing, None, target="1.9 ms a face")
