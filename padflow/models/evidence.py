"""What has been measured on real attacks, of models that were trained on simulated ones alone.

`python -m benchmarks.real_attacks` gives these figures, and docs/real-attacks.md their method.
"""

PRETRAINED = "pretrained"

REAL_AUC = {PRETRAINED: 0.99, "robust": 0.99, "em": 0.51}
"""of whole frames"""
DEPENDABLE_AUC = 0.9

UNMEASURED = "This model was trained on simulated attacks alone, and padflow has no figure for it on real ones."


def on_real_attacks(name: str) -> str:
    """A sentence about the model `name`, given that it has learned from no real attack."""
    if (auc := REAL_AUC.get(name.removesuffix("@simulated"))) is None:
        return UNMEASURED.replace("This model", name)
    if auc >= DEPENDABLE_AUC:
        return (
            f"{name} was trained on simulated attacks alone. In padflow's benchmark of real attacks, which guided its "
            f"design, it had an AUC of {auc:.2f}."
        )
    return (
        f"{name} was trained on simulated attacks alone. Trained in that way, it had an AUC of only {auc:.2f} in "
        "padflow's benchmark of real attacks, where 0.5 is chance, so do not rely on it."
    )


def learns_from_simulation(name: str, train_is_simulated: bool) -> bool:
    """Whether the model has learned from no real attack."""
    return train_is_simulated or name in (PRETRAINED, "robust@simulated")
