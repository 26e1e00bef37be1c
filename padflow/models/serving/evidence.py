"""What has been measured on real attacks, of models that were trained on simulated ones alone.

`python -m benchmarks.real_attacks` gives these figures, and docs/real-attacks.md their method.
"""

from padflow.models.vit.adapter import SHIPPED, Adapter
from padflow.settings import Settings
from padflow.settings.training import DINOV2

PRETRAINED, ROBUST = "pretrained", "robust"

REAL_AUC = {
    PRETRAINED: 0.995,
    ROBUST: 0.995,
    "summary-gru": 0.89,
    "sf": 0.56,
    "cf": 0.54,
    "df": 0.48,
    "em": 0.52,
    "lbp": 0.60,
    "lbp-top": 0.56,
    "sbp": 0.75,
    "sbp-top": 0.73,
}
"""of whole frames"""
DEPENDABLE_AUC = 0.9


def unmeasured(name: str) -> str:
    return f"{name} was trained on simulated attacks alone, and padflow has no figure for it on real ones."


def trained_elsewhere(names: str) -> str:
    return f"padflow did not train {names}, and cannot tell whether the data for that had these people or videos."


def on_real_attacks(name: str, settings: Settings) -> str:
    """A sentence about the model `name`, given that it has learned from no real attack."""
    model = name.removesuffix("@simulated")
    if (auc := REAL_AUC.get(model)) is None or not _is_as_measured(model, settings):
        return unmeasured(name)
    if auc >= DEPENDABLE_AUC:
        return (
            f"{name} was trained on simulated attacks alone. In padflow's benchmark of real attacks, which guided its "
            f"design, it had an AUC of {auc:.3f}."
        )
    return (
        f"{name} was trained on simulated attacks alone. Trained in that way, it had an AUC of only {auc:.2f} in "
        "padflow's benchmark of real attacks, where 0.5 is chance, so do not rely on it."
    )


def learns_from_simulation(name: str, train_is_simulated: bool) -> bool:
    """Whether the model has learned from no real attack."""
    return train_is_simulated or name in (PRETRAINED, f"{ROBUST}@simulated")


def _is_as_measured(model: str, settings: Settings) -> bool:
    """The figures of these two are those of padflow's own adapter."""
    shipped = Adapter.at(settings.training.pretrained.weights).folder == SHIPPED
    return {PRETRAINED: shipped, ROBUST: shipped and settings.training.robust.backbone == DINOV2}.get(model, True)
