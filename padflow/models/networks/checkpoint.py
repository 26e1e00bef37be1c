"""All that training needs to go on after a kill as if there had been none."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.optim import AdamW

from padflow.core.files import atomic
from padflow.models.learning.records import ValidationResult
from padflow.models.networks.hardware import laid_out_as
from padflow.models.networks.weights import snapshot


@dataclass
class State:
    network: nn.Module
    optimizer: AdamW
    history: list[ValidationResult] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)
    """the weights at the best check so far"""

    @property
    def step(self) -> int:
        return self.history[-1].step if self.history else 0

    @property
    def checks_since_best(self) -> int:
        merits = [check.merit for check in self.history]
        return len(merits) - 1 - merits.index(max(merits)) if merits else 0

    def save(self, path: Path) -> None:
        moments = {str(number): own for number, own in self.optimizer.state_dict()["state"].items()}
        groups = {"weights": self.network.state_dict(), "best": self.best, **moments}
        tensors = {f"{group}/{name}": tensor for group, members in groups.items() for name, tensor in members.items()}
        with atomic(path) as draft:
            draft.write_bytes(save(snapshot(tensors), {"history": json.dumps(self.history)}))

    def restore(self, path: Path) -> None:
        """Does nothing if there is no readable checkpoint."""
        groups: dict[str, dict[str, Tensor]] = {}
        try:
            with safe_open(path, "pt") as file:
                history = json.loads(file.metadata()["history"])
                for key in file.keys():  # noqa: SIM118 (it is no dict)
                    group, _, name = key.partition("/")
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
        except (OSError, SafetensorError):
            return
        self.history, self.best = [ValidationResult(*check) for check in history], groups["best"]
        self.network.load_state_dict(groups["weights"])
        moments = {int(group): own for group, own in groups.items() if group.isdigit()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        for parameter, own in self.optimizer.state.items():
            own.update({name: laid_out_as(parameter, own[name]) for name in ("exp_avg", "exp_avg_sq")})
