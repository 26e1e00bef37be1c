import pytest

from tests.stores import tiny_backbone


@pytest.fixture(scope="session")
def quick(tmp_path_factory):
    """Settings under which every model trains in a moment."""
    backbone = tiny_backbone(tmp_path_factory.mktemp("backbone"))
    return (
        f"training.finetune={{backbone: '{backbone}', batch_size: 8, learning_rate: 0.003, epochs: 3}}",
        "features.faces.size=64",
        f"training.summary_gru={{backbone: '{backbone}', hidden: 16}}",
        "training.summary_gru.learning_rate=0.003",
        "training.summary_gru.augmented_views=1",
        "training.crop_networks={channels: [4, 8], hidden: 16, learning_rate: 0.002}",
        "training.svm.inputs_per_video=2",
        "training.max_steps=30",
        "training.precision=float32",
        "training.device=cpu",
    )
