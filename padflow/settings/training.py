"""Settings of the train stage. A model's key covers only the parts that it uses."""

from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from padflow.settings.section import Section

DINOV2 = "timm/vit_small_patch14_dinov2.lvd142m"
REMOVED_HEADS = ("surface", "shapes", "meaning")


class CropNetworkSettings(Section):
    channels: tuple[PositiveInt, PositiveInt] = (32, 64)
    """of the two blocks"""
    hidden: PositiveInt = 64
    """units of the first dense layer"""
    learning_rate: PositiveFloat = 1e-4
    batch_size: int = Field(12, ge=2)
    epochs: PositiveFloat = 6
    """at most; an epoch draws as many inputs as the videos have crops, counting 50 to 150 a video"""
    patience: PositiveInt = 8
    """checks on dev without a better checkpoint before training stops"""
    augment: bool = True
    """brightness, contrast and noise"""


class SummaryGruSettings(Section):
    backbone: str = "timm/densenet201.tv_in1k"
    """a timm model on the Hugging Face hub, or the absolute path of a folder with its files"""
    hidden: PositiveInt = 500
    learning_rate: PositiveFloat = 1e-4
    batch_size: int = Field(32, ge=2)
    epochs: PositiveFloat = 100
    """at most; an epoch draws as many inputs as there are videos, and at least 128"""
    patience: PositiveInt = 5
    """checks on dev without a better checkpoint before training stops"""
    augmented_views: NonNegativeInt = 3
    """rotated and shifted copies of each training summary"""


class SvmSettings(Section):
    penalties: tuple[PositiveFloat, ...] = Field((1.0, 10.0, 100.0), min_length=1)
    """values of C; dev chooses one"""
    gammas: tuple[PositiveFloat, ...] = Field((1.0, 0.1), min_length=1)
    """of the RBF kernel, over the features' total variance; dev chooses one"""
    inputs_per_video: PositiveInt = 16
    max_inputs: int = Field(6000, ge=2, le=30_000)
    """in all; memory grows with its square, and is 0.3 GB at 6000"""


class PretrainedSettings(Section):
    backbone: str = DINOV2
    """the one that its weights were trained for, on the Hugging Face hub or as the absolute path of a folder"""
    weights: str | None = None
    """the absolute path of a folder from `padflow pretrain`, in place of padflow's own; robust starts from it too"""


class RobustSettings(Section):
    backbone: str = DINOV2
    """a timm vision transformer on the Hugging Face hub, or the absolute path of a folder with its files"""
    pairs: NonNegativeInt = 200
    """simulated stills, each a live one and an attack, shared out among the bona fide videos of train"""
    max_videos: PositiveInt = 250
    """most training videos per class, counting real and simulated ones separately"""
    penalty: PositiveFloat = 1e-4
    """on the squared change to the head's weights; a smaller one fits your videos more closely"""
    simulated_penalty: PositiveFloat = 0.03
    """in its place without real attacks, since a close fit to simulated ones undoes what pretrained has learned"""

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, given: Any) -> Any:
        """padflow 0.1 wrote the settings of three heads that no longer exist into every params.yaml."""
        return {k: v for k, v in given.items() if k not in REMOVED_HEADS} if isinstance(given, dict) else given


class FinetuneSettings(Section):
    backbone: str = "timm/resnet18.a1_in1k"
    """a timm model on the Hugging Face hub, or the absolute path of a folder with its files"""
    learning_rate: PositiveFloat = 3e-4
    """of AdamW at its peak; it warms up over a tenth of the steps, and then falls along a cosine"""
    weight_decay: float = Field(0.05, ge=0)
    batch_size: int = Field(32, ge=2)
    epochs: PositiveFloat = 10
    """at most; an epoch draws as many inputs as the videos have faces, counting up to 10 a video"""
    patience: PositiveInt = 10
    """checks on dev without a better checkpoint before training stops"""
    augment: bool = True
    """a random crop, turn and flip, and colour jitter"""
    simulate: float = Field(0, ge=0, le=1)
    """the share of inputs that are simulated attacks or shams, made from bona fide faces as it trains"""


class TrainingSettings(Section):
    seeds: PositiveInt = 1
    """how many times each model is trained, from different seeds"""
    max_steps: PositiveInt = 100_000
    """no network trains for longer, whatever its epochs"""
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    """auto is cuda where there is one; changing it trains nothing again"""
    precision: Literal["auto", "float32"] = "auto"
    """auto trains the crop networks and finetune in bfloat16 where it is fast; they score in float32"""
    crop_networks: CropNetworkSettings = CropNetworkSettings()
    """sf, cf, df and em"""
    summary_gru: SummaryGruSettings = SummaryGruSettings()
    svm: SvmSettings = SvmSettings()
    """lbp, lbp-top, sbp and sbp-top"""
    pretrained: PretrainedSettings = PretrainedSettings()
    robust: RobustSettings = RobustSettings()
    finetune: FinetuneSettings = FinetuneSettings()
