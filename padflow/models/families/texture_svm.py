"""Models that are an RBF support vector machine on texture histograms.

scikit-learn fits it. What is kept is its support vectors and their weights, as plain arrays: equal runs then write
equal bytes, and scoring needs only NumPy.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from padflow.core.files import atomic, write_if_changed
from padflow.core.progress import report_progress
from padflow.models import ONNX_INPUT, ONNX_OPSET, ONNX_OUTPUT, Model
from padflow.models.learning.checks import DEV_WINDOWS_PER_VIDEO, balanced_loss, check
from padflow.models.learning.cores import side_by_side
from padflow.models.learning.records import Fitted
from padflow.models.serving.decisions import Sliding
from padflow.models.serving.textures import grey, orthogonal_planes

if TYPE_CHECKING:
    from padflow.models.learning.examples import Examples
    from padflow.models.learning.records import Training
    from padflow.settings import Settings

WEIGHTS = "svm.safetensors"
STACK_FRAMES = 20
SLOPE = 2.0  # probability = sigmoid(SLOPE x margin). It is fixed, since a slope fitted on dev could flip the scores.
ROWS_PER_BATCH = 1024


class TextureSvm(Model):
    """With `top`, a window is 20 crops, and its XY, XT and YT slices each give a histogram."""

    scheme: Sliding

    def __init__(self, settings: Settings, histogram: Callable[[NDArray[Any]], NDArray[Any]], *, top: bool) -> None:
        self.settings, self.histogram, self.top = settings.training.svm, histogram, top
        self.scheme = Sliding(tuple(range(STACK_FRAMES if top else 1)))
        self.seconds_per_video = 0.1 if top else 0.01

    def recipe(self) -> Mapping[str, Any]:
        return self.settings.recipe()

    def prepare(self, windows: NDArray[Any]) -> NDArray[Any]:
        stacks = (orthogonal_planes(volume) if self.top else [volume] for volume in map(grey, windows))
        return np.array([np.concatenate([self.histogram(stack) for stack in own]) for own in stacks], np.float32)

    def fit(self, training: Training) -> Fitted:
        from safetensors.numpy import save
        from sklearn.svm import SVC
        from threadpoolctl import threadpool_limits

        videos, per_video = self._share_out(training.train, np.random.default_rng(training.seed))
        inputs, owners = self._histograms(training.train, videos, per_video, (0, 0.6))
        dev = training.dev
        dev_inputs, dev_owners = self._histograms(dev, np.arange(len(dev)), DEV_WINDOWS_PER_VIDEO, (0.6, 0.8))
        labels = training.train.labels[owners]
        weights = 1 / np.bincount(owners)[owners]
        weights *= len(labels) / 2 / np.bincount(labels, weights)[labels]

        deviation = np.sqrt(inputs, dtype=np.float64).std(axis=0)
        scale = 1 / (deviation + 0.1 * deviation.mean() + 1e-6)  # the floor is for patterns that train hardly has
        points = _points(inputs, scale)
        variance = max(points.var(axis=0).sum(), 1.0)
        kernel = np.empty((len(points), len(points)))
        candidates, tries = [], len(self.settings.gammas) * len(self.settings.penalties)
        with threadpool_limits(1):  # a sum's last bits depend on how it is split
            for gamma in np.array(self.settings.gammas)[:, None] / variance:
                _kernel(np.matmul(points, points.T, out=kernel), points, points, gamma[0])
                for penalty in self.settings.penalties:
                    fitted = SVC(C=penalty, kernel="precomputed").fit(kernel, labels, weights)
                    svm = Svm(scale, points[fitted.support_], fitted.dual_coef_[0], fitted.intercept_, gamma)
                    loss = balanced_loss(svm.of_many(inputs), labels)
                    scores = np.bincount(dev_owners, svm.of_many(dev_inputs)) / np.bincount(dev_owners)
                    candidates.append((check(1, loss, scores, dev.labels), svm))
                    report_progress(0.8 + 0.2 * len(candidates) / tries)
        best, svm = max(candidates, key=lambda candidate: candidate[0].merit)
        write_if_changed(training.folder / WEIGHTS, save(svm.arrays()))
        return Fitted(svm.support.size + svm.weights.size + 1, [best])

    def load(self, folder: Path) -> Svm:
        from safetensors.numpy import load_file

        return Svm(**load_file(folder / WEIGHTS))

    def export_onnx(self, folder: Path, path: Path) -> None:
        import onnx

        svm = self.load(folder)
        # In float64, because the margin is a small difference of large sums.
        graph = onnx.parser.parse_model(f"""
            <ir_version: 8, opset_import: ["" : {ONNX_OPSET}]>
            svm (float[count, {svm.support.shape[1]}] {ONNX_INPUT}) => (float[count] {ONNX_OUTPUT}) {{
                histograms = Cast<to = 11>({ONNX_INPUT})
                roots = Sqrt(histograms)
                points = Mul(roots, scale)
                own_norms = ReduceSumSquare(points, last_axis)
                products = MatMul(points, support)
                norms = Add(own_norms, support_norms)
                distances = Sub(norms, products)
                exponents = Mul(distances, minus_gamma)
                kernel = Exp(exponents)
                sums = MatMul(kernel, weights)
                margins = Add(sums, bias)
                logits = Cast<to = 1>(margins)
                {ONNX_OUTPUT} = Sigmoid(logits)
            }}""")
        constants = {
            "last_axis": np.array([1], np.int64),
            "scale": svm.scale,
            "support": 2 * svm.support.T,
            "support_norms": np.square(svm.support).sum(axis=1),
            "minus_gamma": -svm.gamma,
            "weights": SLOPE * svm.weights,
            "bias": SLOPE * svm.bias,
        }
        graph.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in constants.items())
        with atomic(path) as draft:
            draft.write_bytes(graph.SerializeToString())

    def _share_out(self, examples: Examples, rng: np.random.Generator) -> tuple[NDArray[Any], int]:
        """The videos to use and the windows from each: fewer windows first, and only then fewer videos."""
        limit = self.settings.max_inputs
        if len(examples) <= limit:
            return np.arange(len(examples)), min(self.settings.inputs_per_video, limit // len(examples))
        rarer, commoner = sorted((rng.permutation(np.flatnonzero(examples.labels == n)) for n in (0, 1)), key=len)
        return np.sort(np.concatenate([rarer[: limit // 2], commoner])[:limit]), 1

    def _histograms(
        self, examples: Examples, videos: NDArray[Any], per_video: int, progress: tuple[float, float]
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """The inputs, and the video that each comes from."""
        parts = side_by_side(
            lambda video: self.prepare(examples.spread_windows(video, self.scheme, per_video)), list(videos), progress
        )
        return np.concatenate(parts), videos.repeat([len(part) for part in parts])


@dataclass(frozen=True)
class Svm:
    """Distances are between the histograms' standardised square roots, so that rare patterns count too."""

    scale: NDArray[Any]
    support: NDArray[Any]
    weights: NDArray[Any]
    bias: NDArray[Any]
    gamma: NDArray[Any]

    def __call__(self, histograms: NDArray[Any]) -> NDArray[Any]:
        points = _points(histograms, self.scale)
        products = np.einsum("ik,jk->ij", points, self.support)  # not BLAS, whose result depends on batch and threads
        return self._of_kernel(_kernel(products, points, self.support, self.gamma[0]))

    def of_many(self, histograms: NDArray[Any]) -> NDArray[Any]:
        """The same through BLAS, for a whole split."""
        batches = np.array_split(_points(histograms, self.scale), len(histograms) // ROWS_PER_BATCH + 1)
        kernels = (_kernel(points @ self.support.T, points, self.support, self.gamma[0]) for points in batches)
        return np.concatenate([self._of_kernel(kernel) for kernel in kernels])

    def _of_kernel(self, kernel: NDArray[Any]) -> NDArray[Any]:
        margins = np.einsum("ij,j->i", kernel, self.weights) + self.bias
        return np.exp(-np.logaddexp(0, -SLOPE * margins))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {field.name: np.ascontiguousarray(getattr(self, field.name)) for field in fields(self)}


def _points(histograms: NDArray[Any], scale: NDArray[Any]) -> NDArray[Any]:
    return np.sqrt(histograms, dtype=np.float64) * scale


def _kernel(products: NDArray[Any], rows: NDArray[Any], columns: NDArray[Any], gamma: float) -> NDArray[Any]:
    """exp(-gamma |row - column|²), written over their dot products."""
    products *= 2
    products -= np.einsum("ij,ij->i", rows, rows)[:, None]
    products -= np.einsum("ij,ij->i", columns, columns)
    products *= gamma
    return np.exp(products, out=products)
