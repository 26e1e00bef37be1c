"""A timm network with a new head for two classes."""

from pathlib import Path

from torch import Tensor, nn

from padflow.models.networks.frozen import Normalise, timm_network


class Classifier(nn.Module):
    """uint8 windows (batch, 1, side, side, 3) to the logits of attack and bona fide."""

    def __init__(self, folder: Path, side: int, *, pretrained: bool) -> None:
        super().__init__()
        self.network = timm_network(folder, pretrained=pretrained, num_classes=2)
        self.normalise, config = Normalise(self.network), vars(self.network)["pretrained_cfg"]
        self._size = tuple(config["input_size"][1:]) if config.get("fixed_input_size") else (side, side)
        if resize := getattr(self.network, "set_input_size", None):  # a transformer takes any number of whole patches
            patch = getattr(getattr(self.network, "patch_embed", None), "patch_size", [1])[0]
            self._size = (round(side / patch) * patch,) * 2
            resize(img_size=self._size)

    def forward(self, windows: Tensor) -> Tensor:
        pictures = self.normalise(windows[:, 0]).permute(0, 3, 1, 2)  # which leaves them channels last in memory
        if pictures.shape[2:] != self._size:
            pictures = nn.functional.interpolate(pictures, self._size, mode="bilinear")
        return self.network(pictures)
