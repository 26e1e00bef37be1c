"""`padflow pretrain`: from a folder of portraits to an adapter, a head and their threshold."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import DataLoader, Dataset

from padflow.core.cores import core_count
from padflow.core.errors import PadflowError, VideoError
from padflow.core.files import write_if_changed
from padflow.core.keys import digest_of, seed_of
from padflow.core.records import Box, Image, Source
from padflow.core.templates import render_template
from padflow.media.decode import sample_frames
from padflow.media.faces import load_detector
from padflow.models.networks.hardware import pick_device, use_threads
from padflow.models.networks.weights import write_weights
from padflow.models.serving.runtime import onnx_network
from padflow.models.vit.adapter import CARD, FACTS, AdapterFacts
from padflow.models.vit.backbone import Transformer
from padflow.models.vit.head_graph import with_head
from padflow.models.vit.network import Pooled
from padflow.models.vit.quantisation import quantised
from padflow.models.vit.stills import labelled
from padflow.models.vit.tuning import TuningConfig, tune
from padflow.settings import VariantSettings
from padflow.variants.simulator.planes import scaled
from padflow.variants.simulator.subject import find_subject
from padflow.variants.synthetic_stills import ATTACK_TYPES, Material, PairGenerator, Portrait

HARD_LIVE_BPCER = 0.1
"""The threshold rejects this share of simulated live scenes, which are much harder than a real camera's."""
HELD_OUT_EVERY = 8
DEV_SHARE, MOST_DEV_PAIRS = 0.25, 1000
LONGEST_PX = 1024

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SimulatedPairs(Dataset[tuple[NDArray[Any], NDArray[Any], str]]):
    """The portraits take turns, and no pair is seen twice."""

    material: Material
    length: int
    seed: int
    vary_scale: bool

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> tuple[NDArray[Any], NDArray[Any], str]:
        portraits, seed = self.material.portraits, seed_of(self.seed, index)
        pair = PairGenerator(VariantSettings()).pair(portraits[index % len(portraits)], self.material, seed)
        return *labelled(pair, seed, vary_scale=self.vary_scale), pair.attack_type

    def batches(self, size: int) -> DataLoader[Any]:
        return DataLoader(self, size, num_workers=max(1, core_count() - 1), worker_init_fn=_one_thread)


def read_material(portraits: Sequence[Path], scenes: Sequence[Path], detector: str) -> Material:
    """In the order of the files' digests, so that neither their names nor a copy of one changes the result."""
    found = []
    for path in _distinct(portraits):
        subject = _read(path, lambda source: find_subject(source, load_detector(detector)))
        if subject.eyes is None:
            log.warning(f"{path} shows no face, and is left out.")
            continue
        factor = _shrinkage(subject.portrait)
        right, left = ((x * factor, y * factor) for x, y in subject.eyes)
        found.append(Portrait(scaled(subject.portrait, factor), Box(*np.multiply(subject.face, factor)), (right, left)))
    places = (_read(path, lambda source: sample_frames(source, 1)[0]) for path in _distinct(scenes))
    return Material(found, [scaled(image, _shrinkage(image)) for image in places])


def pretrain(material: Material, destination: Path, backbone: Transformer, *, pairs: int, seed: int) -> AdapterFacts:
    """Train on seven portraits in eight. The others set the threshold."""
    if len(material.portraits) < HELD_OUT_EVERY:
        raise PadflowError(f"Only {len(material.portraits)} portraits show a face. Give at least {HELD_OUT_EVERY}.")
    held_out = material.portraits[::HELD_OUT_EVERY]
    taught = [portrait for index, portrait in enumerate(material.portraits) if index % HELD_OUT_EVERY]
    for portrait in material.portraits[:pairs]:
        portrait.matte  # noqa: B018  It is cached, and the loader's workers would each compute it.
    dev_pairs = min(math.ceil(DEV_SHARE * pairs), MOST_DEV_PAIRS)
    train = SimulatedPairs(Material(taught, material.photographs), pairs, seed_of(seed, "train"), vary_scale=True)
    dev = SimulatedPairs(Material(held_out, material.photographs), dev_pairs, seed_of(seed, "dev"), vary_scale=False)

    use_threads()
    torch.manual_seed(seed)
    network, device, config = Pooled(backbone.folder()), pick_device(backbone.device), TuningConfig()
    write_weights(destination, tune(network, train.batches(config.pairs_per_batch), config, device))
    live, attacks, types = held_out_scores(backbone, destination, dev)
    threshold = round(float(np.quantile(live, HARD_LIVE_BPCER)), 4)
    accepted = {name: attacks[np.equal(types, name)] >= threshold for name in ATTACK_TYPES if name in types}
    facts = AdapterFacts(
        backbone=backbone.source,
        backbone_sha256=backbone.weights_digest,
        threshold=threshold,
        hard_live_bpcer=HARD_LIVE_BPCER,
        simulated_apcer={name: round(float(own.mean()), 3) for name, own in accepted.items()},
        portraits=len(taught),
        held_out_portraits=len(held_out),
        scenes=len(material.photographs),
        pairs=pairs,
        seed=seed,
    )
    write_if_changed(destination / CARD, _card(facts).encode())
    write_if_changed(destination / FACTS, facts.model_dump_json(indent=1).encode() + b"\n")
    return facts


def held_out_scores(
    backbone: Transformer, weights: Path, pairs: SimulatedPairs
) -> tuple[NDArray[Any], NDArray[Any], list[str]]:
    """Of the live stills and of the attacks, with their types. They come from the quantised network that will serve."""
    network = onnx_network(with_head(quantised(Pooled(backbone.folder(), weights)), weights))
    scores, types = [], list[str]()
    for pictures, _, attack_types in pairs.batches(TuningConfig.pairs_per_batch):
        scores += [network(picture[None, None]) for picture in pictures.flatten(0, 1).numpy()]
        types += attack_types
    live, attacks = np.reshape(scores, (-1, 2)).T
    return live, attacks, types


def _card(facts: AdapterFacts) -> str:
    return render_template("padflow.models.vit", "card.md.jinja", {"facts": facts}, trim_blocks=False)


def _distinct(paths: Sequence[Path]) -> list[Path]:
    return [path for _, path in sorted({digest_of(path): path for path in paths}.items())]


def _read(path: Path, read: Callable[[Source], Any]) -> Any:
    try:
        return read(Source(path))
    except VideoError as error:
        raise PadflowError(f"{path}: {error}") from None


def _shrinkage(image: Image) -> float:
    return min(1.0, LONGEST_PX / max(image.shape))


def _one_thread(worker: int) -> None:
    cv2.setNumThreads(0)
