"""`finetune` against a plain loop over PNG files, and `SimulateAttack` on one core."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2
import timm
import torch
from torch.utils.data import DataLoader, RandomSampler
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

import padflow
from benchmarks.projects import training_on
from benchmarks.stills import make_pictures
from benchmarks.timing import Comparison, timed
from padflow.core.records import LABELS
from padflow.media.geometry import resized
from padflow.media.pictures import picture_of, save_picture
from padflow.models import load_model
from padflow.models.learning import augment
from padflow.models.learning.examples import Examples
from padflow.models.learning.records import Example
from padflow.models.networks.hardware import has_bfloat16, pick_device, use_threads
from padflow.settings import Settings
from padflow.store.pack import pack

SIDE, PICTURES, DEV_PICTURES, STEPS, BATCH = 224, 640, 64, 40, 32
SIMULATED = 300


def run() -> list[Comparison]:
    faces = [resized(picture_of(content)[75:525], (SIDE, SIDE)) for content in make_pictures()[::3][:PICTURES]]
    with tempfile.TemporaryDirectory() as name:
        for number, face in enumerate(faces):
            (folder := Path(name, "pngs", LABELS[number % 2])).mkdir(parents=True, exist_ok=True)
            save_picture(face, folder / f"{number}.png")
        ours = timed(_ours(faces, Path(name)))
        use_threads()
        plain, tuned = (timed(_plain(Path(name, "pngs"), tuned=tuned)) for tuned in (False, True))
    cv2.setNumThreads(1)
    simulate = padflow.SimulateAttack(1, seed=0)
    simulated = timed(lambda: [simulate(face) for face in faces[:SIMULATED]])
    title, rate = f"finetune, ResNet-18 on {pick_device('auto')}", f"{STEPS * BATCH / ours.wall_seconds:.0f} a second"
    return [
        Comparison(title, "a plain loop", ours, plain, "1x", rate),
        Comparison("the same", "that loop with bfloat16 and channels last", ours, tuned),
        Comparison(
            f"{SIMULATED} simulated attacks", "", simulated, None, "50/s", f"{SIMULATED / simulated.cpu_seconds:.0f}/s"
        ),
    ]


def _ours(faces: list, folder: Path) -> Callable[[], object]:
    """With its checks on dev and its checkpoints, which the plain loop does without."""
    settings = Settings(training={"finetune": {"epochs": STEPS * BATCH / PICTURES, "batch_size": BATCH}})
    videos = [Example(str(number), bool(number % 2), "raw", "") for number in range(len(faces))]
    arrays = pack(([face] for face in faces), folder).arrays
    training = training_on(Examples(videos, arrays), Examples(videos[:DEV_PICTURES], arrays[:DEV_PICTURES]), folder)
    return lambda: load_model("finetune", settings).fit(training)


def _plain(folder: Path, *, tuned: bool) -> Callable[[], None]:
    device = pick_device("auto")
    layout = torch.channels_last if tuned else torch.contiguous_format
    stretch = (1 / augment.MOST_STRETCH, augment.MOST_STRETCH)
    transform = v2.Compose(
        [
            v2.RandomResizedCrop(SIDE, (augment.SMALLEST_AREA, 1), stretch),
            v2.RandomRotation(augment.MOST_ROLL_DEGREES),
            v2.RandomHorizontalFlip(),
            v2.ColorJitter(*[augment.JITTER] * 3),
            v2.ToImage(),
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize(timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD),
        ]
    )

    def train() -> None:
        data = ImageFolder(folder, transform)
        loader = DataLoader(data, BATCH, sampler=RandomSampler(data, True, STEPS * BATCH), num_workers=2)
        network = timm.create_model(f"hf-hub:{Settings().training.finetune.backbone}", pretrained=True, num_classes=2)
        optimiser = torch.optim.AdamW(network.to(device, memory_format=layout).parameters(), 3e-4)
        for pictures, labels in loader:
            with torch.autocast(device.type, torch.bfloat16, tuned and has_bfloat16(device)):
                logits = network(pictures.to(device, memory_format=layout))
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(logits.float(), labels.to(device)).backward()
            optimiser.step()

    return train
