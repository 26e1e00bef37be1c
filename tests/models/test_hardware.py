"""Choosing a device. The GPUs here are mocks: what torch reports of one is replaced, and nothing runs on it."""

import logging
import threading
import warnings
from types import SimpleNamespace

import pytest
import torch

from padflow.core.errors import PadflowError
from padflow.models.learning import cores
from padflow.models.networks import hardware
from padflow.models.networks.hardware import pick_device
from tests.models.running import score
from tests.stages import run_stages
from tests.stores import make_store

DEFAULT_WHEEL = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"]
V100 = (7, 0)


@pytest.fixture
def gpu(monkeypatch):
    """`gpu(capability)` makes torch report such a GPU."""

    def install(capability, built=DEFAULT_WHEEL):
        def start_cuda():
            warnings.warn("Found GPU0, which is of another compute capability.", stacklevel=1)
            return capability

        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: built)
        monkeypatch.setattr(torch.cuda, "get_device_capability", start_cuda)
        # torch's optimizers ask any GPU whether a graph is being captured, even for weights on the CPU.
        monkeypatch.setattr(torch.accelerator, "current_stream", lambda: SimpleNamespace(is_capturing=lambda: False))

    hardware._warn_once.cache_clear()
    # Choosing CUDA changes these for the whole process.
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    monkeypatch.setattr(torch, "use_deterministic_algorithms", lambda *arguments, **options: None)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    return install


@pytest.mark.parametrize(
    ("capability", "built", "expected"),
    [
        (V100, DEFAULT_WHEEL, "cpu"),
        ((6, 1), [*DEFAULT_WHEEL, "compute_120"], "cpu"),
        ((7, 5), DEFAULT_WHEEL, "cuda"),
        ((8, 9), DEFAULT_WHEEL, "cuda"),
        ((12, 0), DEFAULT_WHEEL, "cuda"),
        ((12, 0), ["sm_80", "sm_90"], "cpu"),
        ((12, 0), ["sm_80", "compute_90"], "cuda"),
        ((10, 3), ["sm_100a"], "cpu"),
        ((9, 4), ["gfx90a", "gfx942"], "cuda"),
    ],
)
def test_auto_takes_a_gpu_only_if_torch_has_kernels_for_it(gpu, caplog, capability, built, expected):
    gpu(capability, built)
    assert pick_device("auto").type == expected
    assert bool(caplog.records) == (expected == "cpu")


def test_falling_back_is_said_once_and_in_place_of_torchs_warning(gpu, caplog, recwarn):
    gpu(V100)
    assert [pick_device(choice).type for choice in ("auto", "auto", "cpu")] == ["cpu"] * 3
    ((logger, level, message),) = caplog.record_tuples
    assert (logger.partition(".")[0], level) == ("padflow", logging.WARNING)
    assert "no kernels for this GPU (compute capability 7.0), so padflow uses the CPU" in message
    assert not recwarn


def test_asking_for_a_gpu_without_kernels_is_an_error(gpu):
    gpu(V100)
    with pytest.raises(PadflowError, match=r'device is "cuda", but torch .* has no kernels .* Set it to auto or cpu'):
        pick_device("cuda")


def test_models_train_and_score_beside_a_gpu_without_kernels(gpu, caplog, quick, tmp_path):
    gpu(V100)
    project = make_store(tmp_path, "models=[sf, summary-gru]", *quick, "training.device=auto", subjects=(2, 1, 1))
    run_stages(project, "train")
    assert score(project)[0].videos["score"].between(0, 1).all()
    assert caplog.text.count("uses the CPU") == 1


@pytest.mark.parametrize(("device", "alone"), [("mps", True), ("cpu", False)])
def test_mps_is_used_from_one_thread(monkeypatch, quick, tmp_path, device, alone):
    monkeypatch.setattr(torch.mps, "is_available", lambda: True)
    monkeypatch.setattr(cores, "_one_thread", threading.Event())
    for module in ("frozen", "loop", "weights"):  # the networks stay on the CPU
        monkeypatch.setattr(f"padflow.models.networks.{module}.place", lambda network, device: None)
    project = make_store(tmp_path, "models=[sf, summary-gru]", *quick, f"training.device={device}", subjects=(2, 1, 1))
    # `Passes` would take the networks on the CPU as a reason to share a batch out.
    monkeypatch.setattr("padflow.models.families.crop_network.threads", lambda: 1)
    used = set()
    with torch.nn.modules.module.register_module_forward_pre_hook(lambda *call: used.add(threading.get_ident())):
        run_stages(project, "train")
        score(project)
    assert (used == {threading.get_ident()}) == alone
