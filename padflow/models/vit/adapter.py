"""The folder that `padflow pretrain` writes: an adapter and a head for one backbone, their threshold and a card."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import Field, ValidationError

from padflow.core.errors import PadflowError
from padflow.core.keys import digest_of
from padflow.core.versions import PACKAGE
from padflow.models import WEIGHTS
from padflow.settings.section import Section

SHIPPED = Path(__file__).with_name("shipped")
FACTS, CARD = "pretrained.json", "MODEL_CARD.md"


class AdapterFacts(Section):
    padflow: str = PACKAGE
    backbone: str
    backbone_sha256: str
    threshold: float = Field(ge=0, le=1)
    hard_live_bpcer: float
    """the share of the simulated live scenes of held-out people that the threshold rejects"""
    simulated_apcer: dict[str, float]
    """by type, the share of the simulated attacks on those people that it accepts"""
    portraits: int
    held_out_portraits: int
    scenes: int
    pairs: int
    seed: int


@dataclass(frozen=True)
class Adapter:
    folder: Path

    @staticmethod
    def at(folder: str | None) -> Adapter:
        """None is the one that comes with padflow."""
        return Adapter(Path(folder).expanduser() if folder else SHIPPED)

    @cached_property
    def facts(self) -> AdapterFacts:
        try:
            return AdapterFacts.model_validate_json(self._file(FACTS).read_bytes())
        except ValidationError:
            raise PadflowError(f"{self.folder / FACTS} is damaged. Copy it again, or run `padflow pretrain`.") from None

    @cached_property
    def digest(self) -> str:
        return digest_of(self._file(WEIGHTS))

    def _file(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            raise PadflowError(f"{self.folder} has no {name}. Name a folder that `padflow pretrain` wrote.")
        return self.folder / name


def is_adapter(folder: Path) -> bool:
    return (folder / FACTS).is_file()
